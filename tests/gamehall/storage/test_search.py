import pytest

from gamehall.storage.search import find_names

pytestmark = pytest.mark.portable

NAMES = ["Zebra", "guest#1:Kovács_Ádám", "alpha", "Ábel", "guest#2", "Łukasz", "Alpha", "Straße"]


@pytest.mark.parametrize(
    ("typed", "found"),
    [
        ("Kovács Ádám", ["guest#1:Kovács_Ádám"]),
        (" KOVACS  adam ", ["guest#1:Kovács_Ádám"]),
        ("Kova\u0301cs_A", ["guest#1:Kovács_Ádám"]),
        ("kovacs-adam", ["guest#1:Kovács_Ádám"]),
        ("guest 1", ["guest#1:Kovács_Ádám"]),
        ("guest#2", ["guest#2"]),
        ("lukasz", ["Łukasz"]),
        ("strasse", ["Straße"]),
        ("*", []),
    ],
)
def test_a_name_is_found_as_people_type_it(typed, found):
    assert find_names(NAMES, typed, after="", limit=10) == found


def test_pages_of_one_name_give_all_in_the_order_of_a_dictionary():
    listed = [""]
    while page := find_names(NAMES, "", after=listed[-1], limit=1):
        listed += page
    assert listed[1:4] == ["Ábel", "Alpha", "alpha"] and listed[-1] == "Zebra"
    assert sorted(listed[1:]) == sorted(NAMES)
