"""The verdicts that are drawn from the games, once all are played."""

from collections.abc import Callable, Mapping, Sequence

from gamehall.check.scoresheet import Failed, Hindered, NotObserved, Scoresheet
from gamehall.text import counted
from poker.check import dealing, high_stakes, slow
from poker.check.amounts import Amounts
from poker.check.games import Game
from poker.check.session import CheckSession
from poker.check.tables import Tables
from poker.check.totals import reading_of_total
from poker.check.winners import Showdowns


def judge_evidence(
    sheet: Scoresheet,
    session: CheckSession,
    tables: Tables,
    side_games: Mapping[str, Sequence[Game]],
) -> None:
    evidence = _Evidence(sheet, session, tables, side_games)
    if tables.rooms:
        evidence.judge_tables()
    evidence.judge_side_games(side_games)
    with sheet.judging("messages"):
        evidence.judge_messages()


class _Evidence:
    def __init__(
        self,
        sheet: Scoresheet,
        session: CheckSession,
        tables: Tables,
        side_games: Mapping[str, Sequence[Game]],
    ) -> None:
        self._sheet = sheet
        self._session = session
        self._tables = tables
        self._games = tables.games
        self._in_series = dealing.reports_once_per_series(self._games)
        # In these not everybody has bet. They hold a fault that needs a missing bet to show.
        self._quiet = (
            []
            if self._in_series
            else [
                game
                for name in ("silent", "default-bet", "bet-time")
                for game in side_games.get(name, ())
            ]
        )
        self._showdowns = Showdowns([*self._games, *self._quiet], session.readings)
        self._amounts = Amounts(tables.rooms, session.readings)

    def _judge(self, name: str, judge: Callable[[], str]) -> None:
        with self._sheet.judging(name):
            self._sheet.passed(name, judge())

    def judge_tables(self) -> None:
        self._judge("cards", lambda: dealing.judge_cards(self._games))
        self._judge("results", self._results)
        self._read_repetition()
        self._read_late_joining()
        for name, judge in {
            "winners": self._showdowns.judge_winners,
            "four-of-a-kind": self._showdowns.judge_four_of_a_kind,
            "ties": self._showdowns.judge_ties,
            "no-winner": lambda: self._showdowns.judge_no_winner([*self._games, *self._quiet]),
            "amounts": self._judge_amounts,
            "carried-pot": self._carry,
        }.items():
            self._judge(name, _hidden_by_series if self._in_series else judge)
        if self._session.settings.rule == "high-stakes" and self._sheet.can_run("highest-bet"):
            self._judge("highest-bet", _hidden_by_series if self._in_series else self._highest_bet)
        with self._sheet.judging("total"):
            self._total()

    def _highest_bet(self) -> str:
        compares_rightly = self._sheet.has_passed("winners") and self._sheet.has_passed("no-winner")
        judge_cards = self._showdowns.judge if compares_rightly else None
        return high_stakes.judge_highest_bet(self._games, judge_cards)

    def _results(self) -> str:
        if self._tables.trouble is not None:
            raise Failed(self._tables.trouble)
        return dealing.judge_results(self._games, self._session.readings)

    def _judge_amounts(self) -> str:
        if not any(game.winners for game in self._games):
            # Only the quiet games show any winnings. A wrong default bet is another fault.
            silent = [game for game in self._quiet if not game.bets]
            for game in self._quiet if any(map(slow.shows_default_bet, silent)) else ():
                if game.bets and game.winners:
                    self._amounts.judge(game)
        return self._amounts.judge_amounts()

    def _carry(self) -> str:
        if not self._sheet.has_passed("amounts"):
            raise Hindered("the plain amounts must be right first")
        return self._amounts.judge_carry()

    def _read_repetition(self) -> None:
        longest = max((game.number + 1 for game in self._games), default=0)
        if self._tables.stops[longest] and not self._tables.deals_on:
            series = "a series of three deals" if longest == 3 else counted(longest, "deal")
            self._session.readings["a room plays"] = f"{series}, and then players must join again"
        elif longest > dealing.SERIES or self._tables.deals_on:
            self._session.readings["a room plays"] = "game after game"

    def _read_late_joining(self) -> None:
        firsts = [room.games[0] for room in self._tables.rooms if room.games and room.players[2:]]
        if firsts:
            dealt_in = any(len(game.deals) > 2 for game in firsts)
            reading = "is dealt in at once" if dealt_in else "waits for the next deal"
            self._session.readings["joining during a game"] = reading

    def _total(self) -> None:
        if self._in_series:
            _hidden_by_series()
        if (reading := reading_of_total(self._tables.rooms)) is not None:
            self._session.readings["the total"] = reading
            self._sheet.passed("total")
            return
        *earlier, game = max((room.games for room in self._tables.rooms), key=len)[:3]
        finding = game.finding(
            "the pot, the player's balance or the stake",
            "the totals follow none of these",
            "the total is a constant, or is not kept up to date",
            earlier,
        )
        self._sheet.failed("total", finding, only_warns=True)

    def judge_side_games(self, played: Mapping[str, Sequence[Game]]) -> None:
        silent, half, eager, following = (
            played[name][0] if name in played else None
            for name in ("default-bet", "bet-time", "early-end", "following")
        )
        if eager is not None:
            self._judge("early-end", lambda: slow.judge_early_end(eager, silent))
        if silent is not None:
            if half is not None:
                self._judge("bet-time", lambda: slow.judge_bet_time(silent, half, following))
            self._judge("default-bet", lambda: self._default_bet(silent, half))
        if "several-rooms" in played:
            self._judge("several-rooms", lambda: self._several_rooms(played["several-rooms"]))

    def _default_bet(self, silent: Game, half: Game | None) -> str:
        if self._sheet.has_finding("amounts"):
            raise Hindered("the plain amounts must be right first")
        slow.judge_default_bet(silent)
        if self._sheet.has_passed("amounts"):
            for game in filter(None, (silent, half)):
                _blaming(slow.NO_DEFAULT, self._amounts.judge, game)
        return ""

    def _several_rooms(self, games: Sequence[Game]) -> str:
        """Its games are held to what the server gets right in rooms of their own."""
        for game in games:
            try:
                _blaming(slow.ONE_ROOM_ONLY, dealing.judge_delivery, game)
            except Failed:
                if self._in_series or not self._sheet.has_passed("results"):
                    raise NotObserved("its results could not be judged") from None
                raise
            if self._sheet.has_passed("winners") and self._sheet.has_passed("no-winner"):
                _blaming(slow.ONE_ROOM_ONLY, self._showdowns.judge, game)
            if self._sheet.has_passed("amounts"):
                _blaming(slow.ONE_ROOM_ONLY, self._amounts.judge, game)
        if not self._sheet.has_passed("amounts"):
            raise NotObserved("its bets cannot be told apart until the plain amounts are right")
        return counted(len(games), "room")

    def judge_messages(self) -> None:
        session = self._session
        if session.flawed is not None:
            self._sheet.failed("messages", session.flawed)
        elif session.foreign is not None:
            self._sheet.failed("messages", session.foreign, only_warns=True)
        elif any(game.results for game in self._games):
            self._sheet.passed("messages", counted(session.lines_heard, "line"))
        else:
            raise NotObserved("not every kind of message came")


def _hidden_by_series() -> str:
    raise NotObserved("one result for three deals does not show who won which")


def _blaming(cause: str, judge: Callable[[Game], None], game: Game) -> None:
    try:
        judge(game)
    except Failed as failure:
        raise Failed(game.finding(failure.finding.expected, str(failure), cause)) from None
