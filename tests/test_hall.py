import contextlib
import json
import signal
import sys
import urllib.request
from pathlib import Path

from tests.support.commands import Running, wait_until

HALL = Path(__file__).parent.parent / "scripts" / "hall.py"


@contextlib.contextmanager
def start_hall(folder, poker_port=0):
    ports = ["--arena-port", "0", "--poker-port", str(poker_port), "--web", "0"]
    hall = Running([sys.executable, HALL, *ports], cwd=folder)
    with hall.process:
        try:
            yield hall
        finally:
            hall.process.kill()
            hall.wait()
    assert "Traceback" not in "".join(hall.stderr)


def test_the_hall_serves_both_games_on_one_page_and_leaves_nothing_behind(tmp_path):
    with start_hall(tmp_path) as hall:
        url = f"http://localhost:{hall.port('web')}/"

        def get(path):
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
                url + path
            ) as file:
                return file.read()

        assert b'data-sections="arena poker"' in get("")
        wait_until(lambda: json.loads(get("api/arena/live"))["matches"])
        wait_until(
            lambda: any(each["hands"] for each in json.loads(get("api/poker/rooms"))["rooms"])
        )
        with start_hall(tmp_path, poker_port=hall.port("poker")) as second:
            assert second.wait() == 1
        assert hall.stop(signal.SIGINT) == 0
    assert "choose another with --poker-port" in second.stderr[-1]
    welcome = "".join(hall.stdout)
    assert url in welcome and f"poker play --port {hall.port('poker')}" in welcome
    assert list(tmp_path.iterdir()) == []
