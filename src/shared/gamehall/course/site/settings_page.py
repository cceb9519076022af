"""Changing `course.toml` on a page. The file stays the one place that has the settings."""

import hashlib
import shutil
from pathlib import Path

import trio
from starlette.responses import Response

from gamehall.course import settings
from gamehall.course.queries import versions
from gamehall.course.refusal import Refusal
from gamehall.course.reloading import Reloader, require_harmless
from gamehall.course.site.requests import SiteRequest, go_to
from gamehall.outputs import replacing


async def page(request: SiteRequest) -> Response:
    text = await _on_disk(request)
    return _page(request, text, _digest(text))


def _page(request: SiteRequest, text: str, seen: str, refusal: Refusal | None = None) -> Response:
    return request.page(
        "settings.html",
        status=refusal.status if refusal else 200,
        text=text,
        seen=seen,
        problem=str(refusal or ""),
        outdated={
            name: request.store.read(versions.count_outdated, name) for name in request.assignments
        },
    )


async def save(request: SiteRequest) -> Response:
    form = await request.form()
    text, seen = form.get("text", "") + "\n", form.get("seen", "")
    reloader = _reloader(request)
    try:
        require_harmless(request.course.text, text)
        await reloader.checked(text)
    except ValueError as error:
        return _page(request, text, seen, Refusal(400, f"Not saved: {error}"))
    async with request.site.saving_settings:
        on_disk = await _on_disk(request)
        if text != on_disk and seen != _digest(on_disk):
            clash = (
                "Not saved: somebody has changed the file since this page was shown. Look at the "
                "settings in another tab. Saving again replaces them with yours."
            )
            return _page(request, text, _digest(on_disk), Refusal(409, clash))
        await trio.to_thread.run_sync(_write, request.course.folder / settings.FILE, text)
    await reloader.reload()
    return go_to("/settings?saved")


def _write(path: Path, text: str) -> None:
    with replacing(path.resolve()) as unfinished:
        unfinished.write_bytes(text.encode())
        if path.exists():
            shutil.copymode(path, unfinished)


async def _on_disk(request: SiteRequest) -> str:
    """If that cannot be read, the settings in force stand in for it."""
    try:
        return await _reloader(request).text_on_disk()
    except ValueError:
        return request.course.text


def _reloader(request: SiteRequest) -> Reloader:
    assert request.site.reloader is not None
    return request.site.reloader


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]
