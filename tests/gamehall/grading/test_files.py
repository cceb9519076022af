"""What instructors write, what platforms take back, and likely copies."""

import inspect
import re

import pytest

from gamehall.grading import similarity
from gamehall.grading.comparison import compare_sources, sources_of_entrants
from gamehall.grading.corrections import read_students
from gamehall.grading.exercise import Assessment, GradePart, Score
from gamehall.grading.gradebook import Gradebook
from gamehall.grading.grades import grade
from gamehall.grading.rubric import Rubric, default_rubric, parse_rubric, rubric_text
from gamehall.submissions.entrants import Entrant, entrant_at
from tests.support.tournament import python_source, read_csv, write_files

pytestmark = pytest.mark.portable

PARTS = {"protocol": GradePart("Protocol", 40), "extra": GradePart("Extra", 0)}


def test_the_rubric_that_is_shown_reads_back():
    assert parse_rubric(rubric_text(default_rubric(PARTS), PARTS), PARTS) == Rubric(
        {"protocol": 40}
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[points]\nprotocl = 1", "Did you mean 'protocol'"),
        ("protocol = 1", "belongs below"),
        ("[points]\nprotocol = 1\nlate_penalty = 5", "belongs above"),
        ("[points]\nprotocol = '1'", "must be a number"),
        ("[points]\nprotocol = nan", "must be a number"),
        ("late_penalty = 101", "from 0 to 100"),
        ("[points]", "no part has any points"),
        ("", "it is empty"),
        ("[points]\nreport = 20", r"belongs below \[by_hand\]"),
        ("[by_hand]\nTotal = 20", "the name of another column"),
        ("[by_hand]\nreport = -1", "must be a number"),
    ],
)
def test_a_wrong_rubric_names_the_cause(text, cause):
    with pytest.raises(ValueError, match=cause):
        parse_rubric(text, PARTS)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("bob,1,,,why", "'bob' is no name"),
        (",1,,,why", "nothing under 'name'"),
        ("ann,1,,,", "no reason"),
        ("ann,,,,why", "nothing under"),
        ("ann,1.234,,,why", "a number such as"),
        ("ann,,,maybe,why", "yes, no or empty"),
    ],
)
def test_a_wrong_correction_names_its_line(row, cause):
    with pytest.raises(ValueError, match=f"line 2.*{cause}"):
        students_of(f"name,add,total,late,reason\n{row}", Rubric({}))


def students_of(text, rubric):
    return read_students(text.encode(), rubric, [Entrant(name="ann"), Entrant(name="bo", id="7")])


BY_HAND = Rubric({"protocol": 40}, by_hand={"Report": 20, "védés": 5})


def test_marks_come_from_the_column_of_their_part_and_count_towards_full_marks():
    ann, bo = students_of("name;report;Védés;reason\nann;17,5;5;Clear\n7;0;;\nbo;;;", BY_HAND)
    assessment = Assessment({"protocol": Score(1, "")})
    late = grade(Entrant(name="ann", late=True), assessment, BY_HAND, (), ann.marks)
    assert (late.total, BY_HAND.full_marks, ann.marks["Report"].comment) == (56.25, 65, "Clear")
    unmarked = grade(bo.team, assessment, BY_HAND, (), bo.marks)
    assert (unmarked.total, unmarked.lacking) == (None, "The mark for 'védés' is missing.")
    assert parse_rubric(rubric_text(BY_HAND, PARTS), PARTS) == BY_HAND


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("name,report\nann,21", "line 2: 'Report' must be from 0 to 20"),
        ("name,report\nann,17/20", "must be a number"),
        ("name,reprot,add,reason\nann,5,1,why", "Did you mean 'report'"),
        ("name,report,report\nann,5,6", "two columns"),
    ],
)
def test_a_wrong_mark_names_the_cause(text, cause):
    with pytest.raises(ValueError, match=cause):
        students_of(text, BY_HAND)


def filled(export, *owners, column=None):
    assessment = Assessment({"protocol": Score(0.5, "")})
    entrants = (Entrant(name=name, id=key) for name, key in owners)
    grades = [grade(each, assessment, Rubric({"protocol": 100}), ()) for each in entrants]
    book = Gradebook(export.encode(), column, ["Isola"])
    return book.filled(grades, 100).replace("\r\n", "\n"), " ".join(book.remarks)


@pytest.mark.parametrize(
    ("titles", "word", "most", "points"),
    [
        (
            "Identifier,Full name,Status,Group,Grade,Maximum Grade,Last modified (grade)",
            "Participant",
            "10.00",
            "5.00",
        ),
        (
            "Azonosító,Teljes név,Állapot,Csoport,Pont,Maximális pont,Utolsó módosítás",
            "Résztvevő",
            '"10,00"',
            '"5,00"',
        ),
    ],
)
def test_a_moodle_worksheet_is_filled_by_number_or_by_team(titles, word, most, points):
    def worksheet(*grades):
        people = [
            "7,Kovács Anna,x,",
            "8,Nagy Béla,x,Red team",
            "9,Kiss Cili,x,Red team",
            "3,Dani,x,",
        ]
        rows = (f"{word} {who},{own},{most},-\n" for who, own in zip(people, grades, strict=True))
        return f"\ufeff{titles}\n{''.join(rows)}"

    text, remarks = filled(
        worksheet("", "", "", ""), ("Kovács Anna", "7"), ("Red team", "3"), ("Ghost", "99")
    )
    assert text == worksheet(points, points, points, "")
    assert (
        "Dani (3) has no submission" in remarks and "Ghost has handed in, but has no row" in remarks
    )


def test_canvas_gets_a_new_column_unless_one_is_named():
    export = "Student,ID,Section,A (1),B (2)\n    Points Possible,,,5,5\nAnna,1,x,,\n"
    text, remarks = filled(export, ("anna", "1"))
    assert (
        text
        == "Student,ID,Section,A (1),B (2),Isola\n    Points Possible,,,5,5,100\nAnna,1,x,,,50.00\n"
    )
    assert "--column" in remarks
    assert filled(export, ("anna", "1"), column="b")[0] == export.replace("x,,", "x,,2.50")
    with pytest.raises(ValueError, match=r"Its assignments are: A \(1\), B \(2\)"):
        filled(export, column="C")


async def test_a_disguised_copy_is_found_and_what_was_handed_out_is_not(tmp_path):
    handed_out, own = python_source(), inspect.getsource(similarity)
    disguised = re.sub(r"\b(runs|owners|tokens|line)\b", r"my_\1", own).replace(
        "\n\n\n", "\n# <b>Mine\n"
    )
    sources = {"a": own, "b": disguised, "c": inspect.getsource(Gradebook), "d": "", "e": ""}
    for name, source in sources.items():
        write_files(tmp_path / name, {"bot.py": handed_out, "work.py": source})
    template = write_files(tmp_path, {"template.py": handed_out}) / "template.py"
    entrants = [entrant_at(tmp_path / name) for name in sources]
    await compare_sources(tmp_path, sources_of_entrants(entrants), [template])
    assert read_csv(tmp_path / "similarity.csv") == [
        {"first": "a", "second": "b", "similarity": "1.0"}
    ]
    page = (tmp_path / "similarity.html").read_text("utf-8")
    assert "<mark>    my_owners" in page and "<b>" not in page


@pytest.mark.parametrize(
    ("most", "points", "remark"), [("20", "10.00", "scaled"), ("n/a", "50.00", "not be read")]
)
def test_the_scale_of_the_grades_is_never_a_surprise(most, points, remark):
    text, remarks = filled(f"ID,Student,Isola (2)\n,Points Possible,{most}\n7,Ann,\n", ("ann", "7"))
    assert text.endswith(f"7,Ann,{points}\n") and remark in remarks
