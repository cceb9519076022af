"""`arena new`, and the bots that it writes."""

import json

import pytest
import trio
from click.testing import CliRunner

from arena.cli.new import command as new
from gamehall.launch.launcher import open_launcher
from gamehall.submissions.entrants import entrant_at
from tests.support.commands import require, run
from tests.support.student_bot import unpassed
from tests.support.tournament import UNSANDBOXED, launch_settings, standings, tournament

NEEDS = {"python": "python3", "java": "javac", "cpp": "g++", "js": "node"}


@pytest.mark.parametrize("lang", NEEDS)
def test_a_kit_builds_and_passes_strictly(tmp_path, lang):
    require(NEEDS[lang])
    assert run("arena", "new", tmp_path / "Példa Bot", "--lang", lang).returncode == 0
    patient = ("--start-time", 60, "--ack-time", 60, "--bank", 60, "--jobs", 4)
    flags = (*UNSANDBOXED, *patient, "--strict", "--json")
    result = run("arena", "check", *flags, tmp_path / "Példa Bot", timeout=170)
    report = json.loads(result.stdout)
    assert unpassed(report) == {}, report
    assert (report["name"], result.returncode) == ("Példa Bot", 0)
    sources = [path.read_text(encoding="utf-8") for path in (tmp_path / "Példa Bot").iterdir()]
    assert "".join(sources).count("IMPROVE THIS FUNCTION") == 1


@pytest.mark.parametrize("lang", NEEDS)
async def test_a_bare_kit_prints_what_it_is_sent_and_answers_nothing(tmp_path, lang):
    require(NEEDS[lang])
    assert CliRunner().invoke(new, [str(tmp_path), "--bare", "--lang", lang]).exit_code == 0
    async with open_launcher(launch_settings("none")) as launcher:
        built = await launcher.build(entrant_at(tmp_path))
        async with launcher.fresh_copy(built) as spec:
            (listener,) = await trio.open_tcp_listeners(0, host="127.0.0.1")
            port = listener.socket.getsockname()[1]
            async with listener, launcher.spawner.run(spec, port) as process:
                async with await listener.accept() as stream:
                    await stream.send_all(b'{"cmd": "init"}')
                    await stream.send_eof()
                    assert await stream.receive_some() == b""
                await process.ended()
    assert '{"cmd": "init"}' in process.output.text() and process.status == 0


def test_the_kits_play_a_tournament_without_a_fault(tmp_path):
    for lang, program in NEEDS.items():
        require(program)
        run("arena", "new", tmp_path / "bots" / lang, "--lang", lang)
    tournament(tmp_path / "bots", tmp_path / "out", *UNSANDBOXED)
    rows = standings(tmp_path / "out")
    assert set(rows) == set(NEEDS)
    assert sum(float(row["points"]) for row in rows.values()) == 6
    assert {row["faults"] for row in rows.values()} == {"0"}


def test_a_kit_goes_by_the_folder_that_it_is_handed_in_as(tmp_path):
    run("arena", "new", "mybot", cwd=tmp_path)
    assert entrant_at((tmp_path / "mybot").rename(tmp_path / "Kiss Péter")).name == "Kiss Péter"


def test_existing_work_is_never_overwritten(tmp_path):
    (tmp_path / "bot.py").write_text("mine")
    for target in (tmp_path, tmp_path / "bot.py"):
        result = run("arena", "new", target)
        assert (result.returncode, "exists already" in result.stderr) == (1, True)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_a_folder_that_cannot_be_made_is_explained(tmp_path):
    (tmp_path / "file").touch()
    result = run("arena", "new", tmp_path / "file" / "bot")
    assert (result.returncode, "Choose another name" in result.stderr) == (1, True)
