"""The command that explains a SQL file."""

import sys
from pathlib import Path

import click

from fivetran_lineage.analysis.prose import has_llm, summary
from fivetran_lineage.cli.options import FILE, Where, project_options
from fivetran_lineage.cli.output import print_json, say, warn
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.sql.dialects import DIALECTS


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, allow_dash=True, path_type=Path))
@click.option(
    "--dialect",
    type=click.Choice(DIALECTS, case_sensitive=False),
    default="snowflake",
    metavar="NAME",
    help=f"The SQL's dialect, which is one of {', '.join(DIALECTS)}. The default is snowflake.",
)
@click.option(
    "--schema",
    type=FILE,
    help="The columns of the tables that the SQL reads, as a JSON file of the form "
    '{"db.schema.table": {"column": "TYPE"}}.',
)
@click.option(
    "--retype",
    metavar="COLUMN=TYPE",
    multiple=True,
    help="Check whether the SQL still works if a column that it reads has this type.",
)
@project_options
def explain(
    where: Where, as_json: bool, file: Path, dialect: str, schema: Path | None, retype: tuple[str]
) -> None:
    """Trace a SQL file, say what it does, and list its risks. It needs no project.

    With - as FILE, it reads standard input.
    """
    from fivetran_lineage.analysis.explain.statements import explain, facts_for_prose
    from fivetran_lineage.cli.explain_output import explanation_json, explanation_lines
    from fivetran_lineage.io.files import read_text, text_of
    from fivetran_lineage.sql.secrets.scrubber import scrubbed

    sql = text_of(sys.stdin.buffer.read(), "The input") if str(file) == "-" else read_text(file)
    found = explain(scrubbed(sql, dialect), dialect, schema, retype)
    if not found:
        raise InputError(f"{file} holds no statement that reads or writes data.")
    prose = _prose(where, file.name, facts_for_prose(found)) if has_llm() else None
    if as_json:
        print_json({"statements": list(map(explanation_json, found)), "summary": prose})
    else:
        blocks = ["\n".join(explanation_lines(each)) for each in found]
        say("\n\n".join([*blocks, prose] if prose else blocks))


def _prose(where: Where, name: str, facts: dict[str, object]) -> str | None:
    try:
        with where.open() as workspace:
            return summary(workspace, "What a SQL file does", name, facts, warn)
    except InputError as error:
        warn(
            "The LLM was not asked, because each prompt must be logged in a dbt project's store. "
            f"{error}"
        )
        return None
