import pytest

from tests.support.isola import OK, open_rig, play_out, start_round, until

pytestmark = pytest.mark.portable

pytestmark = pytest.mark.usefixtures("mock_clock")


def players(rig):
    return [match.players for match in rig.server.matches.values()]


async def test_ids_alternate_and_many_matches_run_at_once():
    async with open_rig(size=4) as rig:
        bots = [await rig.connect() for _ in range(20)]
        assert [(await bot.expect("init"))["id"] for bot in bots] == [1, 2] * 10
        for bot in bots:
            await bot.send(OK)
        await until(lambda: len(rig.server.matches) == 10)
        await play_out(*bots)
    assert not any(bot.errors() for bot in bots)


async def test_oldest_bot_with_the_other_id_is_taken_first():
    async with open_rig() as rig:
        bots = [await rig.connect() for _ in range(4)]
        for index in (2, 0, 3):
            await bots[index].acknowledge("init", name=f"bot {index}")
            assert await bots[2].has_heard_nothing()
        await bots[0].expect("start")
        assert players(rig) == [("bot 0", "bot 3")]


async def test_bot_that_closes_while_it_waits_harms_nobody():
    async with open_rig() as rig:
        await (await rig.join()).close()
        await until(lambda: not rig.server.gate.connections)
        one, two = await rig.pair()
        await play_out(one, two)
    assert (one.heard[0]["id"], one.errors()) == (1, [])


async def test_silent_bot_is_dropped_with_a_hint_and_blocks_nobody(mock_clock, logs):
    async with open_rig() as rig:
        silent = await rig.connect()
        await silent.expect("init")
        await play_out(*await rig.pair())
        mock_clock.jump(10)
        await silent.expect_error("initialization of the game not confirmed", 1)
        assert await silent.hear() is None
    assert ["--newline" in entry["hint"] for entry in logs if entry["event"] == "fault"] == [True]


async def test_wrong_answer_to_init_is_explained():
    async with open_rig() as rig:
        bot = await rig.connect()
        await bot.expect("init")
        await bot.send(b"OK")
        await bot.expect_error("invalid input", 1)
        assert await bot.hear() is None


async def test_bots_with_the_same_id_pair_after_a_second_and_keep_their_view(mock_clock):
    async with open_rig(rounds=1) as rig:
        older, _idle, younger = await rig.join(), await rig.connect(), await rig.connect()
        assert await older.has_heard_nothing()
        mock_clock.jump(0.5)
        assert (await younger.acknowledge("init"))["id"] == 1
        assert await older.has_heard_nothing()
        mock_clock.jump(0.9)
        assert await older.has_heard_nothing()
        mock_clock.jump(0.11)
        await start_round(older, younger)
        await older.send({})
        await older.expect_error("invalid input", 1)
        await younger.expect_error("invalid input", 2)
        assert await play_out(older, younger) == [2, 1]


async def test_bots_at_a_table_are_paired_only_with_each_other(mock_clock):
    async with open_rig() as rig:
        first = await rig.join(name="a", table="ours")
        await rig.join(name="b")
        await rig.join(name="c", table="theirs")
        assert await first.has_heard_nothing()
        mock_clock.jump(60)
        assert await first.has_heard_nothing()
        await rig.join(name="d", table="ours")
        await first.expect("start")
        assert players(rig) == [("a", "d")]


async def test_names_are_cut_to_forty_printable_characters():
    async with open_rig() as rig:
        one = await rig.join(name="\x1b[2J\ud800é\n" + "x" * 100)
        await rig.join(name=["not", "text"])
        await one.expect("start")
        assert players(rig) == [("[2Jé" + "x" * 36, "player 2")]


@pytest.mark.parametrize("level", ["greedy", "search"])
async def test_every_arrival_gets_the_built_in_opponent(level):
    async with open_rig(opponent=level, size=3) as rig:
        bots = [await rig.connect(), await rig.connect()]
        await play_out(*bots)
        matches = [(await rig.stored(number))[0] for number in (1, 2)]
    assert all(f"{level} (built-in)" in match.players for match in matches)
    assert not any(bot.errors() for bot in bots)


async def test_connection_over_the_limit_is_told_why_and_the_place_is_reused():
    async with open_rig(max_connections=2, size=3) as rig:
        bots = await rig.pair()
        refused = await rig.connect()
        await refused.expect_error("server full: the limit is 2", 0)
        await play_out(*bots)
        await until(lambda: not rig.server.gate.connections)
        await play_out(*await rig.pair())
        assert rig.server.gate.dropped == {"server full": 1}


async def test_waiting_bot_that_floods_is_not_buffered_without_bound():
    async with open_rig() as rig:
        flooder = await rig.join()
        await flooder.send(b" " * 150_000)
        assert await flooder.has_heard_nothing()
        other = await rig.join()
        await other.acknowledge()
        await other.expect_error("invalid input: a message is longer", 1)
