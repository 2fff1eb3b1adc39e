"""The manual's commands and SQL, run on the demo as a reader would copy them.

In a `console` block, the lines after `$ command` are its output, and a line of `…` stands for any
lines. A `sh` block holds commands alone.
"""

import re
import shlex
import shutil
import subprocess
import tomllib

import duckdb
import pytest
import yaml
from markdown_it import MarkdownIt

from tests.support.cli import lineage, parsed
from tests.support.dbt_project import REPOSITORY
from tests.support.demo_on import dbt, demo_on_duckdb

#: The pages whose every block works on the demo.
PAGES = ["README.md", "docs/analyst.md", "docs/engineer.md"]
PROJECT = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())["project"]
#: Where the manual has the reader put this repository.
VENDORED = re.compile(r"^(\./)?(vendor/)?dbt-fivetran-lineage\b")


def blocks(page, *languages):
    tokens = MarkdownIt().parse((REPOSITORY / page).read_text())
    return [token for token in tokens if token.type == "fence" and token.info in languages]


def steps(block):
    """Each command line, with the output that is shown for it."""
    text = block.content.replace("\\\n", "")
    if block.info == "sh":
        return [(line, "") for line in text.splitlines()]
    before, *typed = re.split(r"^\$ ", text, flags=re.MULTILINE)
    assert not before, "A console block starts with `$ `."
    return [tuple(each.split("\n", 1)) for each in typed]


def commands(line):
    """The words of each command on a line, without comments and redirection."""
    words = shlex.join(shlex.split(line, comments=True))
    return [shlex.split(each.partition(" '>' ")[0]) for each in words.split("'&&'") if each.strip()]


def shows(shown, printed):
    lines = (line.rstrip() for line in shown.strip("\n").splitlines())
    pattern = "".join(r"(.*\n)*" if s.strip() == "…" else re.escape(s) + r" *\n" for s in lines)
    return re.fullmatch(pattern, printed.strip("\n") + "\n") is not None


def check_pip(words):
    """The project is on no index, so an install names a place, and only extras that exist."""
    assert words[1] == "install"
    for word in (word for word in words[2:] if not word.startswith("-")):
        place, _, extras = word.partition("]")[0].partition("[")
        assert set(filter(None, extras.split(","))) <= PROJECT["optional-dependencies"].keys()
        if place == PROJECT["name"]:
            assert " @ git+" in word
        else:
            assert (REPOSITORY / VENDORED.sub(".", place)).exists(), word


def check_without_running(words):
    if words[0] == "lineage":
        parsed(shlex.join(words))
    elif words[0] == "pip":
        check_pip(words)
    elif words[0] == "make":
        subprocess.run([*words, "--dry-run"], cwd=REPOSITORY, check=True, capture_output=True)
    else:
        assert words[0] in ("cd", "dbt", "export", "git", "python3", "source"), words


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


@pytest.mark.parametrize("page", PAGES)
def test_commands_work_in_their_order_and_print_what_is_shown(page, demo, tmp_path, monkeypatch):
    folder = shutil.copytree(demo, tmp_path / "demo", symlinks=True)
    monkeypatch.chdir(folder)
    # Only the demo's own run was the first, with every edge new.
    first_run = (demo / "printed.txt").read_text().partition("$ lineage run\n")[2].split("\n$ ")[0]
    for line, shown in (step for block in blocks(page, "sh", "console") for step in steps(block)):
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
    [("a\nb\nc", True), ("a\n…", True), ("…\nc", True), ("a\nb", False), ("a\n…\nb", False)],
)
def test_output_must_match_whole_but_for_an_ellipsis(shown, expected):
    assert shows(shown, "a\nb\nc\n") is expected
