"""Runs `lineage` within the test's process, through its real entry point."""

import gc
import io
import json
import shlex
import sys
from contextlib import redirect_stderr, redirect_stdout
from typing import NamedTuple
from unittest.mock import patch

import click
from fivetran_lineage.cli.main import lineage as root
from fivetran_lineage.cli.main import main


class Result(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


def lineage(*arguments, code=0):
    """Checks the exit code, unless `code` is None. An unhandled exception fails the test."""
    out, err = io.StringIO(), io.StringIO()
    thresholds, exited = gc.get_threshold(), 0
    argv = ["lineage", *map(str, arguments)]
    with patch.object(sys, "argv", argv), redirect_stdout(out), redirect_stderr(err):
        try:
            main()
        except SystemExit as exit:
            exited = exit.code or 0
        finally:
            gc.unfreeze()
            gc.set_threshold(*thresholds)
    result = Result(exited, out.getvalue(), err.getvalue())
    assert code in (None, result.code), result.out + result.err
    return result


def command_tree(group=root, path=()):
    """Every command and subcommand, by its path, such as ("review", "list")."""
    context, tree = click.Context(group), {}
    for name in group.list_commands(context):
        command = tree[*path, name] = group.get_command(context, name)
        if isinstance(command, click.Group):
            tree |= command_tree(command, (*path, name))
    return tree


def parsed(example):
    """The path of the command that would run. Click raises if it would refuse the arguments."""
    command, words, path = root, shlex.split(example)[1:], ()
    while isinstance(command, click.Group):
        path += (words.pop(0),)
        command = command_tree()[path]
    command.make_context(example, words)
    return path
