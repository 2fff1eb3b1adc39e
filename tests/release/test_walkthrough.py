"""The walk-through, followed from top to bottom in a project that has never had the package."""

import subprocess
from pathlib import Path

import duckdb
import pytest
from fivetran_lineage.pipeline.demo import copy_demo, load_fivetran_data

from tests.release.examples import blocks, check_pip, commands, shows, steps
from tests.support.cli import lineage
from tests.support.demo_on import dbt


def save(block):
    """A YAML block is a whole file, which its first line names."""
    heading, _, text = block.content.partition("\n")
    Path(heading.removeprefix("# ")).write_text(text)


def patch(block):
    heading, *lines = block.content.splitlines(keepends=True)
    file = Path(heading.removeprefix("--- ").strip())
    old, new = ("".join(line[1:] for line in lines if line[0] != other) for other in "+-")
    assert file.read_text().count(old) == 1
    file.write_text(file.read_text().replace(old, new))


def run(words, last_code):
    """The exit code, and what the command printed."""
    match words:
        case ["lineage", *arguments]:
            result = lineage(*arguments, code=None if "--fail-on" in words else 0)
            return result.code, result.out
        case ["dbt", *arguments]:
            return 0, dbt(Path.cwd(), *arguments)
        case ["echo", "$?"]:
            return 0, str(last_code)
        case ["pip", *_]:
            check_pip(words)  # The tests' own environment has the command.
        case _:
            subprocess.run(words, check=True)
    return 0, ""


@pytest.mark.slow
def test_it_leads_to_a_comment_and_a_guarded_pull_request(tmp_path, monkeypatch):
    project = copy_demo(tmp_path / "shop")
    load_fivetran_data(project)
    monkeypatch.chdir(project.directory)
    Path("vendor/fivetran_lineage").rename("vendor/dbt-fivetran-lineage")
    for name in ("packages.yml", "profiles.yml", "lineage.yml"):
        Path(name).unlink()

    code, outdated = 0, []
    for block in blocks("docs/walkthrough.md", "yaml", "diff", "sh", "console"):
        if block.info == "yaml":
            save(block)
        elif block.info == "diff":
            patch(block)
        else:
            for line, shown in steps(block):
                (words,) = commands(line)
                code, printed = run(words, code)
                if shown.strip() and not shows(shown, printed or ""):
                    outdated.append(f"$ {line}\n{printed}")
    assert not outdated, "\n".join(outdated)

    with duckdb.connect("demo.duckdb", read_only=True) as connection:
        found = connection.execute(
            "select column_name, comment from duckdb_columns() "
            "where table_name = 'monthly_revenue' and comment is not null"
        )
        comments = dict(found.fetchall())
        schemas = connection.execute("select schema_name from duckdb_schemas()").fetchall()
    assert comments.keys() == {"order_count", "net_revenue"}
    assert comments["net_revenue"] == "Sales in dollars, less refunds."
    assert not [name for (name,) in schemas if name.startswith("pull_request")]
