import itertools
import math
from collections import Counter
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from poker.rules.bank import Wallet
from poker.rules.cards import DECK, deal_hands
from poker.rules.hands import NO_PAIR, rank_hand, split_pot
from poker.rules.refusal import Refused
from poker.rules.table import Table

pytestmark = pytest.mark.portable


def rank(text):
    return rank_hand(text.split())


def test_every_pattern_of_numbers_gives_the_known_counts_of_hands():
    hands, patterns = Counter(), 0
    for numbers in itertools.combinations_with_replacement(range(1, 14), 6):
        counts = Counter(numbers)
        if max(counts.values()) <= 4:
            cards = [f"{n}{colour}" for n, count in counts.items() for colour in "RGAV"[:count]]
            hands[rank_hand(cards).size] += math.prod(math.comb(4, k) for k in counts.values())
            patterns += 1
    assert patterns == 18_395
    assert hands == {4: 14_664, 3: 898_144, 2: 12_416_976, 0: 7_028_736}


@pytest.mark.parametrize(
    ("better", "worse"),
    [
        ("1R 1G 1A 1V 2R 3R", "13R 13G 13A 12R 12G 12A"),
        ("1R 1G 1A 2R 3R 4R", "13R 13G 12R 12G 11R 11G"),
        ("2R 2G 3R 4R 5R 6R", "1R 1G 13R 12R 11R 10R"),
        ("3R 3G 3A 9R 9G 9A", "8R 8G 8A 13R 13G 12R"),
        ("1R 1G 2R 3R 4R 5R", "13R 12R 11R 10R 9R 8R"),
    ],
)
def test_the_larger_group_wins_and_then_the_higher_number(better, worse):
    assert rank(better) > rank(worse)


def test_second_pairs_and_kickers_count_for_nothing():
    assert rank("9R 9G 8R 8G 13R 12R") == rank("9A 9V 1R 2R 3R 4R")


def test_a_pot_is_split_in_whole_credits_or_not_at_all():
    pair = rank("9R 9G")
    assert split_pot(11, [pair, NO_PAIR, pair]) == [5, 0, 5]
    assert split_pot(11, [NO_PAIR, NO_PAIR]) == [0, 0]


def test_every_card_is_as_likely_in_every_place():
    random, deals = Random(1), 2600
    seen = Counter()
    for _ in range(deals):
        cards = [card for hand in deal_hands(6, random) for card in hand]
        assert len(set(cards)) == 36
        seen.update(enumerate(cards))
    expected = deals / 52
    chi_squared = sum((seen[at, c] - expected) ** 2 / expected for at in range(36) for c in DECK)
    freedom = 36 * 51
    assert abs(chi_squared - freedom) < 4 * math.sqrt(2 * freedom)


STEP = st.tuples(
    st.sampled_from(["join", "join", "leave", "bet", "deal", "settle", "void"]),
    st.integers(0, 1),
    st.integers(0, 3),
    st.integers(1, 25),
)


@given(st.lists(STEP, min_size=30, max_size=120), st.booleans(), st.integers(0, 99))
def test_credits_are_conserved_across_tables(steps, limited, seed):
    wallets = [Wallet(str(number), 20, limited=limited) for number in range(4)]
    tables, random = [Table(3), Table(7)], Random(seed)
    for action, which, who, credits in steps:
        table, wallet = tables[which], wallets[who]
        try:
            match action:
                case "join" | "leave":
                    getattr(table, action)(wallet)
                case "bet":
                    table.bet(wallet, credits)
                case "deal":
                    table.deal(random)
                case "settle" if table.hands:
                    table.settle(table.showdown())
                case "void":
                    table.void()
        except Refused:
            pass
        assert sum(each.balance for each in wallets) + sum(each.pot for each in tables) == 80
        for each in wallets:
            assert each.reserved == sum(t.hands[each].stake for t in tables if each in t.hands)
            assert each.free >= 0 or not limited
