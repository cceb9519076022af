import functools

import pytest

from arena import IllegalExclusion, IllegalStep, Outcome, Position, Turn
from arena.match.referee import opening
from arena.settings import MatchSettings
from gamehall.contest.clock import Clock, think_time

pytestmark = pytest.mark.portable


@functools.cache
def sequences(position, depth):
    if depth == 1:
        return sum(len(position.legal_exclusions(step)) for step in position.legal_steps())
    return sum(sequences(position.play(turn), depth - 1) for turn in position.legal_turns())


@pytest.mark.parametrize(
    ("size", "counts"),
    [
        (3, [35, 792, 11_480, 102_760, 548_406, 1_322_808, 729_696, 0]),
        (4, [70, 4_225, 238_464, 11_237_974]),
        (5, [115, 12_100, 1_574_370, 183_274_560]),
        (7, [235, 52_900, 15_491_250]),
    ],
)
def test_number_of_turn_sequences_from_the_start(size, counts):
    start = Position.start(size)
    assert [sequences(start, depth + 1) for depth in range(len(counts))] == counts
    sequences.cache_clear()


@functools.cache
def solve(position):
    """Whether the mover wins, and in how many turns with best play."""
    if outcome := position.outcome():
        return outcome is Outcome.WIN, 0
    replies = [solve(position.play(turn)) for turn in position.legal_turns()]
    if wins := [turns for won, turns in replies if not won]:
        return True, 1 + min(wins)
    return False, 1 + max(turns for _, turns in replies)


def test_first_player_wins_three_by_three_in_five_turns_with_twelve_first_turns():
    start = Position.start(3)
    assert solve(start) == (True, 5)
    assert sum(not solve(start.play(turn))[0] for turn in start.legal_turns()) == 12


@pytest.mark.parametrize(
    ("turn", "kind", "reason"),
    [
        (((3, 3), (5, 5)), IllegalStep, "[3, 3] is not next to [0, 3]"),
        (((0, 3), (5, 5)), IllegalStep, "[0, 3] is where the player itself stands"),
        (((-1, 3), (5, 5)), IllegalStep, "[-1, 3] is off the 7x7 board"),
        (((1, 4), (5, 5)), IllegalStep, "[1, 4] is where the opponent stands"),
        (((1, 2), (5, 5)), IllegalStep, "[1, 2] is already excluded"),
        (((1, 3), (1, 3)), IllegalExclusion, "[1, 3] is where the player itself stands"),
        (((1, 3), (1, 4)), IllegalExclusion, "[1, 4] is where the opponent stands"),
        (((1, 3), (1, 2)), IllegalExclusion, "[1, 2] is already excluded"),
        (((1, 3), (0, 7)), IllegalExclusion, "[0, 7] is off the 7x7 board"),
    ],
)
def test_illegal_turn_is_named(turn, kind, reason):
    position = Position.of(7, me=(0, 3), opponent=(1, 4), excluded=[(1, 2)])
    with pytest.raises(kind) as raised:
        position.play(turn)
    assert str(raised.value) == reason


def test_cell_just_left_may_be_excluded():
    after = Position.start(7).play(Turn((1, 3), (0, 3)))
    assert (after.me, after.opponent, after.excluded_cells()) == ((6, 3), (1, 3), [(0, 3)])


def test_cells_may_be_given_as_lists():
    start = Position.start(7)
    assert start.play([[1, 3], [0, 3]]) == start.play(((1, 3), (0, 3)))
    assert start.is_free([1, 3]) and start.legal_exclusions([1, 3]) == start.legal_exclusions(
        (1, 3)
    )
    assert start.free_neighbours([0, 0]) == [(0, 1), (1, 0), (1, 1)]


def test_stuck_mover_loses_even_when_the_opponent_is_stuck_too():
    wall = [(0, 1), (1, 0), (1, 1)]
    assert Position.of(3, me=(2, 2), opponent=(0, 0), excluded=wall).outcome() is Outcome.WIN
    both = Position.of(3, me=(2, 2), opponent=(0, 0), excluded=[*wall, (1, 2), (2, 1)])
    assert both.outcome() is Outcome.LOSS


@pytest.mark.parametrize("size", [2, 33])
def test_board_size_is_bounded(size):
    with pytest.raises(ValueError, match="from 3 to 32"):
        Position.start(size)


def test_random_openings_come_in_swapped_pairs_and_follow_the_seed():
    def openings(seed):
        settings = MatchSettings(size=3, openings="random", seed=seed)
        return [opening(settings, number) for number in range(1, 2001)]

    found = openings(1)
    assert found[1::2] == [cells[::-1] for cells in found[::2]]
    assert len(set(found)) == 9 * 8 and all(one != two for one, two in found)
    assert found == openings(1) != openings(2)


def test_only_time_beyond_the_free_time_comes_out_of_the_bank():
    clock = Clock(move_time=1, bank=10)
    clock.charge(1)
    assert clock.bank == 10
    clock.charge(3.5)
    assert (clock.bank, clock.allowance) == (7.5, 8.5)


@pytest.mark.parametrize(("arrived_at", "charged"), [(100.25, 0.25), (40, 0), (5000, 2)])
def test_a_jump_of_the_wall_clock_is_not_charged(arrived_at, charged):
    assert think_time(asked_at=100, arrived_at=arrived_at, waited=2) == charged


def test_a_position_prints_as_its_board_and_its_repr_makes_it_again():
    position = Position.of(3, me=(0, 1), opponent=(2, 2), excluded=[(1, 0)])
    assert str(position) == "   0 1 2\n 0 . M .\n 1 # . .\n 2 . . O"
    assert eval(repr(position)) == position
