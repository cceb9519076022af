"""Running the real `arena` and `poker` commands."""

import contextlib
import json
import os
import shutil
import signal
import subprocess
import sys
import threading
import time

import pytest

PATIENCE = 60  # Seconds. Only a failing test waits this long.


def require(program):
    """The path of `program`. Without it a test skips, except in CI, where it fails."""
    path = shutil.which(program)
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{program} is not installed")
    return path


def command_line(program, *args):
    return [sys.executable, "-m", program, *map(str, args)]


def environment(extra=None):
    clean = {
        k: v
        for k, v in os.environ.items()
        if not k.startswith(("ARENA_", "POKER_", "GAMEHALL_LINK"))
    }
    return clean | (extra or {})


def run(program, *args, env=None, input="", timeout=PATIENCE, **options):
    """Run a command to its end. No command may ever show a traceback."""
    result = subprocess.run(
        command_line(program, *args),
        env=environment(env),
        input=input,
        capture_output=True,
        encoding="utf-8",
        timeout=timeout,
        **options,
    )
    assert "Traceback" not in result.stderr, result.stderr
    return result


def wait_until(condition, what="the condition"):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.01)
    return result


class Running:
    """A command in the background, with its output gathered in `stdout` and `stderr` as lines."""

    def __init__(self, argv, env=None, **options):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        self.process = subprocess.Popen(
            argv, env=environment(env), encoding="utf-8", **pipes, **options
        )
        self.stdout, self.stderr = [], []
        self._readers = [
            threading.Thread(target=lines.extend, args=(pipe,), daemon=True)
            for lines, pipe in [
                (self.stdout, self.process.stdout),
                (self.stderr, self.process.stderr),
            ]
        ]
        for reader in self._readers:
            reader.start()

    def logs(self, event, **fields):
        entries = (json.loads(line) for line in list(self.stderr) if line.startswith("{"))
        return [each for each in entries if (fields | {"event": event}).items() <= each.items()]

    def wait_for_log(self, event, **fields):
        def found():
            alive = self._readers[1].is_alive()
            entries = self.logs(event, **fields)
            assert entries or alive, f"it ended without logging {event!r}:\n{''.join(self.stderr)}"
            return entries

        return wait_until(found, f"the log line {event!r}")[0]

    def port(self, service):
        return self.wait_for_log("listening", service=service)["port"]

    def wait(self):
        status = self.process.wait(PATIENCE)
        for reader in self._readers:
            reader.join(PATIENCE)
        return status

    def stop(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        return self.wait()


@contextlib.contextmanager
def start(program, *args, **options):
    """Run a command in the background, and kill it at the end if it is still running."""
    running = Running(command_line(program, *args), **options)
    with running.process:
        try:
            yield running
        finally:
            running.process.kill()
            running.wait()
    assert "Traceback" not in "".join(running.stderr), "".join(running.stderr)
