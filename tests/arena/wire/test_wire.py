"""What the server writes, and the many ways in which a proper answer may be written."""

import json

import pytest
import trio.testing

from tests.support.isola import OK, open_rig, play_out, start_round, turn, until

pytestmark = pytest.mark.portable

pytestmark = pytest.mark.usefixtures("mock_clock")

GOOD = json.dumps(turn([1, 3], [4, 1])).encode()
RELAYED = {"cmd": "move", "move": [1, 3], "exclude": [4, 1]}
UNUSUAL_JSON = [
    *("null", "true", "false", "-0", "0e+1", "1E22", "-1.5e-70", "2.5E+300", "9" * 30),
    *("[]", "{}", "[[[{}], []]]", ' \t\r\n[ 1 ,\n"a" ] ', '{"": 0}', '{"a": 1, "a": 2}'),
    *('""', '"}"', '"{["', r'"\""', r'"\\"', r'"\\\"}"', r'"\/\b\f\n\r\t"', '"/* no comment */"'),
    *(r'"\u0000"', r'"\u0022"', r'"\uFFFF"', r'"\ud83d\ude00"', r'{"a\u0000b": 1}'),
    *('"\x7f"', '"ő€😀"', '"\u2028"', '"\uffff"', '"\U0010ffff"'),
]


@pytest.mark.parametrize("end", [b"", b"\n"])
async def test_messages_are_exact_to_the_byte(end):
    async with open_rig(rounds=1, newline=bool(end)) as rig:
        one, two = await rig.begin()
        await one.send(GOOD)
        await two.expect("move")
        await two.send(turn([3, 3], [0, 0]))
        assert await play_out(one, two) == [1, 1]
    error = b'{"cmd": "error", "msg": "invalid move: [3, 3] is not next to [6, 3]", "id": 2}'
    for bot, first_messages in {
        one: [
            b'{"cmd": "init", "K": 7, "id": 1}',
            b'{"cmd": "start", "coords": [0, 3], "op_coords": [6, 3]}',
            b'{"cmd": "move", "move": null, "exclude": null}',
        ],
        two: [
            b'{"cmd": "init", "K": 7, "id": 2}',
            b'{"cmd": "start", "coords": [6, 3], "op_coords": [0, 3]}',
            b'{"cmd": "move", "move": [1, 3], "exclude": [4, 1]}',
        ],
    }.items():
        messages = [*first_messages, error, b'{"cmd": "over", "winner": 1}']
        assert b"".join(bot.reads) == b"".join(message + end for message in messages)


async def test_first_move_alternates_and_no_message_tells_of_a_rounds_end():
    async with open_rig(size=3, rounds=4) as rig:
        bots = await rig.pair()
        winners = await play_out(*bots)
        match, rounds = await rig.stored()
    assert [each.first for each in rounds] == [1, 2, 1, 2]
    assert winners == [match.winner] * 2
    asked = [message for bot in bots for message in bot.heard if message["cmd"] == "move"]
    assert len(asked) == sum(len(each.turns) for each in rounds)
    assert sum(message["move"] is None for message in asked) == 4


async def test_equal_score_is_a_draw():
    async with open_rig() as rig:
        one, two = await rig.begin()
        await one.send({})
        for bot in (one, two):
            await bot.expect("error")
        await start_round(two, one)
        await two.send({})
        assert await play_out(one, two) == [None, None]


async def test_random_openings_swap_cells_in_the_second_round_of_a_pair():
    async with open_rig(openings="random", seed=5, size=4) as rig:
        one, two = await rig.pair()
        await play_out(one, two)
    first, second = (message for message in one.heard if message["cmd"] == "start")
    assert (first["coords"], first["op_coords"]) == (second["op_coords"], second["coords"])


@pytest.mark.parametrize(
    "answer",
    [
        b"\xef\xbb\xbf" + GOOD + b"\r\n\0",
        b'{\r\n\t"exclude" : [ 4,1 ],\r\n\t"move":[1,3]\r\n}',
        GOOD[:-1] + b', "note": "} {\\" \\\\", "client_error": false}',
        GOOD[:-1] + b', "status": "OK"}',
        GOOD[:-1] + b', "note": "\xff\xe9", "eval": NaN, "nodes": ' + b"9" * 5000 + b"}",
    ],
    ids=["filler", "pretty", "braces in a string", "with a status", "odd extras"],
)
async def test_answer_may_be_written_in_many_ways(answer):
    async with open_rig() as rig:
        one, two = await rig.begin()
        await one.send(answer)
        assert await two.hear() == RELAYED


async def test_move_may_arrive_a_byte_at_a_time():
    async with open_rig() as rig:
        one, two = await rig.begin()
        for byte in GOOD:
            await one.send(bytes([byte]))
            await trio.testing.wait_all_tasks_blocked(0.001)
        assert await two.hear() == RELAYED


async def test_two_messages_in_one_write_are_read_in_order():
    async with open_rig() as rig:
        one, two = await rig.pair()
        await one.expect("start")
        await one.send({"status": "ok"}, GOOD)
        await two.acknowledge(status="Ok")
        assert await two.hear() == RELAYED


async def test_long_client_error_split_inside_a_character_is_logged_but_not_relayed(logs):
    text = "árvíz " * 700
    message = json.dumps({"client_error": True, "msg": text}, ensure_ascii=False).encode()
    cut = message.index("á".encode()) + 1
    async with open_rig(rounds=1) as rig:
        one, two = await rig.begin()
        await one.send(message[:cut])
        assert await two.has_heard_nothing()
        await one.send(message[cut:])
        assert "rv" not in await two.expect_error("client error", 1)
        _, (record,) = await rig.stored()
    assert text in record.faults[0].received
    assert [text in entry["received"] for entry in logs if entry["event"] == "fault"] == [True]


async def test_any_valid_json_is_accepted_as_an_extra_value():
    async with open_rig() as rig:
        for document in UNUSUAL_JSON:
            one, two = await rig.begin()
            await one.send(GOOD[:-1] + b', "extra": ' + document.encode() + b"}")
            assert await two.hear() == RELAYED, document


async def test_over_is_not_lost_to_a_reset_and_a_lingering_bot_is_closed(mock_clock):
    async with open_rig(rounds=1) as rig:
        one, two = await rig.begin()
        await one.send({})
        await two.expect("error")
        await two.expect("over")
        await one.send(*[OK] * 1000)
        await one.expect("error")
        await one.expect("over")
        assert await one.hear() is None and len(rig.server.gate.connections) == 2
        mock_clock.jump(1)
        await until(lambda: not rig.server.gate.connections)
