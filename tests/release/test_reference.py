"""The manual names all that is promised, and its links lead somewhere."""

import re
from urllib.parse import unquote

import pytest
import yaml
from fivetran_lineage.settings.file import Settings
from markdown_it import MarkdownIt

from tests.release import models_page
from tests.support.dbt_project import REPOSITORY

REFERENCE = REPOSITORY / "docs/reference"
PAGES = [REPOSITORY / "README.md", *sorted((REPOSITORY / "docs").rglob("*.md"))]


def promised(kind):
    lines = (REPOSITORY / "tests/compatibility/surface.txt").read_text().splitlines()
    found = [line.removeprefix(kind).split() for line in lines if line.startswith(f"{kind} ")]
    assert found
    return found


def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text())


def links(page):
    inline = (child for token in tokens(page) for child in token.children or ())
    targets = (child.attrs.get("href") or child.attrs.get("src") for child in inline)
    for target in filter(None, targets):
        if "://" not in target:
            path, _, anchor = unquote(target).partition("#")
            yield (page.parent / path).resolve() if path else page, anchor


def anchors(page):
    """As GitHub makes them from headings."""
    found = tokens(page)
    titles = (found[n + 1].content for n, token in enumerate(found) if token.type == "heading_open")
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(REPOSITORY).as_posix())
def test_links_lead_somewhere(page):
    broken = [
        (path, anchor)
        for path, anchor in links(page)
        if not path.exists() or (anchor and anchor not in anchors(path))
    ]
    assert broken == []


def test_each_page_is_in_an_index():
    listed = {path for index in (PAGES[0], REFERENCE / "README.md") for path, _ in links(index)}
    assert set(PAGES[1:]) <= listed


def test_the_page_of_models_is_current():
    assert models_page.PAGE.read_text() == models_page.page(), models_page.__doc__


def test_it_has_each_column_that_the_warehouse_has():
    models = (model for model, _ in models_page.public_models())
    documented = {(model["name"], each["name"]) for model in models for each in model["columns"]}
    assert documented == {(words[0], words[1]) for words in promised("model")}


@pytest.mark.parametrize(
    "kind, page, spelling",
    [
        ("variable", "integrations.md", "`{}`"),
        ("var", "settings.md", "`{}`"),
        ("command lineage", "commands.md", "`lineage {}"),
    ],
)
def test_each_name_is_listed(kind, page, spelling):
    text = (REFERENCE / page).read_text()
    names = {words[0] for words in promised(kind) if not words[0].startswith("-")}
    assert {name for name in names if spelling.format(name) not in text} == set()


def test_each_setting_is_in_the_reference():
    text = "".join(page.read_text() for page in REFERENCE.glob("*.md"))
    keys = {words[0].rpartition(".")[2].removesuffix("[]") for words in promised("setting")}
    assert {key for key in keys if not re.search(rf"`{key}`|\b{key}:", text)} == set()


def test_the_defaults_that_are_shown_are_the_defaults():
    (block,) = (token for token in tokens(REFERENCE / "settings.md") if token.type == "fence")
    assert Settings.model_validate(yaml.safe_load(block.content)) == Settings()


def test_each_example_of_settings_is_accepted():
    blocks = (token for page in PAGES for token in tokens(page) if token.info == "yaml")
    examples = [yaml.safe_load(block.content) for block in blocks]
    ours = [e for e in examples if isinstance(e, dict) and e.keys() & Settings.model_fields.keys()]
    assert len(ours) > 5
    for example in ours:
        Settings.model_validate(example)
