"""The command that serves lineage to an editor."""

import os
import sys

import click

from fivetran_lineage.cli.options import Where, where_options
from fivetran_lineage.io.extras import needing_extra
from fivetran_lineage.io.streams import take_standard_output


@click.command()
@where_options
@click.option(
    "--stdio",
    is_flag=True,
    expose_value=False,
    help="This has no effect, and is accepted because some editors pass it.",
)
def lsp(where: Where) -> None:
    """Serve lineage to an editor, by the Language Server Protocol on stdio."""
    with needing_extra("lsp"):
        from fivetran_lineage.editor.server import Server
    if where.project_dir:
        where.project()
    code = Server(*where).serve(sys.stdin.buffer, take_standard_output())
    os._exit(code)  # A thread may still wait for standard input.
