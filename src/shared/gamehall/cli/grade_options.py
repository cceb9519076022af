"""The flags that `grade` has in every game. This module is light, so that `--help` stays quick."""

from typing import Annotated, ClassVar

from msgspec import Meta, Struct

from gamehall.settings import about

COMMON = "--out --gradebook --rubric --show-rubric --fetch"


class GradeSettings(Struct, frozen=True, kw_only=True):
    heading: ClassVar[str] = "Grading"

    out: Annotated[str | None, about("Folder for the results. The same command resumes.")] = None
    rubric: Annotated[str | None, about("TOML file with the points for each part.")] = None
    show_rubric: Annotated[bool, about("Print the rubric, and stop.")] = False
    gradebook: Annotated[str | None, about("Canvas's or Moodle's export, to be filled in.")] = None
    column: Annotated[str | None, about("The title of its column for these grades.")] = None
    template: Annotated[
        tuple[str, ...], about("Code that was handed out, and is no sign of copying.")
    ] = ()
    earlier: Annotated[
        tuple[str, ...], about("Work of earlier years, which is compared and never graded.")
    ] = ()
    redo: Annotated[
        tuple[str, ...], about("Forget what is known of this submission, by name or id.")
    ] = ()
    gradescope: Annotated[str | None, about("Write an autograder to this zip file, and stop.")] = (
        None
    )
    gradescope_time: Annotated[
        Annotated[float, Meta(ge=60, le=2400)], about("The autograder's timeout on Gradescope.")
    ] = 600.0
    gradescope_results: Annotated[
        str | None, about("For that autograder: keep the results in this file.")
    ] = None
    dry_run: Annotated[bool, about("Show what was found and what is missing; run nothing.")] = False
    single: Annotated[bool, about("Take PATH as one submission, whatever it looks like.")] = False
