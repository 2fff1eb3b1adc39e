"""Reads the examples on a page of the manual.

In a `console` block, the lines after `$ command` are its output. A line of `…` stands for any
lines, and a `…` within a line for any text. A `sh` block holds commands alone.
"""

import re
import shlex
import subprocess
import tomllib

from markdown_it import MarkdownIt

from tests.support.cli import parsed
from tests.support.dbt_project import REPOSITORY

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
    pattern = "".join(
        r"(.*\n)*" if line.strip() == "…" else re.escape(line).replace("…", ".*") + r" *\n"
        for line in lines
    )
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
