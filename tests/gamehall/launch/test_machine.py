"""A fault of the machine stops the command, and protection is in force or stops it too."""

import os
import sys
import tempfile
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from gamehall import system
from gamehall.errors import GamehallError
from gamehall.launch import processes
from gamehall.launch.cores import default_jobs
from gamehall.launch.launcher import open_launcher
from gamehall.launch.meeting import meet
from gamehall.submissions.entrants import entrant_at
from tests.support.commands import require
from tests.support.tournament import launch_settings, plain_class, tournament, write_files


async def output_of(folder, files, mode="bwrap", **settings):
    require("bwrap")
    async with open_launcher(launch_settings(mode, **settings)) as launcher:
        assert launcher.sandboxed == (mode != "none")
        built = await launcher.build(entrant_at(write_files(folder / "bot", files)))
        async with meet(launcher, built) as bot:
            return built.output + bot.output.text()


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Put a shell script first on PATH."""

    def install(name, script):
        write_files(tmp_path / "tools" / "bin", {name: f"#!/bin/sh\n{script}"})
        (tmp_path / "tools" / "bin" / name).chmod(0o755)
        monkeypatch.setenv("PATH", f"{tmp_path}/tools/bin:{os.environ['PATH']}")

    return install


async def test_a_folder_in_etc_can_be_mounted(tmp_path):
    files = {"bot.toml": 'run = "ls -d /etc/ssl/certs; touch /etc/x 2>&- || echo read-only"'}
    said = await output_of(tmp_path, files, "auto", mount=("/etc/ssl",))
    assert said == "/etc/ssl/certs\nread-only\n"


async def test_a_mount_that_breaks_the_sandbox_stops_the_command(tmp_path):
    with pytest.raises(GamehallError, match=r"--mount.*Nothing was run"):
        await output_of(tmp_path, {"a.py": ""}, "auto", mount=(f"/proc/{os.getpid()}",))


async def test_a_refused_bubblewrap_comes_with_the_cures(install):
    install("bwrap", "echo 'bwrap: setting up uid map: Permission denied' >&2; exit 1")
    async with open_launcher(launch_settings("auto")) as launcher:
        assert "give bubblewrap a profile" in launcher.warning and "sysctl" not in launcher.warning
        assert "Docker" in launcher.warning


def test_a_tournament_that_began_in_a_sandbox_does_not_go_on_without(tmp_path, install):
    require("bwrap")
    tournament(bots := plain_class(tmp_path / "bots", 2), tmp_path / "out")
    install("bwrap", "exit 1")
    result = tournament(bots, tmp_path / "out", "--redo", "bot0", "--port", 0, status=1)
    assert "began in a sandbox" in result.stderr


async def test_maven_starts_in_the_sandbox(tmp_path):
    require("mvn")
    assert "Apache Maven" in await output_of(
        tmp_path, {"bot.toml": 'build="mvn -B -v"\nrun="true"'}
    )


@pytest.mark.parametrize("build", ["go build", "cd . && gradle jar", "python3.99 a.py"])
async def test_a_missing_toolchain_stops_the_run(tmp_path, monkeypatch, build):
    monkeypatch.setenv("PATH", str(tmp_path))
    write_files(tmp_path, {"bot.toml": f'build = "{build}"\nrun = "./bot"'})
    async with open_launcher(launch_settings("none")) as launcher:
        with pytest.raises(GamehallError, match=r"needs (go|gradle|python3.99), which is not inst"):
            await launcher.build(entrant_at(tmp_path))


async def test_a_compiler_that_is_there_but_broken_stops_the_run(tmp_path, install):
    install("gcc", "echo 'cc1: not found'; exit 1")
    with pytest.raises(GamehallError, match=r"(?s)needs gcc, which fails here.*cc1: not found"):
        await output_of(tmp_path, {"a.c": "int main() {}"})


async def test_a_tool_that_works_only_outside_the_sandbox_stops_the_run(tmp_path, install):
    install("gradle", f"cat {write_files(tmp_path / 'far', {'conf': ''})}/conf")
    with pytest.raises(GamehallError, match=r"(?s)needs gradle, which fails here.*--mount"):
        await output_of(tmp_path, {"bot.toml": 'build = "gradle jar"\nrun = "true"'})


async def test_java_is_run_as_version_8_needs_it(tmp_path, install):
    """It refuses a whole number for MaxRAMPercentage, and its javac makes no folder."""
    refuse = "case $JAVA_TOOL_OPTIONS in *MaxRAM*) exit 1;; esac"
    install("java", f'{refuse}; echo "$JAVA_TOOL_OPTIONS"')
    install("javac", f"{refuse}; test -d arena-classes")
    files = {"A.java": "class A { void main() {} }"}
    assert await output_of(tmp_path, files, max_memory=1000) == "-Xmx700m\n"


async def test_dotnet_is_told_to_size_no_file_beyond_the_disk_limit(tmp_path, install):
    install("dotnet", '[ "$DOTNET_EnableWriteXorExecute" = 0 ] || truncate -s 2T /tmp/x; echo ok')
    assert await output_of(tmp_path, {"bot.toml": 'run = "dotnet bot.dll"'}) == "ok\n"


async def test_a_python_that_only_advertises_the_store_is_passed_over(tmp_path, install):
    install("python3", "echo 'Python was not found; install it from the Microsoft Store'; exit 49")
    files = {"bot.toml": 'run = "python3 a.py"', "a.py": "import sys; print(sys.prefix)"}
    assert await output_of(tmp_path, files) == f"{sys.prefix}\n"


async def test_a_temporary_folder_from_which_nothing_may_run_is_not_used(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(processes, "may_run_from", lambda folder: folder != str(tmp_path))
    assert str(tmp_path) not in await output_of(tmp_path, {"bot.toml": 'run = "pwd"'}, "none")
    monkeypatch.setattr(processes, "may_run_from", lambda folder: False)
    with pytest.raises(GamehallError, match=r"noexec.*Set TMPDIR"):
        await output_of(tmp_path, {}, "none")


@pytest.mark.parametrize(
    ("groups", "files", "quota"),
    [
        ("0::/", {"cpu.max": "200000 100000"}, 2),
        ("0::/a/b", {"a/cpu.max": "350000 100000", "a/b/cpu.max": "max 100000"}, 3),
        (
            "4:cpu,cpuacct:/docker/x",
            {"cpu,cpuacct/cpu.cfs_quota_us": "50000", "cpu,cpuacct/cpu.cfs_period_us": "100000"},
            1,
        ),
        ("4:cpu:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, None),
    ],
)
def test_jobs_follow_the_control_groups_quota(tmp_path, monkeypatch, groups, files, quota):
    write_files(write_files(tmp_path, {"proc/self/cgroup": groups}) / "sys/fs/cgroup", files)
    assert system.cpu_quota(tmp_path) == quota
    monkeypatch.setattr(system, "cpu_quota", lambda: quota)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(64)))
    monkeypatch.setattr(processes, "physical_cores", lambda: [frozenset()] * 64)
    assert default_jobs() == (quota or 63)


def test_cmd_gets_a_line_with_its_quotes_as_they_were_written():
    line = processes.command_line(["cmd", "/c", 'python "my bot.py" > log'])
    assert line == 'cmd /d /s /c "python "my bot.py" > log"'


def test_an_intel_mac_gets_a_numba_that_has_a_wheel():
    project = tomllib.loads((Path(__file__).parents[3] / "pyproject.toml").read_text("utf-8"))
    wanted = map(Requirement, project["project"]["optional-dependencies"]["engine"])
    mac = {"sys_platform": "darwin", "platform_machine": "x86_64"}
    limits = [each.specifier for each in wanted if not each.marker or each.marker.evaluate(mac)]
    assert [all(v in each for each in limits) for v in ("0.62.1", "0.63")] == [True, False]
