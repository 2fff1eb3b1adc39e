"""The command that serves lineage to an AI agent."""

import click

from fivetran_lineage.cli.options import Where, where_options
from fivetran_lineage.io.extras import needing_extra


@click.command()
@where_options
def mcp(where: Where) -> None:
    """Serve read-only lineage tools to an AI agent, by the Model Context Protocol on stdio."""
    from fivetran_lineage.analysis.questions.conversation import Conversation

    with needing_extra("mcp"):
        from fivetran_lineage.analysis.questions.mcp_server import mcp_server
    mcp_server(Conversation(where.project()).tools).run()
