import signal
import sys

import pytest
import structlog
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")
pytest.register_assert_rewrite("tests.support")
# A shell starts a background job with Ctrl-C ignored, and the tests' children would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


ONLY_PORTABLE = sys.platform != "linux"  # The other tests need its sandbox, signals or /proc.


def pytest_ignore_collect(collection_path):
    if ONLY_PORTABLE and collection_path.match("test_*.py"):
        return "pytest.mark.portable" not in collection_path.read_text(encoding="utf-8") or None
    return None


def pytest_collection_modifyitems(items):
    if ONLY_PORTABLE:
        items[:] = [each for each in items if not each.get_closest_marker("linux")]


@pytest.fixture(autouse=True)
def logs():
    """What code in this process has logged. A boundary must not hide a bug from a test."""
    with structlog.testing.capture_logs() as entries:
        yield entries
    assert [entry for entry in entries if entry["event"] == "internal error"] == []
