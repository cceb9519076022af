"""Flags made from the fields of a settings class, so that each setting is declared once."""

import functools
import math
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

import click
import msgspec
from msgspec import inspect

Handler = Callable[..., Any]

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


class SecondsRange(click.FloatRange):
    """`FloatRange` alone lets `nan` through."""

    name = "seconds"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        seconds = super().convert(value, param, ctx)
        if not math.isfinite(seconds):
            self.fail(f"{value} is not a number of seconds.", param, ctx)
        return seconds


class LevelOrPath(click.Choice[Any]):
    """Whatever is none of the levels becomes a `Path`."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if value in self.choices:
            return value
        if not Path(value).exists():
            self.fail(
                f"it is no folder or file, and none of {', '.join(self.choices)}.", param, ctx
            )
        return Path(value)


class GroupedCommand(click.Command):
    """Its help begins with the `common` flags. Those of a settings class go under its heading."""

    def __init__(self, *args: Any, common: str, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._common = common.split()

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        options = {each.opts[0]: each for each in self.get_params(ctx)}
        groups = {"Common options": [options.pop(flag) for flag in self._common]}
        for option in sorted(options.values(), key=lambda each: not isinstance(each, _Option)):
            groups.setdefault(getattr(option, "heading", "Other options"), []).append(option)
        for heading, members in groups.items():
            with formatter.section(heading):
                formatter.write_dl([row for each in members if (row := each.get_help_record(ctx))])


class _Option(click.Option):
    def __init__(self, *args: Any, heading: str, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.heading = heading

    def get_help_extra(self, ctx: click.Context) -> click.types.OptionHelpExtra:
        extra = super().get_help_extra(ctx)
        extra.pop("range", None)  # Most bounds are far away, and a mistake gets told them.
        return extra


def settings_options(
    argument: str, kind: type[msgspec.Struct], *, without: Collection[str] = (), **defaults: object
) -> Callable[[Handler], Handler]:
    """Add a flag for each field of `kind`, and pass the command one `kind` as `argument`."""
    info = inspect.type_info(kind)
    assert isinstance(info, inspect.StructType)
    fields = [field for field in info.fields if field.name not in without]

    def decorate(handler: Handler) -> Handler:
        @functools.wraps(handler)
        def gather(*args: Any, **values: Any) -> Any:
            settings = kind(**{field.name: values.pop(field.name) for field in fields})
            return handler(*args, **values, **{argument: settings})

        for field in reversed(fields):
            _option(field, defaults.get(field.name, field.default), getattr(kind, "heading", ""))(
                gather
            )
        return gather

    return decorate


def only(
    argument: str, kind: type[msgspec.Struct], fields: Collection[str], **defaults: object
) -> Callable[[Handler], Handler]:
    """Like `settings_options`, with a flag for each of `fields` alone."""
    others = set(kind.__struct_fields__) - set(fields)
    return settings_options(argument, kind, without=others, **defaults)


def _option(field: inspect.Field, default: object, heading: str) -> Callable[[Handler], Handler]:
    assert isinstance(field.type, inspect.Metadata), f"{field.name} needs about(...)"
    kind = field.type.type
    if isinstance(kind, inspect.UnionType):
        kind = next(each for each in kind.types if not isinstance(each, inspect.NoneType))
    common: dict[str, Any] = {
        "cls": _Option,
        "heading": heading,
        "default": default,
        "help": (field.type.extra_json_schema or {})["description"],
    }
    flag = "--" + field.name.replace("_", "-")
    if isinstance(kind, inspect.BoolType):
        if default is True:
            flag += f"/--no-{flag[2:]}"
        return click.option(flag, is_flag=True, **common)
    if isinstance(kind, inspect.VarTupleType):
        return click.option(flag, multiple=True, **_value(kind.item_type), **common)
    return click.option(flag, show_default=True, **_value(kind), **common)


def _value(kind: inspect.Type) -> dict[str, Any]:
    match kind:
        case inspect.IntType():
            whole = click.IntRange(kind.ge, kind.le)
            whole.name = "whole number"
            return {"type": whole, "metavar": "N"}
        case inspect.FloatType():
            lowest = kind.ge if kind.gt is None else kind.gt
            seconds = SecondsRange(lowest, kind.le, min_open=kind.gt is not None)
            seconds.name = "number of seconds"
            return {"type": seconds, "metavar": "SECONDS"}
        case inspect.LiteralType():
            return {"type": click.Choice(kind.values)}
        case _:
            return {"type": click.STRING}
