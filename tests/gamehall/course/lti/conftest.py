import functools

import pytest

from gamehall.course.lti.signatures import KEY_FILE
from tests.support.scripted_platform import Browser, key, scripted_platform


@pytest.fixture
def platform(semester):
    """It is in the course's settings, but none of its courses is connected."""
    (semester.folder / KEY_FILE).write_bytes(key("site").as_pem(private=True))
    with scripted_platform() as platform:
        semester.restart(top=platform.settings)
        yield platform


@pytest.fixture
def new_browser(semester, platform):
    return functools.partial(Browser, semester, platform)


@pytest.fixture
def tess(new_browser):
    """The teacher's browser, once she has connected the platform's course."""
    browser = new_browser("tess")
    assert browser.say(browser.launch("tess", "Instructor"), "yes").status == 303
    return browser
