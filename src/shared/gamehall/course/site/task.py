"""What an assignment's page teaches: the text, the settings in force, the kits and the handout."""

import functools
import itertools
import mimetypes
import threading
from pathlib import Path, PurePosixPath
from typing import NamedTuple
from urllib.parse import quote

import trio
from markupsafe import Markup
from starlette.responses import FileResponse, Response

from gamehall.course.refusal import Refusal
from gamehall.course.rules import Setting, settings_in_force
from gamehall.course.settings import Assignment, Course
from gamehall.course.site.archives import zip_attachment
from gamehall.course.site.markdown import Link, Places, Rendered, render, to_html
from gamehall.course.site.requests import PLAIN_PAGE, SiteRequest
from gamehall.documents import MAX_FILE_SIZE, read_text
from gamehall.errors import os_reason
from gamehall.launch.tool_versions import version_of
from gamehall.submissions.files import File, made_file, walk

_MOST_FILES = 10_000  # Of a handout.
_FILES_LISTED = 30  # The zip file has the rest too.
_KIT_NAMES = {"cpp": "C++", "js": "JavaScript"}
_asking_toolchains = threading.Lock()  # A whole class may open the page before they have answered.


class Task(NamedTuple):
    html: Markup
    problem: str  # Why the text or the handout cannot be read.
    dead_links: list[str]  # As the text has them. Staff are told of these.
    settings: list[Setting]
    toolchains: dict[str, str]  # The version for each language.
    kits: dict[str, str]  # The name of each language.
    handout: list[File]
    more_files: int


def task_of(course: Course, assignment: Assignment) -> Task:
    """This reads files, so call it in a thread. A change of them shows at once."""
    materials = assignment.plugin.materials(assignment.exercise)
    html, files, problem = Markup(), [], ""
    links: list[Link] = []
    try:
        files = _handout(course, assignment)
    except OSError as error:
        problem = f"The handout cannot be read: {os_reason(error)}."
    try:
        if assignment.text is None:
            html = to_html(materials.text)
        else:
            html, links = _own_text(course, assignment)
    except OSError as error:
        problem = f"The text {assignment.text} cannot be read: {os_reason(error)}."
    except ValueError as error:
        problem = f"The text {assignment.text} cannot be read: {error}"
    with _asking_toolchains:
        found = {language: version_of(language) for language in materials.languages}
    return Task(
        html=html,
        problem=problem,
        dead_links=_dead_links(assignment, links, files),
        settings=settings_in_force(assignment),
        toolchains={language: version for language, version in found.items() if version},
        kits={name: _KIT_NAMES.get(name, name.capitalize()) for name in materials.kits},
        handout=files[:_FILES_LISTED],
        more_files=len(files[_FILES_LISTED:]),
    )


def _own_text(course: Course, assignment: Assignment) -> Rendered:
    assert assignment.text is not None
    with (course.folder / assignment.text).open("rb") as file:
        text = _decoded(file.read(MAX_FILE_SIZE + 1))
    places = Places(
        folder=assignment.text.parent.as_posix(),
        handout=assignment.handout.as_posix() if assignment.handout else "",
        address=_handout_address(assignment),
    )
    return render(text, places)


def _handout_address(assignment: Assignment) -> str:
    return f"/assignments/{assignment.name}/handout"


def _dead_links(assignment: Assignment, links: list[Link], handout: list[File]) -> list[str]:
    within = _handout_address(assignment) + "/"
    served = {within + quote(str(file.path), errors="replace") for file in handout}
    dead = {
        written
        for written, target in links
        if not target or (target.startswith(within) and target not in served)
    }
    return sorted(dead)


_decoded = functools.lru_cache(maxsize=32)(read_text)  # Finding the encoding is slow.


def _handout(course: Course, assignment: Assignment) -> list[File]:
    """Hidden files are left out, and so are links, which could lead to any file of the server."""
    if assignment.handout is None:
        return []
    found = itertools.islice(walk(course.folder / assignment.handout, PurePosixPath()), _MOST_FILES)
    files = [
        file
        for file in found
        if file.link is None and not any(part.startswith(".") for part in file.path.parts)
    ]
    return sorted(files, key=lambda file: (len(file.path.parts), file.path))


async def kit(request: SiteRequest) -> Response:
    assignment, language = request.assignment, request.http.path_params["language"]
    materials = await trio.to_thread.run_sync(assignment.plugin.materials, assignment.exercise)
    if language not in materials.kits:
        raise Refusal(404, "There is no kit for that language.")
    files = [made_file(name, content) for name, content in materials.kits[language].items()]
    return await zip_attachment(request, f"{assignment.name}-{language}.zip", files)


async def whole_handout(request: SiteRequest) -> Response:
    files = await _files_to_download(request)
    return await zip_attachment(request, f"{request.assignment.name}-handout.zip", files)


async def handout_file(request: SiteRequest) -> Response:
    wanted = request.http.path_params["path"]
    if not any(str(file.path) == wanted for file in await _files_to_download(request)):
        raise Refusal(404, "The handout has no such file.")
    # Only a picture keeps its type, so that the text can show it. Nothing else is run or shown.
    kind = mimetypes.guess_type(wanted)[0] or ""
    return FileResponse(
        Path(request.course.folder, request.assignment.handout or "", wanted),
        media_type=kind if kind.startswith("image/") else "application/octet-stream",
        filename=PurePosixPath(wanted).name,
        headers=PLAIN_PAGE,
    )


async def _files_to_download(request: SiteRequest) -> list[File]:
    try:
        files = await trio.to_thread.run_sync(_handout, request.course, request.assignment)
    except OSError as error:
        raise Refusal(503, f"The handout cannot be read: {os_reason(error)}. Tell staff.") from None
    if not files:
        raise Refusal(404, "This assignment has no handout.")
    return files
