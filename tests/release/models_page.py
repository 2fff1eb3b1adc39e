"""Writes docs/reference/models.md from the models' YAML: python -m tests.release.models_page"""

import yaml

from tests.support.dbt_project import REPOSITORY

PAGE = REPOSITORY / "docs/reference/models.md"
_OPENING = """\
# Models

<!-- Made from the models' YAML by `python -m tests.release.models_page`. -->

The public models build in `<target schema>_lineage`. There are [queries](../analyst.md) to copy.
[Concepts](../concepts.md) explains words such as edge, gap, draft and mart.

| Model | Filled by |
|---|---|
"""


def public_models():
    """Each with what fills it. Those in models/store are views of what the command writes."""
    found = [
        (model, "`lineage`" if path.parent.name == "store" else "`dbt build`")
        for path in (REPOSITORY / "models").rglob("*.yml")
        for model in yaml.safe_load(path.read_text()).get("models", ())
        if model["name"].startswith("lineage__")
    ]
    return sorted(found, key=lambda each: (each[1], each[0]["name"]))


def page():
    models = public_models()
    index = "".join(f"| [`{m['name']}`](#{m['name']}) | {filler} |\n" for m, filler in models)
    return _OPENING + index + "".join(_section(model) for model, _ in models)


def _section(model):
    rows = "".join(f"| `{c['name']}` | {_line(c['description'])} |\n" for c in model["columns"])
    heading = f"\n## {model['name']}\n\n{_line(model['description'])}\n\n"
    return f"{heading}| Column | Meaning |\n|---|---|\n{rows}"


def _line(text):
    return " ".join(text.split()).replace("|", "\\|")


if __name__ == "__main__":
    PAGE.write_text(page())
