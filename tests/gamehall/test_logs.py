import subprocess
import sys


def test_logs_go_through_a_file_object_which_alone_can_write_to_a_windows_console():
    code = (
        "import os, structlog; from gamehall import logs, settings; os.write = None\n"
        "with logs.logging_to_stderr(settings.LogSettings()): structlog.get_logger().info('ő')"
    )
    logged = subprocess.run([sys.executable, "-c", code], capture_output=True, encoding="utf-8")
    assert logged.stderr.startswith('{"event":"ő"')
