import pytest

from tests.support.semester import Semester


@pytest.fixture
def semester(tmp_path, monkeypatch):
    """Ann and Bob are the team Red, Cy and Di are Blue, and Eve works alone."""
    semester = Semester(tmp_path, monkeypatch)
    semester.pair(ann="Red", bob="Red", cy="Blue", di="Blue", eve="")
    yield semester
    semester.close()
