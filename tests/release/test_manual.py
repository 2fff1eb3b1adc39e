"""The manual's commands and SQL, run on the demo as a reader would copy them."""

import shutil

import duckdb
import pytest
import yaml

from tests.release.examples import blocks, check_without_running, commands, shows, steps
from tests.support.cli import lineage
from tests.support.demo_on import dbt, demo_on_duckdb

#: The pages whose every block works on the demo.
PAGES = ["README.md", "docs/analyst.md", "docs/engineer.md"]
#: The pages whose `console` blocks do. Their other commands have names that the reader fills in.
TASK_PAGES = [
    "docs/steward.md",
    *(
        f"docs/reference/{name}.md"
        for name in (
            *("catalogs", "dbt", "diagnose", "fivetran", "impact", "ingest"),
            *("personal-data", "policies", "portal", "reports"),
        )
    ),
]


def run(words, folder):
    """Returns what the command printed, or None if a test cannot run it."""
    if words[:2] in (["dbt", "deps"], ["dbt", "build"], ["lineage", "demo"]):
        return check_without_running(words)  # They made the folder.
    if words[0] == "dbt":
        return dbt(folder, *words[1:])
    if words[0] == "lineage" and words[1] not in ("serve", "mcp", "lsp"):
        # The demo breaks one of its policies on purpose.
        has_findings = words[1] == "check" or "--fail-on" in words
        return lineage(*words[1:], code=int(has_findings)).out
    return check_without_running(words)


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    return demo_on_duckdb(tmp_path_factory)


@pytest.mark.parametrize("page", PAGES + TASK_PAGES)
def test_commands_work_in_their_order_and_print_what_is_shown(page, demo, tmp_path, monkeypatch):
    folder = shutil.copytree(demo, tmp_path / "demo", symlinks=True)
    monkeypatch.chdir(folder)
    # Only the demo's own run was the first, with every edge new.
    first_run = (demo / "printed.txt").read_text().partition("$ lineage run\n")[2].split("\n$ ")[0]
    examples = blocks(page, "sh", "console") if page in PAGES else blocks(page, "console")
    assert examples
    for line, shown in (step for block in examples for step in steps(block)):
        printed = "".join(run(words, folder) or "" for words in commands(line))
        if shown.strip() and not (line == "lineage run" and shows(shown, first_run)):
            assert shows(shown, printed), (
                f"$ {line}\n{first_run if line == 'lineage run' else printed}"
            )


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "sql")])
def test_each_query_finds_rows(page, demo):
    with duckdb.connect(demo / "demo.duckdb", read_only=True) as connection:
        for block in blocks(page, "sql"):
            assert connection.execute(block.content).fetchall(), block.content


@pytest.mark.parametrize(
    "page", [*TASK_PAGES, "docs/reference/projects.md", "docs/reference/targets.md"]
)
def test_commands_to_fill_in_are_accepted(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "state").mkdir()
    for line, _ in (step for block in blocks(page, "sh") for step in steps(block)):
        for words in commands(line):
            check_without_running(words)


def test_the_lines_for_ci_are_accepted():
    snippets = (yaml.safe_load(block.content) for block in blocks("docs/engineer.md", "yaml"))
    lines = [step for snippet in snippets if isinstance(snippet, list) for step in snippet]
    assert lines
    for step in lines:
        for words in commands(step.get("run", "")):
            check_without_running(words)


def test_the_blocks_are_found():
    lines = [line for block in blocks("README.md", "sh", "console") for line, _ in steps(block)]
    assert {"lineage", "make", "pip"} <= {words[0] for line in lines for words in commands(line)}
    assert any(blocks(page, "sql") for page in PAGES)


@pytest.mark.parametrize(
    "shown, expected",
    [
        *((shown, True) for shown in ("a\nb b\nc", "a\n…", "…\nc", "a\nb…\nc")),
        *((shown, False) for shown in ("a\nb b", "a\n…\nb b", "a…\nc")),
    ],
)
def test_output_must_match_whole_but_for_an_ellipsis(shown, expected):
    assert shows(shown, "a\nb b\nc\n") is expected
