"""A real scheduler and real workers, started as the manual says."""

import contextlib
import json
import signal

from tests.support.commands import start, wait_until

LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


@contextlib.contextmanager
def dask(*arguments, **options):
    with start("dask", *arguments, **options) as running:
        yield running
        running.stop(signal.SIGKILL)
        running.stderr.clear()  # Dask logs tracebacks of its own when a peer is killed.


@contextlib.contextmanager
def scheduler(folder, *flags):
    file = folder / "scheduler.json"
    with dask("scheduler", *LOOPBACK, "--port", 0, "--scheduler-file", file, *flags):
        wait_until(lambda: file.exists() and file.read_text().endswith("}"), "the scheduler")
        yield json.loads(file.read_text())["address"]


def worker(address, folder, *flags, **variables):
    folder.mkdir()
    flags = (*LOOPBACK, "--nthreads", 1, "--no-nanny", *flags)
    variables |= {"TMPDIR": str(folder), "WORKER": folder.name}
    return dask("worker", address, *flags, cwd=folder, env=variables)
