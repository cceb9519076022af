"""Options that several commands share."""

import os
import sys
from contextlib import AbstractAsyncContextManager
from typing import TYPE_CHECKING, Annotated

import click
from msgspec import Meta, Struct

from gamehall.settings import about
from poker.settings import PORT

if TYPE_CHECKING:
    from poker.client.api import Client

PASSWORD_VARIABLE = "POKER_PASSWORD"


class ClientSettings(Struct, frozen=True, kw_only=True):
    host: Annotated[str, about("The server's address.")] = "localhost"
    port: Annotated[int, Meta(ge=1, le=65535), about("The server's port.")] = PORT
    name: Annotated[
        str | None,
        about(f"Play as this account. Asks for the password, unless {PASSWORD_VARIABLE} is set."),
    ] = None
    nickname: Annotated[str | None, about("What to be called as a guest.")] = None
    plain: Annotated[bool, about("Send only the four original commands.")] = False


def connection(settings: ClientSettings) -> "AbstractAsyncContextManager[Client]":
    """Check `settings` and get the password now. Entering the result connects."""
    from poker.client.api import connect
    from poker.rules.refusal import Refused
    from poker.wire.names import check_account_name, check_nickname

    if settings.plain and (settings.name or settings.nickname):
        raise click.UsageError("--name and --nickname need extensions, which --plain never sends.")
    try:
        if settings.name is not None:
            check_account_name(settings.name)
        if settings.nickname:
            check_nickname(settings.nickname)
    except Refused as refusal:
        raise click.UsageError(f"Choose another name: {refusal}.") from None
    return connect(
        settings.host,
        settings.port,
        nickname=settings.nickname or "",
        name=settings.name,
        password=_password(settings.name) if settings.name else "",
        plain=settings.plain,
    )


def _password(name: str) -> str:
    from poker.wire.protocol import is_word

    if password := os.environ.get(PASSWORD_VARIABLE):
        return password
    if sys.stdin.isatty():
        return str(click.prompt(f"Password for {name} (a new name is registered)", hide_input=True))
    # Unbuffered, because the commands that follow in the pipe are read from the descriptor.
    with open(sys.stdin.fileno(), "rb", buffering=0, closefd=False) as pipe:
        if is_word(password := pipe.readline(4096).decode("utf-8-sig", errors="replace").strip()):
            return password
    raise click.UsageError(
        "--name needs a password, and the pipe's first line is not one word. "
        f"Put the password there, or set {PASSWORD_VARIABLE}."
    )
