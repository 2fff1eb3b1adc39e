"""The `lineage` command. Each command imports its work late, so that `--help` is instant."""

import gc
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from typing import Any

import click

from fivetran_lineage import __version__
from fivetran_lineage.cli.commands import COMMANDS, GROUPS, examples_of
from fivetran_lineage.cli.output import say
from fivetran_lineage.io.errors import LineageError


@contextmanager
def stoppable() -> Iterator[None]:
    """The first signal lets the command save what it has. A second ends it at once."""
    earlier: dict[signal.Signals, Any] = {}
    is_stopped = False

    def stop(*_: object) -> None:
        nonlocal is_stopped
        is_stopped = True
        for each in earlier:
            signal.signal(each, signal.SIG_DFL)
        raise KeyboardInterrupt

    with suppress(ValueError):  # Only the main thread gets signals.
        for each in (signal.SIGINT, signal.SIGTERM):
            if signal.getsignal(each) != signal.SIG_IGN:
                earlier[each] = signal.signal(each, stop)
    try:
        yield
    except BaseException:
        if is_stopped:  # Drivers turn an interrupt into errors of their own.
            raise LineageError("Stopped. Nothing is lost: run it again to finish.") from None
        raise
    finally:
        for each, handler in earlier.items():
            signal.signal(each, handler)


class _Commands(click.Group):
    """Only the command that is run is imported."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        # For a name that is misspelt, click needs them all to suggest the nearest.
        for name in [cmd_name] if cmd_name in COMMANDS else COMMANDS:
            command = getattr(import_module(f"{__package__}.{COMMANDS[name].module}"), name)
            _add_examples(command, name)
            self.add_command(command)
        return super().get_command(ctx, cmd_name)

    def invoke(self, ctx: click.Context) -> object:
        with stoppable():
            return super().invoke(ctx)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(len(entry.example) for entry in COMMANDS.values())
        for title, entries in GROUPS.items():
            with formatter.section(title):
                for entry in entries:
                    formatter.write(f"  lineage {entry.example:<{width}}  {entry.summary}\n")


def _add_examples(command: click.Command, *path: str) -> None:
    # \b keeps click from rewrapping the lines.
    command.epilog = "\n  ".join(["\b\nExamples:", *examples_of(*path)])
    if isinstance(command, click.Group):
        for name, subcommand in command.commands.items():
            _add_examples(subcommand, *path, name)


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, prog_name="lineage")
def lineage() -> None:
    """Trace each column from its source field, through Fivetran and dbt.
    Run `lineage COMMAND --help` for a command's options and more examples.
    """


def main() -> None:
    # A graph is millions of small objects that all stay alive, so looking for garbage is wasted.
    gc.set_threshold(500_000, 50, 1_000)
    try:
        lineage(prog_name="lineage")
    except LineageError as error:
        say(f"Error: {error}", err=True)
        sys.exit(error.exit_code)
    except BrokenPipeError:  # The reader, such as `head`, has seen enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    finally:
        gc.freeze()
