"""Trying each toolchain in the real sandbox, since being on PATH does not show that it works."""

import subprocess
from collections.abc import Iterator
from typing import NamedTuple

import trio

from gamehall.launch.toolchains import find_program, is_toolchain, programs_of
from gamehall.submissions.entrants import Entrant
from gamehall.submissions.files import File, made_file
from gamehall.submissions.languages import LANGUAGES
from gamehall.submissions.recipe import Recipe
from gamehall.submissions.recognition import recognise

TRIAL_TIME = 300.0


class Sample(NamedTuple):
    """A program that does nothing, and so can fail only by the machine's fault."""

    program: str
    entrant: Entrant
    files: list[File]
    is_a_guess: bool = False  # We only suppose that the program understands its arguments.


def samples_for(recipe: Recipe) -> Iterator[Sample]:
    for program in filter(is_toolchain, programs_of(recipe)):
        language = next((each for each in LANGUAGES.values() if program in each.programs), None)
        compiler = language and language.programs[0]
        if language and compiler and find_program(compiler):
            files = [made_file(f"Main{language.suffixes[0]}", language.sample.encode())]
            yield Sample(compiler, Entrant(name=compiler, recipe=recognise(files)), files)
        if not language or not find_program(compiler or ""):
            run = (program, "-version" if program == "java" else "--version")
            yield Sample(
                program, Entrant(name=program, recipe=Recipe(run=run)), [], is_a_guess=True
            )


async def works_outside(sample: Sample) -> bool:
    with trio.move_on_after(TRIAL_TIME):
        done = await trio.run_process(
            sample.entrant.recipe.run,
            check=False,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        return done.returncode == 0
    return False
