"""A report as Markdown, HTML, JSON or CSV."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from pathlib import Path

from jinja2 import Environment, StrictUndefined

from fivetran_lineage.analysis.reports.diagrams import draw
from fivetran_lineage.analysis.reports.document import Cell, Report, Section
from fivetran_lineage.io import markdown as md
from fivetran_lineage.io.files import read_text
from fivetran_lineage.io.sheets import csv_text


def _shown(cell: Cell) -> str:
    if isinstance(cell, int | float):
        return f"{cell:,.2f}" if isinstance(cell, float) else f"{cell:,}"
    return cell or ""


def as_markdown(report: Report) -> str:
    about = "\n".join(f"- **{name}:** {md.text(value)}" for name, value in report.about)
    parts = (part for section in report.all_sections for part in _markdown_parts(section))
    return "\n\n".join([f"# {md.text(report.title)}", about, *filter(None, parts)])


def _markdown_parts(section: Section) -> Iterator[str]:
    yield from (f"## {md.text(section.title)}", md.text(section.text))
    if diagram := section.diagram:
        yield md.flowchart(diagram.labels, diagram.arrows, dict.fromkeys(diagram.marked, "#fde68a"))
    if section.headings:
        rows = [list(map(_shown, row)) for row in section.rows]
        yield md.table(section.headings, rows) if rows else "None."
    if section.code:
        yield md.code(section.code, section.language)


def as_html(report: Report) -> str:
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    template = environment.from_string(read_text(Path(__file__).with_name("report.html")))
    return template.render(report=report, draw=draw, shown=_shown)


def as_json(report: Report) -> str:
    document = asdict(report) | {
        "status": "approved" if report.approved_at else "draft",
        "fingerprint": report.fingerprint,
        "gaps": [{"subject": subject, "reason": reason} for subject, reason in report.gaps],
    }
    return json.dumps(document, default=str)


def as_csv(report: Report) -> str:
    """Each section is a block of its own, and the first cell of a row names it."""
    rows: list[Sequence[Cell]] = [["Report", report.title], *report.about]
    for section in report.all_sections:
        rows += [[], *([section.title, text] for text in (section.text, section.code) if text)]
        if section.headings:
            rows += [["Section", *section.headings], *([section.title, *r] for r in section.rows)]
    return csv_text(rows).removesuffix("\r\n").replace("\r\n", "\n")


FORMATS: dict[str, Callable[[Report], str]] = {
    "markdown": as_markdown,
    "text": as_markdown,
    "html": as_html,
    "json": as_json,
    "csv": as_csv,
}
