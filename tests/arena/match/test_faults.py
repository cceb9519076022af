import pytest

from tests.support.isola import OK, open_rig, play_out, start_round, turn

pytestmark = pytest.mark.portable

pytestmark = pytest.mark.usefixtures("mock_clock")


@pytest.mark.parametrize(
    ("answer", "phrase", "hint"),
    [
        (b"hello", "invalid input: a message must begin", None),
        (b"[1, 3]", "invalid input", None),
        (b'{"move": [1, 3],}', "invalid input: not JSON", None),
        (b"{'move': [1, 3], 'exclude': [4, 1]}", "invalid input", "single quotes"),
        (b'\x00\x23{"move": [1, 3], "exclude": [4, 1]}', "invalid input", "writeUTF"),
        (b'{"move": (1, 3), "exclude": (4, 1)}', "invalid input", "square brackets"),
        (OK, "invalid input: an acknowledgement came", "once each"),
        ({"move": [1, 3]}, "invalid input: the key 'exclude' is missing", None),
        *[
            (turn(cell, [4, 1]), "invalid input: 'move' must be two integers", None)
            for cell in ([True, 3], [1.0, 3], ["1", 3], [1], [1, 3, 0], None, "13")
        ],
        (turn([3, 1], [1, 4]), "invalid move: [3, 1] is not next to [0, 3]", "swapped"),
        (turn([-1, 3], [1, 4]), "invalid move", None),
        (turn([10**300, 3], [1, 4]), "invalid move", None),
        (turn([1, 3], [6, 3]), "cell can not be excluded: [6, 3]", None),
        (turn([1, 3], [1, 3]), "cell can not be excluded", "just left"),
        (turn([1, 3], [7, 1]), "cell can not be excluded", "from 0 to 6"),
        ({"client_error": True, "msg": "oops"}, "client error", None),
    ],
    ids=lambda value: str(value)[:30],
)
async def test_bad_turn_is_announced_to_both_and_costs_only_the_round(answer, phrase, hint, logs):
    async with open_rig() as rig:
        one, two = await rig.begin()
        await one.send(answer)
        for bot in (one, two):
            await bot.expect_error(phrase, 1)
        await play_out(one, two)
        _, rounds = await rig.stored()
    assert [(each.ending, len(each.faults)) for each in rounds] == [("fault", 1), ("stuck", 0)]
    assert rounds[0].winner == 2
    (logged,) = (entry for entry in logs if entry["event"] == "fault")
    assert logged["reason"].startswith(phrase) and " 0 . . . 1 . . ." in logged["board"]
    assert hint in logged["hint"] if hint else "hint" not in logged


@pytest.mark.parametrize(
    "flood", [b'{"a": "' + b"x" * 65536, b" " * 65537, b'{"a":' + b"[" * 32], ids=len
)
async def test_message_past_a_limit_costs_all_later_rounds(flood):
    async with open_rig(rounds=5) as rig:
        one, two = await rig.begin()
        await one.send(flood)
        await two.expect_error("invalid input", 1)
        assert await play_out(one, two) == [2, 2]
        assert (await rig.stored())[0].score == (0, 5)


async def test_what_follows_unreadable_input_is_thrown_away_up_to_the_next_start(mock_clock):
    async with open_rig(error_gap=0.1) as rig:
        one, two = await rig.begin()
        await one.send(b"my move: ", turn([1, 3], [4, 1]))
        await one.expect_error("invalid input", 1)
        await one.send(b"more text", turn([1, 3], [4, 1]))
        assert await one.has_heard_nothing()
        mock_clock.jump(0.1)
        await play_out(one, two)
    assert len(one.errors()) == 1


@pytest.mark.parametrize("no_clock", [False, True])
async def test_lost_connection_forfeits_ten_million_rounds_at_once(no_clock):
    async with open_rig(rounds=10_000_000, no_clock=no_clock) as rig:
        one, two = await rig.begin()
        await one.close()
        await two.expect_error("disconnected", 1)
        assert await two.play_out() == 2
        match, rounds = await rig.stored()
    assert (match.score, len(rounds)) == ((0, 10_000_000), 1)


async def test_input_and_its_end_are_judged_only_when_the_bot_owes_an_answer():
    async with open_rig() as rig:
        one, two = await rig.begin()
        await two.send(turn([5, 3], [0, 0]))
        await two.stream.send_eof()
        assert await one.has_heard_nothing()
        await one.send(turn([1, 3], [4, 1]))
        assert await one.hear() == {"cmd": "move", "move": [5, 3], "exclude": [0, 0]}
        await one.send(turn([2, 3], [4, 2]))
        await one.expect_error("disconnected", 2)


@pytest.mark.parametrize(
    ("answer", "phrase"),
    [
        ({"status": "ready"}, "invalid input"),
        (turn([1, 3], [4, 1]), "invalid input"),
        ({"client_error": True}, "client error"),
    ],
)
async def test_wrong_answer_to_start_is_announced_once_the_other_bot_has_answered(answer, phrase):
    async with open_rig() as rig:
        one, two = await rig.pair()
        await one.expect("start")
        await one.send(answer)
        await two.expect("start")
        assert await two.has_heard_nothing()
        await two.send(OK)
        await two.expect_error(phrase, 1)
        await play_out(one, two)
        _, rounds = await rig.stored()
    assert [each.ending for each in rounds] == ["fault", "stuck"]


async def test_unacknowledged_start_costs_all_rounds(mock_clock):
    async with open_rig(rounds=3) as rig:
        one, two = await rig.pair()
        await one.expect("start")
        await two.acknowledge()
        mock_clock.jump(9.99)
        assert await two.has_heard_nothing()
        mock_clock.jump(0.02)
        await two.expect_error("initialization of the game not confirmed", 1)
        assert await two.play_out() == 2
        assert (await rig.stored())[0].score == (0, 3)


async def test_nobody_wins_what_both_forfeit_at_start():
    async with open_rig(rounds=3) as rig:
        one, two = await rig.pair()
        for bot in (one, two):
            await bot.expect("start")
        await one.send({"client_error": True})
        await two.close()
        await one.expect_error("client error", 1)
        await one.expect_error("disconnected", 2)
        assert await one.play_out() == 1
        match, (record,) = await rig.stored()
    assert (match.score, record.winner) == ((2, 0), None)


@pytest.mark.parametrize("last_words", [[], [OK], [{"client_error": True, "msg": "what?"}]])
async def test_bot_that_closes_on_its_opponents_fault_loses_nothing(last_words, mock_clock):
    async with open_rig(rounds=4, error_gap=0.1) as rig:
        one, two = await rig.begin()
        await one.send({})
        await two.expect("error")
        await two.send(*last_words)
        await two.close()
        await one.expect("error")
        assert await one.has_heard_nothing()
        mock_clock.jump(0.1)
        assert await one.play_out() == 2
        match, _ = await rig.stored()
    assert (match.score, match.unplayed, len(one.errors())) == ((0, 1), 3, 1)


async def test_bot_that_closes_on_its_own_fault_forfeits_the_rest():
    async with open_rig(rounds=4) as rig:
        one, two = await rig.begin()
        await one.send({})
        await one.close()
        assert await two.play_out() == 2
        assert (await rig.stored())[0].score == (0, 4)


async def test_next_message_waits_for_the_gap_after_an_error(mock_clock):
    async with open_rig(error_gap=0.1) as rig:
        one, two = await rig.begin()
        await one.send({})
        await two.expect("error")
        mock_clock.jump(0.099)
        assert await two.has_heard_nothing()
        mock_clock.jump(0.002)
        await two.expect("start")


async def test_acknowledged_error_does_not_pass_for_the_answer_to_start(mock_clock):
    async with open_rig(error_gap=0.1) as rig:
        one, two = await rig.begin()
        await one.send({})
        await two.acknowledge("error")
        await one.acknowledge("error")
        assert await two.has_heard_nothing()
        mock_clock.jump(0.1)
        await one.acknowledge()
        await two.expect("start")
        assert await two.has_heard_nothing()
        await two.send(OK)
        await play_out(one, two)
    assert len(one.errors()) == 1


@pytest.mark.parametrize(("extra", "faults"), [(1, 1), (2, 2)])
async def test_one_slow_acknowledgement_of_an_error_is_tolerated(extra, faults):
    async with open_rig() as rig:
        one, two = await rig.begin()
        await one.send({})
        await two.expect("error")
        await two.send(*[OK] * extra)
        await play_out(one, two)
    assert len(one.errors()) == faults


async def test_fault_harms_no_other_match():
    async with open_rig() as rig:
        one, two = await rig.begin()
        others = await rig.pair()
        await one.send(b"\xff" * 100_000)
        await two.expect("error")
        await play_out(*others)
    assert not others[0].errors()


async def test_bug_in_one_match_aborts_only_that_match(logs):
    async with open_rig() as rig:
        one, two = await rig.begin()
        others = await rig.pair()
        rig.server.matches[1].referee.round.clocks.clear()
        await one.send(turn([1, 3], [4, 1]))
        assert await two.hear() is None
        await play_out(*others)
        assert [(await rig.stored(n))[0].status for n in (1, 2)] == ["aborted", "finished"]
    (bug,) = (entry for entry in logs if entry["event"] == "internal error")
    assert bug["match"] == 1
    logs.remove(bug)


async def test_bot_that_answered_ahead_keeps_its_answers_across_an_error():
    async with open_rig() as rig:
        one, two = await rig.pair()
        await two.send(OK, OK, turn([5, 3], [0, 0]))
        await one.acknowledge()
        await one.expect("move")
        await one.send({})
        await one.expect("error")
        await one.acknowledge()
        assert await one.hear() == {"cmd": "move", "move": [5, 3], "exclude": [0, 0]}


async def test_round_after_a_fault_starts_on_a_fresh_board():
    async with open_rig() as rig:
        one, two = await rig.begin()
        await one.send(turn([1, 3], [5, 3]))
        await two.expect("move")
        await two.send({})
        for bot in (one, two):
            await bot.expect("error")
        await start_round(two, one)
        await two.send(turn([5, 3], [1, 3]))
        assert (await one.expect("move"))["move"] == [5, 3]
