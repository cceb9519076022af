"""One match between real processes."""

import itertools
import re
import shutil

import pytest
import trio

from arena.settings import BotLaunchSettings, MatchSettings
from arena.tournament.game import Isola
from gamehall.contest.game import ScheduledMatch
from gamehall.contest.player import Recording
from gamehall.launch.processes import physical_cores
from gamehall.submissions.classes import find_entrants
from gamehall.submissions.entrants import built_in
from tests.support.commands import require
from tests.support.tournament import SOURCES, launch_settings, open_pool, write_class

EXITS_ON_ERROR = "def on_message(m):\n    if m['cmd'] == 'error': raise SystemExit"
ILLEGAL = "def turn(): return [9, 9], [0, 0]"
SLOW = "import time\ndef on_message(m): time.sleep(0.15 * (m['cmd'] == 'move'))"


class Answer:
    def __init__(self, result):
        self.record, self.rounds, self.outputs = result.summary, result.rounds, result.outputs
        self.faults = [(fault.player, fault.column) for fault in result.faults]


async def play(folder, players=("a", "b"), sandbox="none", limits=None, **settings):
    launch = BotLaunchSettings(
        sandbox=sandbox, port=10000 * (sandbox != "none"), start_time=60, **limits or {}
    )
    match = MatchSettings(**{"size": 4, "bank": 60, "ack_time": 60} | settings)
    known = {each.name: each for each in [*find_entrants(folder).entrants, built_in("search")]}
    scheduled = ScheduledMatch(
        id=1,
        entrants=tuple(known[name] for name in players),
        rounds=match.rounds,
        openings="fixed",
        seed=1,
    )
    recording = Recording()
    async with open_pool(Isola(match, launch, nodes=200)) as pool:
        return Answer(recording.result(await pool.play(scheduled, recording)))


async def test_a_bot_that_exits_on_its_opponents_fault_is_started_again(tmp_path):
    write_class(tmp_path, a=f"print('started')\n{EXITS_ON_ERROR}", b=ILLEGAL)
    answer = await play(tmp_path, rounds=3)
    assert (answer.record.score, answer.record.unplayed) == ((3, 0), 0)
    assert answer.faults == [(2, "invalid_move")] * 3
    assert answer.outputs[0].count("started") == 3


async def test_when_neither_bot_starts_both_lose(tmp_path):
    answer = await play(write_class(tmp_path, a="exit(1)", b="exit('no luck')"))
    assert (answer.record.score, answer.record.winner) == ((0, 0), None)
    assert answer.faults == [(1, "not_started"), (2, "not_started")]
    assert answer.outputs[1] == "no luck\n\n[The bot exited with status 1.]\n"


async def test_a_wrong_answer_to_init_forfeits_the_match(tmp_path):
    hook = "def on_message(m): server.send(b'hello')"
    answer = await play(write_class(tmp_path, a="", b=hook))
    assert (answer.record.score, answer.faults) == ((2, 0), [(2, "invalid_input")])


async def test_start_up_is_not_charged_to_the_clock(tmp_path):
    answer = await play(write_class(tmp_path, a="import time; time.sleep(1.5)", b=""), rounds=1)
    assert answer.faults == [] and answer.rounds[0].think_times[0][0] < 1.5


async def test_a_bot_that_prints_a_mebibyte_on_every_move_finishes_with_a_capped_log(tmp_path):
    noisy = """
        print('first words')
        def on_message(m): print('x' * 2**20, m['cmd'])
        def after_answer(m): print('y' * 2**20)
    """
    answer = await play(write_class(tmp_path, a=noisy, b=""), size=3)
    output = answer.outputs[0]
    assert answer.faults == [] and len(output) < 9000
    assert output.startswith("first words") and "bytes left out" in output


@pytest.mark.parametrize("sandbox", ["bwrap", "none"])
@pytest.mark.parametrize("where", ["thread", "child", "main thread"])
async def test_a_bot_cannot_think_on_its_opponents_time(tmp_path, sandbox, where):
    """Were it not paused, it would get as much CPU in each turn as its rival uses: 0.2 s."""
    require("bwrap")
    spin = {
        "thread": "threading.Thread(target=spin, args=(lambda: True,), daemon=True).start()",
        "child": "if not os.fork(): os.setsid(); spin(lambda: True)",
        "main thread": "def after_answer(m): spin(nothing_to_read)",
    }
    ponderer = f"""
        import mmap, select, struct, threading, time
        used = mmap.mmap(-1, 8)
        def spin(condition):
            while condition(): used[:] = struct.pack('d', time.process_time())
        def nothing_to_read(): return not select.select([server], [], [], 0)[0]
        def on_message(m):
            if m['cmd'] in ('move', 'over'): print(*struct.unpack('d', used))
        {spin[where]}
    """
    thinker = """
        import time
        def on_message(m):
            until = time.process_time() + 0.2 * (m['cmd'] == 'move')
            while time.process_time() < until: pass
    """
    answer = await play(write_class(tmp_path, a=ponderer, b=thinker), sandbox=sandbox, rounds=1)
    used = [float(line) for line in answer.outputs[0].split()]
    gains = [after - before for before, after in itertools.pairwise(used[1:])]
    assert answer.faults == [] and len(gains) >= 2
    assert sum(gains) / len(gains) < 0.1


async def test_a_waiting_bot_with_one_thread_is_never_interrupted(tmp_path):
    require("bwrap"), require("gcc")
    (write_class(tmp_path, b=SLOW) / "a").mkdir()
    shutil.copy(SOURCES / "bot.c", tmp_path / "a")
    answer = await play(tmp_path, sandbox="bwrap", rounds=1)
    assert answer.faults == [] and len(answer.rounds[0].turns) > 2


async def test_both_bots_keep_to_one_core_and_cannot_leave_it(tmp_path):
    require("bwrap")
    hook = "os.sched_setaffinity(0, range(os.cpu_count())); print(os.sched_getaffinity(0))"
    answer = await play(write_class(tmp_path, a=hook, b=hook), sandbox="bwrap", rounds=1)
    first, second = ({int(n) for n in re.findall(r"\d+", text)} for text in answer.outputs)
    assert first == second and first in physical_cores()


async def test_a_searching_level_is_off_the_clock_and_repeats_itself(tmp_path):
    write_class(tmp_path, a="")
    once, again = [await play(tmp_path, ("search", "a")) for _ in range(2)]
    assert [each.turns for each in once.rounds] == [each.turns for each in again.rounds]
    write_class(tmp_path, slow=SLOW)
    timeless = await play(tmp_path, ("search", "slow"), move_time=0, bank=0, ack_time=60)
    assert timeless.record.score == (2, 0) and {player for player, _ in timeless.faults} == {2}


KNOCK = "socket.create_connection(('localhost', int(os.environ['ARENA_PORT'])))"


@pytest.mark.parametrize("sandbox", ["none", "bwrap"])
@pytest.mark.parametrize("lingers", [0, 0.3])
async def test_a_bot_that_probes_the_port_first_plays(tmp_path, sandbox, lingers):
    require("bwrap")
    probes = f"import time\nwith {KNOCK}: time.sleep({lingers})\ntime.sleep(0.1)"
    answer = await play(write_class(tmp_path, a=probes, b=""), sandbox=sandbox)
    assert answer.faults == [] and sum(answer.record.score) == 2


@pytest.mark.parametrize("sandbox", ["none", "bwrap"])
async def test_a_bot_has_its_core_to_itself_while_it_starts(tmp_path, sandbox):
    require("bwrap")
    a, b = (f"import time\ntime.sleep({pause})\nprint(time.monotonic())" for pause in (0.5, 0))
    answer = await play(write_class(tmp_path, a=a, b=b), sandbox=sandbox)
    about_to_connect, second_began = (float(text.split()[0]) for text in answer.outputs)
    assert about_to_connect < second_began


@pytest.mark.parametrize("sandbox", ["none", "bwrap"])
async def test_the_next_match_gets_ready_early_but_its_bots_wait_for_the_core(
    tmp_path, monkeypatch, sandbox
):
    require("bwrap")
    one_core = physical_cores()[:1]
    monkeypatch.setattr("gamehall.launch.processes.physical_cores", lambda: one_core)
    lingers = """
        import time
        print(time.monotonic())
        def on_message(m):
            while m['cmd'] == 'over': print(time.monotonic()); time.sleep(0.01)
    """
    entrants = find_entrants(write_class(tmp_path, a=lingers, b=lingers)).entrants
    game = Isola(MatchSettings(size=3, bank=60, ack_time=60), launch_settings(sandbox))
    scheduled = ScheduledMatch(id=1, entrants=tuple(entrants), rounds=2, openings="fixed", seed=1)
    slots, moments, waiting = trio.CapacityLimiter(1), [], []

    class Watching(Recording):
        async def decided(self, summary):
            waiting.append(slots.statistics().tasks_waiting)

    async def play_one():
        outputs = await pool.play(scheduled, Watching())
        moments.append([float(word) for text in outputs for word in text.split("\n")[:-1]])

    async with open_pool(game, slots) as pool, trio.open_nursery() as nursery:
        nursery.start_soon(play_one)
        nursery.start_soon(play_one)
    assert waiting == [0, 0]  # The second match had its slot before the first was stored.
    assert max(moments[0]) < min(moments[1])
    assert slots.borrowed_tokens == 0


async def test_a_bot_that_keeps_an_unused_connection_is_told_so(tmp_path):
    answer = await play(write_class(tmp_path, a=f"unused = {KNOCK}", b=""), ack_time=2)
    assert answer.rounds[0].faults[0].hint.startswith("It connected twice")


@pytest.mark.parametrize(
    ("excess", "limit", "flag"),
    [
        ("x = b'x' * 150_000_000; time.sleep(99)", {"max_memory": 100}, "--max-memory"),
        ("open('big', 'wb').write(bytes(9_000_000))", {"max_disk": 1}, "--max-disk"),
        ("exit('java.lang.OutOfMemoryError: Java heap space')", {}, "--max-memory"),
    ],
)
async def test_the_fault_of_a_bot_beyond_a_limit_names_its_flag(tmp_path, excess, limit, flag):
    require("bwrap")
    bots = write_class(tmp_path, a=f"import time\ndef turn(): {excess}", b="")
    assert flag in (await play(bots, sandbox="bwrap", limits=limit)).rounds[0].faults[0].hint


async def test_a_bot_that_thinks_its_bank_away_gets_no_hint_about_flushing(tmp_path):
    bots = write_class(tmp_path, a=SLOW, b="")
    fault = (await play(bots, move_time=0.01, bank=0.05, rounds=1)).rounds[0].faults[0]
    assert (fault.kind, fault.hint) == ("time limit exceeded", None)
