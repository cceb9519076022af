"""Trying each toolchain in the real sandbox, since being on PATH does not show that it works."""

import subprocess
from typing import NamedTuple

import trio

from gamehall.launch.toolchains import find_program, is_toolchain, programs_of
from gamehall.submissions.entrants import Entrant
from gamehall.submissions.files import File, made_file
from gamehall.submissions.languages import LANGUAGES
from gamehall.submissions.recipe import Recipe
from gamehall.submissions.recognition import recognise

TIME_LIMIT = 300.0  # For building a sample, and again for running it.


class Sample(NamedTuple):
    """A program that does nothing, and so can fail only by the machine's fault."""

    program: str
    entrant: Entrant
    files: list[File]
    is_a_guess: bool = False  # We only suppose that the program understands its arguments.


def samples_for(recipe: Recipe) -> list[Sample]:
    """A sample for each toolchain that the recipe names."""
    return [_sample_for(program) for program in programs_of(recipe) if is_toolchain(program)]


def _sample_for(program: str) -> Sample:
    language = next((each for each in LANGUAGES.values() if program in each.programs), None)
    if language is not None and find_program(language.programs[0]) is not None:
        compiler = language.programs[0]
        files = [made_file(f"Main{language.suffixes[0]}", language.sample.encode())]
        return Sample(compiler, Entrant(name=compiler, recipe=recognise(files)), files)
    # We have no source for this toolchain, so we only ask for its version.
    flag = "-version" if program == "java" else "--version"
    entrant = Entrant(name=program, recipe=Recipe(run=(program, flag)))
    return Sample(program, entrant, [], is_a_guess=True)


async def works_outside(sample: Sample) -> bool:
    """Whether the sample's command succeeds without a sandbox and without limits."""
    with trio.move_on_after(TIME_LIMIT):
        done = await trio.run_process(
            sample.entrant.recipe.run,
            check=False,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        return done.returncode == 0
    return False
