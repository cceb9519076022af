import contextlib
import json
import signal
import sys
import urllib.request
from pathlib import Path

from tests.support.commands import Running, wait_until

SCRIPT = Path(__file__).parent.parent / "scripts" / "both_servers.py"


@contextlib.contextmanager
def start_demo(folder, poker_port=0):
    ports = ["--arena-port", "0", "--poker-port", str(poker_port), "--web", "0"]
    demo = Running([sys.executable, SCRIPT, *ports], cwd=folder)
    with demo.process:
        try:
            yield demo
        finally:
            demo.process.kill()
            demo.wait()
    assert "Traceback" not in "".join(demo.stderr)


def test_the_hall_serves_both_games_on_one_page_and_leaves_nothing_behind(tmp_path):
    with start_demo(tmp_path) as demo:
        url = f"http://localhost:{demo.port('web')}/"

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
        with start_demo(tmp_path, poker_port=demo.port("poker")) as second:
            assert second.wait() == 1
        assert demo.stop(signal.SIGINT) == 0
    assert "choose another with --poker-port" in second.stderr[-1]
    welcome = "".join(demo.stdout)
    assert url in welcome and f"poker play --port {demo.port('poker')}" in welcome
    assert list(tmp_path.iterdir()) == []
