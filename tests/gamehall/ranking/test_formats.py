"""Schedules and the tables that come of them."""

import itertools
import random
from collections import Counter

import pytest

from gamehall.ranking.pairing import EXTRA_MATCHES, Lineup, Schedule, default_stages, most_stages
from gamehall.ranking.scores import MatchScore
from gamehall.ranking.standings import Anchor, tabulate

SIZES = [2, 3, 4, 5, 8, 13, 60]


def plan_of(names, seed=1, **settings):
    names = [f"{n:02}" for n in range(names)] if isinstance(names, int) else names
    return Lineup(names, seed, **{"format": "round-robin"} | settings)


def by_name(first, second):
    return (2, 0) if first < second else (0, 2)


def by_chance(first, second):
    return random.Random(first + second).choice([(2, 0), (1, 1), (0, 2)])


def play(plan, score=by_name):
    outcomes = {}
    schedule = Schedule(plan, outcomes)
    for wave in schedule.waves():
        outcomes |= {each.id: MatchScore(each.players, score(*each.players)) for each in wave}
    return schedule, outcomes


def table_of(names, results, **settings):
    """`results` has a score for each pair in order of name."""

    def score(first, second):
        return results[first + second] if first < second else results[second + first][::-1]

    plan = plan_of(names, **settings)
    return tabulate(plan, play(plan, score)[1])


def ranks(table):
    return [(row.rank, row.name) for row in table.standings]


@pytest.mark.parametrize("bots", SIZES)
def test_round_robin_meets_every_pair_once_with_even_sides(bots):
    plan = plan_of(bots)
    expected = Schedule(plan, {}).expected
    pairs = [each.players for each in play(plan)[0].pairings]
    assert sorted(map(sorted, pairs)) == [list(p) for p in itertools.combinations(plan.names, 2)]
    assert expected == len(pairs)
    firsts = Counter(first for first, _ in pairs)
    assert all(abs(2 * firsts[name] - (bots - 1)) <= 1 for name in plan.names)


@pytest.mark.parametrize("bots", SIZES)
def test_swiss_has_no_second_meeting_and_no_second_bye(bots):
    plan = plan_of(bots, format="swiss", stages=default_stages(bots))
    schedule, _ = play(plan, by_chance)
    pairs = [frozenset(each.players) for each in schedule.pairings]
    assert len(set(pairs)) == len(pairs) == Schedule(plan, {}).expected
    assert list(schedule.byes.values()) == [1] * (plan.stages * (bots % 2))


def test_swiss_pairs_equal_points_and_gives_the_bye_and_its_point_to_a_loser():
    plan = plan_of(9, format="swiss", stages=2)
    schedule, outcomes = play(plan)
    losers = {max(each.players) for each in schedule.pairings if each.stage == 1}
    leaders = schedule.pairings[4:6]
    assert not losers & {name for each in leaders for name in each.players}
    assert len(losers & set(schedule.byes)) == 1
    assert sum(row.points for row in tabulate(plan, outcomes).standings) == 8 + 2


def test_swiss_with_as_many_stages_as_opponents_still_ends():
    plan = plan_of(16, format="swiss", stages=most_stages(16))
    assert len(play(plan, by_chance)[1]) == 8 * 15


@pytest.mark.parametrize("bots", SIZES)
def test_knockout_is_won_by_the_best_with_byes_only_at_first(bots):
    plan = plan_of(bots, format="knockout")
    schedule, outcomes = play(plan)
    assert len(outcomes) == bots - 1
    assert schedule.byes.total() == 2 ** (bots - 1).bit_length() - bots
    table = ranks(tabulate(plan, outcomes))
    assert table[0] == (1, "00") and table[1][0] == 2 and all(rank > 2 for rank, _ in table[2:])


def test_knockout_draw_is_replayed_and_at_last_decided_by_faults():
    plan = plan_of("ab", format="knockout")
    _, outcomes = play(plan, lambda *_: (1, 1))
    assert len(outcomes) == 1 + EXTRA_MATCHES
    by_lot = tabulate(plan, outcomes).standings[0].name
    outcomes[1].faults[outcomes[1].players.index(by_lot), "time"] = 1
    assert tabulate(plan, outcomes).standings[0].name != by_lot


def test_in_a_knockout_nobody_advances_when_both_lose():
    plan = plan_of(4, format="knockout")
    absent = play(plan)[0].pairings[0].players
    schedule, outcomes = play(plan, lambda *pair: (0, 0) if pair == absent else by_name(*pair))
    assert len(outcomes) == 2 and schedule.complete
    assert [schedule.reached[name] for name in absent] == [1, 1]
    assert [rank for rank, _ in ranks(tabulate(plan, outcomes))] == [1, 2, 2, 2]


def test_gauntlet_ranks_by_share_since_the_panel_plays_more():
    results = {"ax": (2, 0), "bx": (0, 2), "cx": (0, 2), "dx": (1, 1)}
    table = table_of("abcdx", results, format="gauntlet", against=("x",))
    assert ranks(table) == [(1, "a"), (2, "x"), (3, "d"), (4, "b"), (4, "c")]


@pytest.mark.parametrize("settings", [{}, {"format": "swiss", "stages": 4}, {"format": "knockout"}])
def test_any_part_of_the_results_leads_to_the_same_pairings(settings):
    plan = plan_of(11, **settings)
    whole, outcomes = play(plan, by_chance)
    for known in range(len(outcomes) + 1):
        part = Schedule.so_far(plan, dict(itertools.islice(outcomes.items(), known)))
        assert part.pairings == whole.pairings[: len(part.pairings)]
        assert part.complete == (known == len(outcomes))


def test_the_lot_follows_the_seed_and_not_the_order_of_the_bots():
    def pairings(names, seed):
        return play(plan_of(names, seed, format="knockout"))[0].pairings

    assert pairings("abcdefgh", 1) == pairings("hgfedcba", 1) != pairings("abcdefgh", 2)


def test_head_to_head_comes_before_rounds_won():
    results = {"ab": (2, 3), "ac": (5, 0), "ad": (5, 0), "bc": (3, 2), "bd": (2, 3), "cd": (3, 2)}
    assert ranks(table_of("abcd", results)) == [(1, "b"), (2, "a"), (3, "c"), (4, "d")]


def test_rounds_won_decide_a_circle_and_full_equals_share_a_rank():
    assert ranks(table_of("abc", {"ab": (3, 1), "bc": (4, 0), "ac": (1, 3)}))[0] == (1, "b")
    level = table_of("abc", {"ab": (2, 0), "bc": (2, 0), "ac": (0, 2)})
    assert ranks(level) == [(1, "a"), (1, "b"), (1, "c")]


def test_a_match_scores_one_a_half_or_nothing_for_two_absent_bots():
    table = table_of("abc", {"ab": (1, 1), "ac": (2, 0), "bc": (0, 0)})
    assert {row.name: row.points for row in table.standings} == {"a": 1.5, "b": 0.5, "c": 0}


def test_an_anchor_is_fixed_and_differences_stay():
    plan = plan_of(4)
    outcomes = play(plan)[1]
    free, anchored = (tabulate(plan, outcomes, a).standings for a in (None, Anchor("02", 1000)))
    assert anchored[2].rating == pytest.approx((1000, 1000, 1000))
    assert anchored[0].rating.elo - 1000 == pytest.approx(free[0].rating.elo - free[2].rating.elo)


def test_a_seeded_knockout_keeps_the_favourites_apart_and_gives_them_the_byes():
    names = [f"{n:02}" for n in range(6)]
    schedule, _ = play(plan_of(names, format="knockout", seeding=names))
    assert schedule.byes == {"00": 1, "01": 1}
    assert [sorted(each.players) for each in schedule.pairings] == [
        *(["03", "04"], ["02", "05"], ["00", "03"], ["01", "02"], ["00", "01"])
    ]
