import contextlib

import pytest

from tests.support.browser import PHONE, open_browser, open_page


@pytest.fixture(scope="module")
def browser(request):
    with open_browser(getattr(request, "param", "chromium")) as browser:
        yield browser


@pytest.fixture
def page(browser):
    with open_page(browser) as page:
        yield page


@pytest.fixture
def phone(browser):
    with open_page(browser, **PHONE) as page:
        yield page


@pytest.fixture
def stack():
    with contextlib.ExitStack() as stack:
        yield stack
