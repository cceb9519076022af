"""A program made of subcommands. Only the one that is run gets imported, so it starts quickly."""

import importlib
import io
import os
import signal
import sys
from collections.abc import Mapping
from typing import Any

import click

from gamehall.errors import GamehallError, leaves


class MainCommand(click.Group):
    def __init__(self, name: str, summary: str, commands: Mapping[str, str]) -> None:
        """`commands` gives each one's summary. `NAME` is `command` in `{name}.cli.NAME`."""
        super().__init__(
            name, help=summary, context_settings={"help_option_names": ["-h", "--help"]}
        )
        self._summaries = commands
        click.version_option(package_name="gamehall", prog_name=name)(self)

    def main(self, *args: Any, **options: Any) -> Any:
        """On Windows, click would replace * and %NAME% in any argument, even in a password."""
        options["windows_expand_args"] = False
        return super().main(*args, **options)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self._summaries)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in self._summaries and cmd_name not in self.commands:
            from gamehall.cli.sources import add_sources

            command = importlib.import_module(f"{self.name}.cli.{cmd_name}").command
            members = command.commands.values() if isinstance(command, click.Group) else [command]
            for each in members:
                add_sources(each, variable_prefix=str(self.name).upper())
            self.add_command(command, cmd_name)
        return self.commands.get(cmd_name)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(self._summaries.items()))

    def invoke(self, ctx: click.Context) -> Any:
        _never_fail_on_characters()
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # The other cores are the bots'.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        try:
            return super().invoke(ctx)
        except click.BadParameter as error:
            _name_its_variable(error)
            raise
        except (GamehallError, KeyboardInterrupt, BaseExceptionGroup) as error:
            causes = list(leaves(error))
            expected = GamehallError | KeyboardInterrupt | BrokenPipeError | click.ClickException
            if not all(isinstance(cause, expected) for cause in causes):
                raise
            raise _as_click_error(causes) from None


def _name_its_variable(error: click.BadParameter) -> None:
    """click would blame a flag that the user never typed."""
    if error.ctx is not None and error.param is not None:
        source = error.ctx.get_parameter_source(str(error.param.name))
        if source is click.core.ParameterSource.ENVIRONMENT:
            error.param_hint = f"the variable {error.param.envvar}"


def _as_click_error(causes: list[BaseException]) -> BaseException:
    if texts := dict.fromkeys(str(each) for each in causes if isinstance(each, GamehallError)):
        return click.ClickException("\n".join(texts))
    return causes[0]  # click knows how to end on the others.


def _never_fail_on_characters() -> None:
    """A name in any script must not crash a command whose output has a narrow encoding."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            as_chosen = stream.isatty() or "PYTHONIOENCODING" in os.environ
            stream.reconfigure(encoding=None if as_chosen else "utf-8", errors="backslashreplace")
