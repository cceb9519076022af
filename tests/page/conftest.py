import contextlib

import pytest

from tests.support.browser import open_browser, open_page


@pytest.fixture(scope="module")
def browser():
    with open_browser() as browser:
        yield browser


@pytest.fixture
def page(browser):
    with open_page(browser) as page:
        yield page


@pytest.fixture
def stack():
    with contextlib.ExitStack() as stack:
        yield stack
