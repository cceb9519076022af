"""An autograder for Gradescope: the zip file that staff upload, and the results that it writes.

Gradescope shows nothing unless `results.json` exists, and gives 0 to a run that reaches its time
limit. So the file is there from the first moment, grows with each part, and the run stops in time.
"""

import importlib.metadata
import json
import shlex
import zipfile
from collections.abc import Sequence
from pathlib import Path

from packaging.requirements import Requirement

from gamehall.errors import GamehallError, leaves
from gamehall.grading import originality, results
from gamehall.grading.exercise import Assessment, Exercise
from gamehall.grading.grader import Grader
from gamehall.grading.grades import grade
from gamehall.grading.interim import Interim
from gamehall.grading.rubric import Rubric
from gamehall.launch.own_code import own_packages
from gamehall.outputs import replacing, write_text
from gamehall.progress import Show
from gamehall.submissions.entrants import Entrant

_SCRIPTS = Path(__file__).with_name("autograder")
_TIME_TO_STOP = 45  # Seconds of Gradescope's limit that are kept for starting and for stopping.
_CHECK_TIME = 60  # Seconds for one check, roughly.
_TURNS_PER_LEVEL = 300  # What a level asks of a bot, roughly.
_NOT_FINAL = "This is not a final grade."
_OUT_OF_TIME = "Grading was stopped before its end, most likely by the time limit."


def write_autograder(
    path: Path,
    game: str,
    rubric: str,
    flags: Sequence[str],
    extras: Sequence[str],
    limit: float,
    game_source: str = "",
) -> None:
    """It holds this very Gamehall, which no registry has. `limit` is Gradescope's, in seconds.

    `game_source` is the text of the game's file, if it has one.
    """
    distribution = importlib.metadata.distribution("gamehall")
    wanted = [Requirement(line) for line in distribution.requires or ()]
    needed = [
        each
        for each in wanted
        if not each.marker
        or any(each.marker.evaluate({"extra": e, "sys_platform": "linux"}) for e in extras)
    ]
    run = (_SCRIPTS / "run_autograder").read_text("utf-8")
    run = run.replace("@SECONDS@", f"{limit - _TIME_TO_STOP:.0f}")
    metadata = f"lib/gamehall-{distribution.version}.dist-info/METADATA"
    command = shlex.join([game, "grade", *flags])
    if game_source:
        command += ' --game "$top/source/game.py"'
    texts = {
        "setup.sh": (_SCRIPTS / "setup.sh").read_text("utf-8"),
        "run_autograder": run.replace("@COMMAND@", command),
        "rubric.toml": rubric,
        "requirements.txt": "".join(f"{each.name}{each.specifier}\n" for each in needed),
        metadata: distribution.read_text("METADATA") or "",
    }
    if game_source:
        texts["game.py"] = game_source
    with (
        replacing(path) as unfinished,
        zipfile.ZipFile(unfinished, "w", zipfile.ZIP_DEFLATED) as archive,
    ):
        for name, text in texts.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (0o100755 if text.startswith("#!") else 0o100644) << 16
            entry.create_system = 3  # Unix, also when this runs on Windows, or the mode is ignored.
            archive.writestr(entry, text)
        for package in sorted({"gamehall", game}):
            folder = own_packages()[package]
            for file in sorted(folder.rglob("*")):
                if file.is_file() and "__pycache__" not in file.parts:
                    archive.write(file, f"lib/{file.relative_to(folder.parent).as_posix()}")


def time_warning(exercise: Exercise, rubric: Rubric, limit: float) -> str:
    """Empty if the rubric fits into `limit` seconds, even for a bot that uses its time."""
    checks = sum(exercise.parts[part].is_check for part in rubric.points)
    seconds = _TIME_TO_STOP + _CHECK_TIME * max(checks, 1)
    if exercise.game is not None:
        weakest, *others = exercise.game.facts.levels
        levels = sum(level in rubric.points for level in others)
        if levels or weakest in rubric.points:  # Whoever meets any level meets the weakest.
            seconds += (levels + 1) * _TURNS_PER_LEVEL * exercise.settings["move_time"]
    if seconds <= limit:
        return ""
    return (
        f"A program that uses its time needs about {seconds / 60:.0f} minutes, and Gradescope "
        f"stops it after {limit / 60:g}. Raise the timeout there (to 40 minutes at most) and give "
        "it as --gradescope-time, or lower --move-time, or take levels out of the rubric."
    )


class ResultsFile:
    """Gradescope's `results.json`. Each version of it can stand as the last."""

    def __init__(self, path: Path, exercise: Exercise, rubric: Rubric, entrant: Entrant) -> None:
        self._path = path
        self._exercise = exercise
        self._rubric = rubric
        self._entrant = entrant
        self._assessment = Assessment({})
        self._remarks = originality.remarks_on([entrant], exercise)
        self._write(_OUT_OF_TIME)

    async def grade(self, grader: Grader, show: Show) -> Assessment:
        def keep(known: Interim) -> None:
            if known.decided.keys() != self._assessment.scores.keys():
                self._assessment = Assessment(known.decided)
                self._write(_OUT_OF_TIME)

        (self._assessment,) = await grader.assess([self._entrant], self._rubric.points, show, keep)
        self._write("")
        return self._assessment

    def report_failure(self, error: Exception) -> None:
        first = next(leaves(error))
        reason = str(first) if isinstance(first, GamehallError) else "The autograder has failed."
        self._write(reason)

    def _write(self, obstacle: str) -> None:
        """`obstacle` says why the parts that are missing were not graded."""
        scores = self._assessment.scores
        done = {part: worth for part, worth in self._rubric.points.items() if part in scores}
        so_far = Rubric(done)
        given = grade(self._entrant, self._assessment, so_far, ())
        tests: list[dict[str, object]] = [
            {
                "name": self._exercise.parts[part].title,
                "score": given.points.get(part, 0),
                "max_score": worth,
                "output": results.score_text(scores[part]) if part in done else "Not graded.",
            }
            for part, worth in self._rubric.points.items()
        ]
        # Gradescope cannot leave a score open, so the text has to say when it is not final.
        obstacle = obstacle or self._assessment.withheld
        if obstacle:
            output = f"{_NOT_FINAL} {obstacle} Show this to your course's staff."
        else:
            output = results.first_fix(given, so_far, self._exercise)
        remarks = "\n".join([*self._remarks, *self._assessment.remarks])
        if remarks:
            tests.append({"name": "For staff", "output": remarks, "visibility": "hidden"})
        score = round(sum(given.points.values()), 2)
        write_text(self._path, json.dumps({"score": score, "output": output, "tests": tests}))
