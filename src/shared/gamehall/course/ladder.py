"""The standing ladder of one assignment: it rates the active versions, and plays while in doubt.

Each version is rated by its own matches. One that has been replaced keeps its last rating, and
goes on counting as an opponent of that strength, so an upload upsets nobody else's rating.
"""

import secrets
import sqlite3
import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from typing import NamedTuple

import numpy as np
import structlog
import trio

from gamehall.course.offer import Contest, Played
from gamehall.course.settings import Homework
from gamehall.course.shares import Claim, FairShare, Urgency
from gamehall.course.store import Row, Store
from gamehall.course.troubles import POLL, RETRY_PAUSE, Troubles
from gamehall.course.unpacking import Side, Unpacked
from gamehall.ranking.adaptive import worth_of_matches
from gamehall.ranking.ratings import Estimate, Meeting, Rating, Vector, by_pair, estimate
from gamehall.ranking.sprt import ELO_PER_LOGIT

log = structlog.get_logger()

PLACING_MATCHES = 8  # Until then a version is fresh.
SETTLED_MARGIN = 100  # Elo. With an interval so narrow, or
MOST_MATCHES = 60  # after so many matches, a version asks for no more.
_SPREAD = 1000  # Elo. Before it has played, a version may be anywhere among the levels.
ON_LADDER = """
    FROM versions JOIN named_teams AS teams ON teams.id = team
    LEFT JOIN ratings ON version = versions.id
    WHERE assignment = ? AND active AND status = 'passed' AND present
"""
# The reason is for the log alone: it may give the cluster's address, where anybody can run code.
HELD_UP = "Trouble on the server has held it up. That costs you nothing."
_WAITING = "WHERE assignment = ? AND kind = 'challenge' AND NOT done"
_EVIDENCE = f"""
    WITH playing AS (SELECT versions.id {ON_LADDER})
    SELECT side1, side2, score1, score2 FROM matches
    WHERE rated AND (side1 IN playing OR side2 IN playing)
"""


class Field(NamedTuple):
    sides: list[Side]  # The versions, and then the levels.
    ratings: list[Rating]  # Of the versions.
    matches: Counter[Side]
    worth: Vector


def rate_field(
    versions: Sequence[int],
    levels: Mapping[str, float],
    replaced: Mapping[int, float],
    results: Sequence[Row],
) -> Field:
    sides: list[Side] = [*versions, *levels]
    opponents = {side for row in results for side in row[:2]} - {*sides}
    former = {version: elo for version, elo in replaced.items() if version in opponents}
    index = {side: number for number, side in enumerate([*sides, *former])}
    results = [row for row in results if row[0] in index and row[1] in index]
    meetings = [Meeting(index[one], index[other], *score) for one, other, *score in results]
    known = estimate(
        len(versions), by_pair(meetings), fixed=[*levels.values(), *former.values()], spread=_SPREAD
    )
    met = np.zeros((len(sides), len(sides)), np.int64)
    for one, other, *_ in (each for each in meetings if max(each[:2]) < len(sides)):
        met[[one, other], [other, one]] += 1
    with_levels = Estimate(
        np.append(known.strengths, np.array([*levels.values()]) / ELO_PER_LOGIT),
        np.pad(known.covariance, (0, len(levels))),
    )
    matches = Counter(side for row in results for side in row[:2])
    return Field(sides, known.ratings, matches, worth_of_matches(with_levels, met, anchored=True))


async def keep_ladder(
    homework: Homework,
    store: Store,
    shares: FairShare,
    unpacked: Unpacked,
    open_contest: Callable[[], AbstractAsyncContextManager[Contest]],
) -> None:
    """A cluster that is down ends the matches in play and nothing else, so checks go on."""
    while True:
        with Troubles[Side]().noted("ladder"):
            async with open_contest() as contest:
                await Ladder(homework, store, shares, unpacked, contest).run()
        await store.execute(f"UPDATE orders SET note = ? {_WAITING}", HELD_UP, homework.name)
        await trio.sleep(RETRY_PAUSE)


class Ladder:
    def __init__(
        self,
        homework: Homework,
        store: Store,
        shares: FairShare,
        unpacked: Unpacked,
        contest: Contest,
    ) -> None:
        self._homework, self._store, self._shares = homework, store, shares
        self._unpacked, self._contest = unpacked, contest
        self._troubles = Troubles[Side]()
        self._in_play: list[tuple[Side, Side]] = []
        self._challenges: set[int] = set()  # The orders that have a task.
        self._news = trio.Event()  # A match has ended.

    async def run(self) -> None:
        teams: dict[int, int] = {}
        field = None
        async with trio.open_nursery() as nursery:
            while True:
                query = f"SELECT * FROM orders {_WAITING} ORDER BY id"
                for order in self._store.rows(query, self._homework.name):
                    if order["id"] not in self._challenges:
                        self._challenges.add(order["id"])
                        nursery.start_soon(self._play_challenge, order)
                rows = self._store.rows(
                    f"SELECT versions.id, team {ON_LADDER}", self._homework.name
                )
                if teams != (teams := dict(map(tuple, rows))) or self._news.is_set():
                    self._news = trio.Event()
                    field = await self._rate(sorted(teams)) if teams else None
                room = self._contest.remote_slots or max(1, self._shares.cores - 1)
                while (
                    field and len(self._in_play) < room and (chosen := self._choose(field, teams))
                ):
                    self._in_play.append(chosen[1])
                    nursery.start_soon(self._play_rated, *chosen)
                with trio.move_on_after(2 * POLL):
                    await self._news.wait()

    async def _play(self, sides: tuple[Side, Side], *, order: int | None = None) -> None:
        """A challenge has an `order`. It is not rated, or a student could pick her opponents."""
        async with self._unpacked.entrant(sides[0]) as one, self._unpacked.entrant(sides[1]) as two:
            played = await self._contest.play(one, two, secrets.randbits(48))
        await self._store.write(lambda db: self._keep(db, sides, played, order))
        log.debug("ladder match", sides=sides, score=played.score)

    def _choose(
        self, field: Field, teams: dict[int, int]
    ) -> tuple[Claim, tuple[Side, Side]] | None:
        """Whose turn it is follows from fairness alone, and the opponent from what would tell."""
        busy = Counter(side for pair in self._in_play for side in pair)
        claims = {}
        for number, (version, rating) in enumerate(zip(sorted(teams), field.ratings, strict=True)):
            matches = field.matches[version] + busy[version]
            is_fresh = matches < PLACING_MATCHES
            in_doubt = matches < MOST_MATCHES and rating.high - rating.elo > SETTLED_MARGIN
            if (is_fresh or in_doubt) and version not in self._troubles:
                claims[number] = Claim(Urgency.FRESH if is_fresh else Urgency.USUAL, teams[version])
        if not claims:
            return None
        first = min(claims, key=lambda n: (busy[field.sides[n]], self._shares.place(claims[n])))
        shy = np.array([1 + busy[side] + 1e9 * (side in self._troubles) for side in field.sides])
        pair = (field.sides[first], field.sides[int(np.argmax(field.worth[first] / shy))])
        return claims[first], pair[::-1] if field.matches[pair[0]] % 2 else pair

    async def _play_rated(self, claim: Claim, sides: tuple[Side, Side]) -> None:
        self._shares.claim.set(claim)
        with self._troubles.noted("ladder match", *sides):
            await self._play(sides)
        self._in_play.remove(sides)
        self._news.set()

    async def _play_challenge(self, order: Row) -> None:
        self._shares.claim.set(Claim(Urgency.FRESH, order["team"]))
        number = order["id"]
        with self._troubles.noted(f"order {number}") as reasons:
            await self._play((order["side1"], order["side2"]), order=number)
        if reasons:
            await self._store.execute("UPDATE orders SET note = ? WHERE id = ?", HELD_UP, number)
            await trio.sleep(RETRY_PAUSE)
        self._challenges.remove(number)

    async def _rate(self, versions: list[int]) -> Field:
        name, query = self._homework.name, "SELECT version, elo FROM ratings WHERE matches >= ?"
        replaced = dict(map(tuple, self._store.rows(query, PLACING_MATCHES)))
        results = self._store.rows(_EVIDENCE, name)
        field = await trio.to_thread.run_sync(
            rate_field, versions, self._homework.levels, replaced, results
        )
        rows = [
            (version, each.elo, each.high - each.elo, field.matches[version])
            for version, each in zip(versions, field.ratings, strict=True)
            if field.matches[version]
        ]

        def keep(db: sqlite3.Connection) -> None:
            db.executemany("INSERT OR REPLACE INTO ratings VALUES (?, ?, ?, ?)", rows)
            db.executemany(
                "INSERT OR IGNORE INTO history VALUES (?1, ?4, ?5, ?2, ?3)",
                [(*row, time.time()) for row in rows],
            )

        await self._store.write(keep)
        return field

    def _keep(
        self, db: sqlite3.Connection, sides: tuple[Side, Side], played: Played, order: int | None
    ) -> None:
        match = db.execute(
            "INSERT INTO matches VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (
                time.time(),
                order is None,
                *sides,
                *played.score,
                *played.faults,
                self._homework.name,
            ),
        ).lastrowid
        db.execute(
            "INSERT INTO replays VALUES (?, ?, ?, ?)", (match, *played.outputs, played.replay)
        )
        db.execute("UPDATE orders SET done = 1, note = '' WHERE id = ?", (order,))
