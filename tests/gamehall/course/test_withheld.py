"""A grade that waits for staff says why."""

from tests.support.course import Visitor, begin_course, serving

WINDOW = "import socket, tkinter\ntkinter.Tk()\nsocket.create_connection(('localhost', 3000))"


def test_the_page_of_a_client_that_cannot_be_driven_gives_that_reason(tmp_path):
    tokens = begin_course(tmp_path / "course")
    with serving(tmp_path / "course") as server:
        receipt = Visitor(server, tokens["anna"]).hand_in(WINDOW, to="poker")
        page = Visitor(server).signed_in(tokens["anna"]).get(f"/submissions/{receipt['id']}").text
    assert "waits for staff" in page and "could not be driven: it needs a screen" in page
    assert "libraries" not in page and "corrections.csv" not in page
