"""The real `poker play`, through a pipe and on a terminal."""

import contextlib
import os
import pty
import signal
import subprocess
import termios
import threading

import click
import pytest

from tests.support.commands import PATIENCE, command_line, environment, run, start, wait_until
from tests.support.ports import dead_port

SERVE = ("poker", "serve", "--bet-time", 600, "--pause", 0)


class Terminal:
    def __init__(self, master, process):
        self.master, self.process = master, process
        self.output, self._read_up_to = bytearray(), 0

    def gather(self):
        with contextlib.suppress(OSError):
            while data := os.read(self.master, 65536):
                self.output += data
                if b"\x1b[6n" in data:  # Where is the cursor?
                    os.write(self.master, b"\x1b[5;1R")

    def type(self, keys):
        os.write(self.master, keys.encode())

    def shows(self, text):
        def position():
            screen = click.unstyle(self.output.decode(errors="replace"))
            return screen.find(text, self._read_up_to) + 1

        self._read_up_to = wait_until(position, repr(text))


@contextlib.contextmanager
def on_terminal(*args):
    master, slave = pty.openpty()
    termios.tcsetwinsize(slave, (40, 100))
    streams = dict.fromkeys(["stdin", "stdout", "stderr"], slave)
    argv, env = command_line("poker", "play", *args), environment({"TERM": "xterm-256color"})
    with subprocess.Popen(argv, env=env, start_new_session=True, **streams) as process:
        terminal = Terminal(master, process)
        (reader := threading.Thread(target=terminal.gather)).start()
        try:
            yield terminal
            assert process.wait(PATIENCE) == 0
            assert termios.tcgetattr(slave)[3] & termios.ECHO, "the terminal was left raw"
        finally:
            process.kill()
            os.close(slave)
            reader.join()
            os.close(master)
    assert b"Traceback" not in terminal.output


def test_two_scripts_play_a_game_through_pipes():
    with start(*SERVE, "--pause", 600, "--port", 0, "--db", ":memory:") as server:
        play = ("poker", "play", "--port", server.port("poker"))
        with start(*play, "--plain") as first:
            first.process.stdin.write("create r 5\r\nwait\r\nbet 7")
            first.process.stdin.close()
            server.wait_for_log("room created")
            second = run(*play, "--name", "anna", input="pw-1\njoin r\nwait\nnonsense\nBET r 6\n")
            assert (first.wait(), second.returncode) == (0, 0)
    assert "Bye. 1 game" in first.stdout[-1]
    assert "staked 7" in second.stdout and "Unknown command" in second.stdout
    assert "\x1b" not in second.stdout and "pw-1" not in second.stdout


@pytest.mark.parametrize("piped", ["", "join r\n"])
def test_a_pipe_that_lacks_the_password_is_told_where_it_goes(piped):
    with dead_port() as port:
        result = run("poker", "play", "--port", port, "--name", "anna", input=piped)
    assert result.returncode == 2 and "the pipe's first line" in result.stderr


def test_a_missing_server_gets_one_message():
    with dead_port() as port:
        result = run("poker", "play", "--host", "127.0.0.1", "--port", port)
    assert result.returncode == 1 and "poker serve" in result.stderr


def test_a_person_logs_in_is_overtaken_by_a_restart_and_bets(tmp_path):
    with contextlib.ExitStack() as stack:
        server = stack.enter_context(start(*SERVE, "--port", 0, cwd=tmp_path))
        port = server.port("poker")
        terminal = stack.enter_context(on_terminal("--port", port, "--name", "anna"))
        terminal.shows("Password for anna")
        terminal.type("pw-1\n")
        terminal.shows("No rooms")
        terminal.shows("net")
        terminal.type("cr\tr 5\r")
        terminal.shows("waiting for another player")
        terminal.type("bet 2")
        terminal.shows("bet 2")
        server.stop(signal.SIGKILL)
        terminal.shows("Reconnecting")
        stack.enter_context(start(*SERVE, "--port", port, cwd=tmp_path))
        terminal.shows("Reconnected")
        stack.enter_context(start("poker", "bot", "--port", port, "--room", "r"))
        terminal.shows("New hand")
        terminal.type("0\r")
        terminal.shows("the hand changed while you typed")
        terminal.shows("bet 20")
        terminal.type("\r")
        terminal.shows("staked 20")
        terminal.shows("New hand")
        terminal.type("quit\r")
        terminal.shows("Bye. 1 game")
    assert b"pw-1" not in terminal.output


@pytest.mark.parametrize("how", ["\x03", signal.SIGTERM])
def test_an_interrupt_gives_the_terminal_back(how):
    with (
        start(*SERVE, "--port", 0, "--db", ":memory:") as server,
        on_terminal("--port", server.port("poker")) as terminal,
    ):
        terminal.shows("0 games")
        terminal.type(how) if isinstance(how, str) else terminal.process.send_signal(how)
        terminal.shows("Bye")


def test_refused_commands_fail_a_pipe_only_when_it_is_strict(tmp_path):
    with start(*SERVE, "--port", 0, cwd=tmp_path) as server:
        play = ("poker", "play", "--port", server.port("poker"))
        assert run(*play, input="join nowhere\n").returncode == 0
        assert run(*play, "--strict", input="join nowhere\n").returncode == 1
        assert run(*play, "--strict", input="create here\n").returncode == 0
