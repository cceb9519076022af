"""Seating players in a room and playing its games, under any reading of the rules.

A result may come before the answer to a bet, the next deal may follow at once or never, and a
player who joins late may or may not be dealt in. So nothing here judges: a `Game` says what was
seen, and whether it was seen well enough.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from gamehall.check.verdicts import Finding
from poker.check.client import CheckClient
from poker.check.messages import AnswerMessage, DealMessage, ResultMessage
from poker.check.trial import Trial
from poker.rules.cards import HAND_SIZE, NUMBER_OF
from poker.rules.hands import NO_PAIR, Rank, rank_hand


@dataclass(eq=False, repr=False)
class Game:
    room: "CheckedRoom"
    deals: dict[str, DealMessage]  # By player, as are the others.
    number: int  # How many deals came before it since the players sat down.
    previous: "Game | None"  # In the same room.
    bets: dict[str, int] = field(default_factory=dict)
    results: dict[str, ResultMessage] = field(default_factory=dict)
    strays: list[tuple[str, ResultMessage]] = field(default_factory=list)  # Results without a deal.
    refusal: AnswerMessage | None = None
    last_bet: float = 0.0
    ended: float | None = None  # When the first result, or else the next deal, came.
    sure: bool = True  # Every hand is known, and so is every stake.

    @property
    def began(self) -> float:
        return min(deal.time for deal in self.deals.values())

    @property
    def stakes(self) -> dict[str, int]:
        return {name: self.bets.get(name, self.room.min_bet) for name in self.deals}

    @property
    def winners(self) -> list[str]:
        return [name for name, result in self.results.items() if result.won]

    @property
    def has_valid_hands(self) -> bool:
        cards = [card for deal in self.deals.values() for card in deal.cards]
        return (
            all(len(deal.cards) == HAND_SIZE for deal in self.deals.values())
            and all(card in NUMBER_OF for card in cards)
            and len(set(cards)) == len(cards)
        )

    @property
    def ranks(self) -> dict[str, Rank]:
        """The hands must be valid."""
        return {name: rank_hand(deal.cards) for name, deal in self.deals.items()}

    @property
    def contestants(self) -> list[str]:
        """Those whose stakes let them win."""
        stakes = self.stakes
        if self.room.trial.session.settings.rule == "original":
            return list(stakes)
        return [name for name, stake in stakes.items() if stake == max(stakes.values())]

    @property
    def is_even(self) -> bool:
        """Whether the cards alone decide it."""
        return len(self.contestants) == len(self.deals)

    @property
    def has_no_pair(self) -> bool:
        """Among its contestants."""
        if not self.has_valid_hands:
            return False
        ranks = self.ranks
        return all(ranks[name] == NO_PAIR for name in self.contestants)

    def earlier(self) -> Iterator["Game"]:
        """The room's earlier games, the latest first."""
        game = self.previous
        while game is not None:
            yield game
            game = game.previous

    def picture(self) -> str:
        return "\n".join(self._line(name) for name in sorted(self.deals))

    def _line(self, name: str) -> str:
        cards = " ".join(f"{card[:8]:>3}" for card in self.deals[name].cards[:12])
        rank = str(self.ranks[name]) if self.has_valid_hands else ""
        bet = f"bet {self.bets[name]}" if name in self.bets else "no bet"
        outcome = "no result"
        if (result := self.results.get(name)) is not None:
            credits = "?" if result.credits is None else f"{result.credits:g}"
            outcome = f"{'GAME_WON' if result.won else 'GAME_LOST'} {credits}"
        return f"{name}  {cards}  {rank:11}  {bet:6}  {outcome}"

    def finding(
        self, expected: str, happened: str, cause: str, earlier: Sequence["Game"] = ()
    ) -> Finding:
        games = [*earlier, self]
        heard = [*self.results.values(), *(result for _, result in self.strays)]
        last = max((each.time for each in heard), default=self.ended or math.inf)
        return Finding(
            expected=expected,
            happened=happened,
            cause=cause,
            picture="\n\n".join(game.picture() for game in games),
            transcript=self.room.trial.transcript(games[0].began, max(last, self.last_bet)),
        )


class CheckedRoom:
    def __init__(self, trial: Trial, min_bet: int) -> None:
        self.trial = trial
        self.name = trial.session.new_room_name()
        self.min_bet = min_bet
        self.players: list[CheckClient] = []
        self.games: list[Game] = []
        self._settings = trial.session.settings
        self._deals_since_seating = 0

    async def create(self, creator: CheckClient) -> None:
        answer = await creator.ask("CREATE_ROOM", self.name, self.min_bet)
        if not answer.ok:
            raise self.trial.failure(
                "OK to CREATE_ROOM with a new name and a positive min_bet",
                f"the answer was: {answer.text}",
                "the newline is still attached to the last word, or the fields are miscounted",
            )

    async def seat(self, players: Sequence[CheckClient]) -> None:
        """Create the room and seat the first two. Others are seated if the server lets them."""
        await self.create(players[0])
        for index, player in enumerate(players):
            if index == 0 and self.trial.session.creator_is_seated:
                self.players.append(player)
            elif index < 2:
                await self.require_join(player)
            elif not (await self.join(player)).ok:
                break

    async def join(self, player: CheckClient) -> AnswerMessage:
        answer = await player.ask("JOIN_ROOM", self.name)
        if answer.ok and player not in self.players:
            self.players.append(player)
        return answer

    async def require_join(self, player: CheckClient) -> None:
        if not (answer := await self.join(player)).ok:
            raise self.trial.failure(
                "OK to JOIN_ROOM for a room that exists and has a free seat",
                f"the answer was: {answer.text}",
                "the newline is still attached to the room's name, the rooms are not shared "
                "between connections, or a client may sit in only one room",
            )

    async def sit_down_again(self) -> bool:
        """For a server that deals no more. False if that did not go smoothly."""
        players, self.players, self._deals_since_seating = self.players, [], 0
        for player in players:
            await player.ask("LEAVE_ROOM", self.name)
        if any(player.inbox[self.name] for player in players):
            return False
        # The room may have gone with its last player.
        if (await players[0].ask("CREATE_ROOM", self.name, self.min_bet)).ok and (
            self.trial.session.creator_is_seated
        ):
            self.players.append(players.pop(0))
        for player in players:
            await self.join(player)
        return len(self.players) >= 2

    def holds_deal(self, player: CheckClient) -> bool:
        return any(isinstance(each, DealMessage) for each in player.inbox[self.name])

    async def next_game(self, patience: float) -> Game | None:
        """The next deal, if it comes within `patience` and reaches at least two players."""

        def dealt() -> int:
            return sum(map(self.holds_deal, self.players))

        if not await self.trial.expect(lambda: dealt() >= 2, patience):
            return None
        # Players who joined during the first deal may be dealt in at once, or only next time.
        first = self._deals_since_seating == 0
        share = self._settings.bet_time / (10 if first else 3)
        grace = min(1.0 if first else self._settings.answer_time, share)
        everyone = await self.trial.expect(lambda: dealt() == len(self.players), grace)
        previous = self.games[-1] if self.games else None
        game = Game(self, {}, self._deals_since_seating, previous, sure=everyone or first)
        for player in self.players:
            self._take_deal(player, game)
        self._deals_since_seating += 1
        self.games.append(game)
        return game

    def _take_deal(self, player: CheckClient, game: Game) -> None:
        """The last of several counts: some servers deal again whenever a player joins."""
        inbox = player.inbox[self.name]
        while inbox and not (player.name in game.deals and isinstance(inbox[0], ResultMessage)):
            if isinstance(message := inbox.popleft(), DealMessage):
                game.deals[player.name] = message
            elif game.previous is not None:
                game.previous.strays.append((player.name, message))

    def _dealt_in(self, game: Game) -> list[CheckClient]:
        return [player for player in self.players if player.name in game.deals]

    async def bet(self, game: Game, bets: Mapping[str, int]) -> None:
        players = self._dealt_in(game)
        for player in players:
            if player.name in bets:
                if any(each.inbox[self.name] for each in players):
                    game.sure = False  # The game has ended without this bet.
                    return
                answer = await player.ask("BET", self.name, bets[player.name])
                game.last_bet = self.trial.session.now()
                if answer.ok:
                    game.bets[player.name] = bets[player.name]
                else:
                    game.refusal, game.sure = answer, False
                    return
        if game.last_bet - game.began > self._settings.earliest_timeout:
            game.sure = False  # A bet may have come too late to count.

    async def finish(self, game: Game) -> None:
        """Wait for the results, or for as long as they can take."""
        players, session = self._dealt_in(game), self.trial.session
        inboxes = [player.inbox[self.name] for player in players]
        left = game.began + self._settings.latest_timeout - session.now()
        if await self.trial.expect(lambda: any(inboxes), max(left, 0)):
            game.ended = min(inbox[0].time for inbox in inboxes if inbox)
            await self.trial.expect(lambda: all(inboxes), self._settings.answer_time)
        for player, inbox in zip(players, inboxes, strict=True):
            if inbox and isinstance(result := inbox[0], ResultMessage):
                game.results[player.name] = result
                inbox.popleft()

    def out_of_step(self, game: Game) -> bool:
        """Whether a player turns out to have been in `game`, with a hand that came too late."""
        return any(
            [type(each) for each in player.inbox[self.name]][:2] == [DealMessage, ResultMessage]
            for player in self.players
            if player.name not in game.deals
        )
