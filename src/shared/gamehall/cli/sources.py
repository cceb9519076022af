"""Where an option's value comes from: a flag, else a variable, else the settings file."""

import difflib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from gamehall.documents import MAX_FILE_SIZE, parse_toml, read_text
from gamehall.errors import os_reason
from gamehall.tables import MAX_SIZE
from gamehall.text import printable

T = TypeVar("T")


def add_sources(command: click.Command, *, variable_prefix: str) -> None:
    """Give every option of `command` its variable, and add `--config`."""
    command.params.append(
        click.Option(
            ["--config"],
            metavar="FILE",
            is_eager=True,
            expose_value=False,
            callback=_load_file,
            help=f"TOML file of settings. Flags and {variable_prefix}_* variables override it.",
        )
    )
    for key, option in _options(command).items():
        option.envvar = f"{variable_prefix}_{key.replace('-', '_').upper()}"


def _options(command: click.Command) -> dict[str, click.Option]:
    """The options by their long flag, which is also their key in a file."""
    return {
        max(param.opts, key=len).lstrip("-"): param
        for param in command.params
        if isinstance(param, click.Option)
    }


def _load_file(ctx: click.Context, _param: click.Parameter, path: str | None) -> None:
    if path is None:
        return
    try:
        ctx.default_map = _defaults(ctx, _read_toml(Path(path)))
    except ValueError as error:
        raise click.UsageError(printable(f"Settings file {path}: {error}"), ctx) from None


def _read_toml(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            return parse_toml(read_text(file.read(MAX_FILE_SIZE + 1)))
    except OSError as error:
        raise ValueError(f"{os_reason(error)}.") from None


def _defaults(ctx: click.Context, document: dict[str, Any]) -> dict[str, Any]:
    options = _options(ctx.command)
    del options["config"]
    defaults: dict[str, Any] = {}
    for written, value in document.items():
        key = written.replace("_", "-")
        if isinstance(value, dict):
            raise ValueError(f"[{written}] is a table. Write the settings without a heading.")
        if key not in options:
            _require_known_elsewhere(ctx, written, key)
        elif (name := str(options[key].name)) in defaults:
            raise ValueError(f"'{written}' is set twice.")
        else:
            defaults[name] = _checked(ctx, options[key], written, value)
    return defaults


def _require_known_elsewhere(ctx: click.Context, written: str, key: str) -> None:
    """One file may serve several commands, but a key that none of them has is a slip."""
    program = ctx.find_root().command
    assert isinstance(program, click.Group)
    commands = filter(None, (program.get_command(ctx, name) for name in program.list_commands(ctx)))
    known = {each for command in commands for each in _options(command)} - {"config"}
    if key not in known:
        close = difflib.get_close_matches(key.lower(), sorted(known), n=1)
        cure = f"Did you mean '{close[0]}'?" if close else "The keys are the flags in --help."
        raise ValueError(f"there is no setting '{written}'. {cure}")


def _checked(ctx: click.Context, option: click.Option, written: str, value: object) -> object:
    values = value if isinstance(value, list) and option.multiple else [value]
    if not all(isinstance(each, str | int | float) for each in values):
        raise ValueError(f"'{written}' takes a number, a string, true or false.")
    # As text, the values get the very checks that flags get: 2.5 is not rounded to a count.
    texts = [str(each) for each in values]
    try:
        converted = [option.type(text, None, ctx) for text in texts]
    except click.BadParameter as error:
        raise ValueError(f"'{written}': {error.message}") from None
    if option.multiple:
        return texts
    return converted[0] if option.is_flag else texts[0]


def read_file(what: str, path: str, parse: Callable[[bytes], T]) -> T:
    """A file that the command line names. `parse` raises ValueError."""
    try:
        with Path(path).open("rb") as file:
            return parse(file.read(MAX_SIZE + 1))
    except (OSError, ValueError) as error:
        reason = f"{os_reason(error)}." if isinstance(error, OSError) else error
        raise click.UsageError(printable(f"{what} {path}: {reason}")) from None
