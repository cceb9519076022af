"""Class lists and gradebooks as Canvas and Moodle write them, in any language."""

import csv
import io

import pytest

from gamehall.course.class_list import parse_class_list
from gamehall.grading.exercise import Assessment, Score
from gamehall.grading.gradebook import Gradebook
from gamehall.grading.grades import grade
from gamehall.grading.rubric import Rubric
from gamehall.submissions.entrants import Entrant

pytestmark = pytest.mark.portable

GERMAN = """\
ID,Vollständiger Name,E-Mail-Adresse,Status,Bewertung,Bestwertung,Bewertung kann geändert werden
Teilnehmer/in501,Csilla Tóth,cs@uni.de,Abgegeben,,"20,00",Ja
Teilnehmer/in502,Ann One,ann@uni.de,Abgegeben,,"20,00",Ja
"""
CANVAS = """\
Student,ID,SIS User ID,SIS Login ID,Section,Isola (7)
,,,,,Manual Posting
    Points Possible,,,,,100.00
"One, Ann",11,,ann@uni.edu,A,
"Two, Bob",12,,bob@uni.edu,A,
"Two, Bob",13,,bob2@uni.edu,A,
"""


def fill(export, *entrants):
    """Each entrant has 50 of 100. Returns the rows below the titles, and the remarks."""
    assessment = Assessment({"protocol": Score(0.5, "")})
    grades = [grade(each, assessment, Rubric({"protocol": 100}), ()) for each in entrants]
    book = Gradebook(export.encode(), None, ["Isola"])
    return list(csv.reader(io.StringIO(book.filled(grades, 100))))[1:], " ".join(book.remarks)


@pytest.mark.parametrize(
    "student",
    [
        Entrant(name="Csilla Tóth", id="501"),
        Entrant(name="Tóth Csilla"),
        Entrant(name="Cs. T.", email="CS@uni.de"),
        Entrant(name="Tóth Csilla", id="502", email="cs@uni.de"),  # Her id on another platform.
    ],
)
def test_a_german_worksheet_is_filled_in(student):
    rows, remarks = fill(GERMAN, student)
    assert [row[4] for row in rows] == ["10,00", ""]
    assert "The column 'Bewertung' is filled in for 1 of 2." in remarks


@pytest.mark.parametrize(
    ("students", "cells", "remark"),
    [
        ([Entrant(name="Ann One")], ["50.00", "", ""], "'Isola (7)' is filled in for 1 of 3"),
        ([Entrant(name="Bob Two", email="bob2@uni.edu")], ["", "", "50.00"], "(12) has no subm"),
        ([Entrant(name="Bob Two")], ["", "", ""], "several have that name"),
        ([Entrant(name="Ann One", id="99")], ["", "", ""], "has no row"),
        ([Entrant(name="Ann One"), Entrant(name="A", id="11")], ["50.00", "", ""], "One has han"),
        ([Entrant(name="anon_x1", id="anon_x1")], ["", "", ""], "grading was anonymous"),
    ],
)
def test_students_are_matched_by_id_then_email_then_a_unique_name(students, cells, remark):
    rows, remarks = fill(CANVAS, *students)
    assert [row[5] for row in rows[2:]] == cells and remark in remarks


@pytest.mark.parametrize(("mark", "remark"), [("EX", "is excused"), ("N/A", "not given this")])
def test_a_mark_of_canvas_is_left_alone(mark, remark):
    export = CANVAS.replace("ann@uni.edu,A,", f"ann@uni.edu,A,{mark}")
    rows, remarks = fill(export, Entrant(name="a", id="11"))
    assert rows[2][5] == mark and remark in remarks


@pytest.mark.parametrize("title", ["EASYPOKER", "Isolation levels"])
def test_the_empty_column_of_another_assignment_is_never_filled(title):
    rows, remarks = fill(CANVAS.replace("Isola", title), Entrant(name="a", id="11"))
    assert rows[2][5:] == ["", "50.00"] and "new column 'Isola'" in remarks


def test_a_maximum_with_a_thousands_separator_is_read():
    rows, _ = fill(CANVAS.replace("100.00", '"1,000.00"'), Entrant(name="a", id="11"))
    assert rows[2][5] == "500.00"


def test_a_moodle_scale_is_refused_with_the_cause():
    with pytest.raises(ValueError, match=r"on a scale \(1, 2, 3, 4, 5\)"):
        fill(GERMAN.replace("20,00", "1\n2\n3\n4\n5"))


def test_an_anonymous_worksheet_is_filled_by_number_or_says_why_not():
    export = "ID,Status,Bewertung,Bestwertung,Änderbar,Geändert\n"
    export += "Teilnehmer/in7,x,,10.00,Ja,-\nTeilnehmer/in8,x,,10.00,Ja,-\n"
    rows, _ = fill(export, Entrant(name="Teilnehmerin (8)", id="8"))
    assert [row[2] for row in rows] == ["", "5.00"]
    assert "reveal the identities" in fill(export, Entrant(name="Ann One"))[1]


@pytest.mark.parametrize(
    "text",
    [
        "Keresztnév,Vezetéknév,E-mail cím\nAnn,One,a@b.hu",
        "Kurs 1\nVorname;Nachname;E-Mail-Adresse;Gruppen\nAnn;One;a@b.hu;Montag",
        "Prénom,Nom de famille,Adresse de courriel,Groupes\nAnn,One,a@b.hu,Lundi",
        "ID,Vollständiger Name,E-Mail-Adresse,Status\nTeilnehmer/in5,Ann One,a@b.hu,Abgegeben",
        "Name,Surname,Email\nAnn,One,a@b.hu",
        "Name,Surname,Email\nAnn One,One,a@b.hu",
        "Name,Vorname,E-Mail\nOne,Ann,a@b.hu",
    ],
)
def test_a_class_list_gives_the_whole_name_in_any_language(text):
    (person,), _ = parse_class_list(text.encode())
    assert (person.name, person.email) == ("Ann One", "a@b.hu")


def test_columns_that_stay_in_doubt_are_named_by_flags():
    data = "Név,Szak,Saját cím,Egyetemi cím\nAnn One,Fizika,a@b.hu,a@uni.hu".encode()
    with pytest.raises(ValueError, match=r"'Saját cím', 'Egyetemi cím'.*--email-column"):
        parse_class_list(data)
    with pytest.raises(ValueError, match=r"'Név', 'Szak'.*--name-column"):
        parse_class_list(data, [], "Egyetemi cím")
    with pytest.raises(ValueError, match="no column 'Nev'"):
        parse_class_list(data, ["Nev"], "Egyetemi cím")
    (person,), _ = parse_class_list(data, ["név"], "Egyetemi cím")
    assert (person.name, person.email) == ("Ann One", "a@uni.hu")


def test_no_row_of_a_canvas_export_is_dropped_without_a_word():
    added = CANVAS + '"Student, Test",14,,f00,A,\nProf,,,prof@uni.edu,,\n'
    people, remarks = parse_class_list(added.encode())
    assert [each.platform_id for each in people] == ["11", "12", "13", ""]
    assert remarks == ["Line 7 is left out: it is Canvas's test student."]
    with pytest.raises(ValueError, match="line 7: Prof has no email"):
        parse_class_list(f"{CANVAS}Prof,,,,,\n".encode())
