"""The command that answers questions."""

import sys

import click

from fivetran_lineage.cli.options import Where, project_options
from fivetran_lineage.cli.output import print_json, say, warn


@click.command()
@click.argument("words", metavar="[QUESTION]", nargs=-1)
@click.option(
    "--continue", "-c", "continues", is_flag=True, help="Ask a follow-up to the last question."
)
@project_options
def ask(where: Where, as_json: bool, words: tuple[str, ...], continues: bool) -> None:
    """Answer a question about the lineage, asked in plain English.

    With no QUESTION, it reads one question from each line of standard input.
    """
    from fivetran_lineage.analysis.questions.conversation import Conversation

    conversation = Conversation(where.project(), continues)
    if not words and sys.stdin.isatty():
        say("Ask a question on each line. Ctrl-D ends.", err=True)
    for question in [" ".join(words)] if words else filter(None, map(str.strip, sys.stdin)):
        answer, _, warning = conversation.ask(question)
        if warning:
            warn(warning)
        if as_json:
            print_json(
                {"answer": answer.text, "citations": answer.citations, "author": answer.author}
            )
        else:
            say(answer.text + "\n" * (not words))
