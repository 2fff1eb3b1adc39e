"""An impact as a comment on a pull request."""

from collections import Counter
from collections.abc import Sequence

from fivetran_lineage.analysis.impact.model import Affected, Change, Effect, Impact
from fivetran_lineage.analysis.impact.selector import build_command
from fivetran_lineage.graph.ids import split_column_id, split_outside_id
from fivetran_lineage.io import markdown as md

#: CI finds its earlier comment by this line.
MARKER = "<!-- lineage-impact -->"
#: GitHub's limit is 65,536 characters. Counting bytes keeps within it however it counts.
_MOST_BYTES = 65_000
_MOST_BOXES = 40
_COLOURS: dict[str, str] = {
    Effect.BREAKS: "#fecaca",
    Effect.UNKNOWN: "#e9d5ff",
    Effect.CHANGES: "#fef08a",
}
_WORDS = {
    "stop": "no longer synced",
    "values": "edited",
    "config": "configured",
    "add": "added",
    "drop": "dropped",
}


def headline(impact: Impact) -> str:
    counts = Counter((a.effect, a.kind) for a in impact.affected)
    parts = []
    for effect in Effect:
        nouns = [f"{n:,} {kind}{'s' * (n > 1)}" for (e, kind), n in counts.items() if e == effect]
        if nouns:
            parts.append(f"{effect.capitalize()}: {', '.join(nouns)}.")
    return " ".join(parts) or ("Nothing is affected." if impact.changes else "Nothing changed.")


def change_text(change: Change) -> str:
    return _WORDS.get(change.type, f"{change.type}d") + (f" to {change.to}" if change.to else "")


def comment(impact: Impact, summary: str | None) -> str:
    for rows in (200, 50, 10, 2):
        text = "\n\n".join(filter(None, _parts(impact, summary, rows)))
        if len(text.encode(errors="replace")) <= _MOST_BYTES:
            return text
    return f"{MARKER}\n\n### Lineage impact\n\n{headline(impact)} `lineage impact` lists it all."


def _parts(impact: Impact, summary: str | None, most: int) -> list[str | None]:
    tables = [each for each in impact.affected if each.kind != "column"]
    columns = [each for each in impact.affected if each.kind == "column"]
    effects = [(a.effect, a.kind, a.name, a.reason, a.owner) for a in tables]
    of_columns = [(a.effect, a.name, a.reason) for a in columns]
    pii = [(*each[:3], ", ".join(each.exposures)) for each in impact.new_pii]
    fixes = [md.code(sql, "sql") for sql in impact.mitigations[:most] if len(sql) < most * 200]
    return [
        MARKER,
        "### Lineage impact",
        f"**{headline(impact)}**",
        summary and f"{md.text(summary)} _(Written by a language model.)_",
        _titled(
            "Could not be checked", "\n".join(f"- {md.text(note)}" for note in impact.unjudged)
        ),
        _table(("Change", "Of"), [(change_text(c), c.id) for c in impact.changes], most),
        _diagram(tables, min(most, _MOST_BOXES)),
        _table(("Effect", "Kind", "Name", "Why", "Owner"), effects, most),
        _folded("Columns", _table(("Effect", "Column", "Why"), of_columns, most)),
        _titled(
            "Personal data in new places",
            _table(("Column", "Class", "Handling", "Reaches"), pii, most),
        ),
        _titled("To keep what reads it working", "\n\n".join(fixes)),
        _titled("To rebuild", _command(impact.selector, most)),
    ]


def _command(selector: str | None, most: int) -> str | None:
    if selector and len(selector) > most * 100:
        return "The selector is too long for a comment. `--format json` has it."
    return selector and md.code(build_command(selector), "sh")


def _table(headings: Sequence[str], rows: Sequence[Sequence[object]], most: int) -> str | None:
    more = f"\n\nAnd {len(rows) - most:,} more." if len(rows) > most else ""
    return md.table(headings, rows[:most]) + more if rows else None


def _titled(title: str, body: str | None) -> str | None:
    return body and f"#### {title}\n\n{body}"


def _folded(title: str, body: str | None) -> str | None:
    return body and f"<details><summary>{title}</summary>\n\n{body}\n\n</details>"


def _diagram(tables: list[Affected], most: int) -> str | None:
    shown = sorted((a for a in tables if a.kind != "test" and a.hops), key=lambda a: a.hops)[:most]
    ids = {each.id for each in tables}
    labels, arrows = {each.id: each.name for each in shown}, set()
    for each in shown:
        split = split_outside_id if "://" in each.path[-2] else split_column_id
        parent, name = split(each.path[-2])
        # A step of a path is a table or a column. A start that is a column gets a box of its own.
        before = each.path[-2] if each.path[-2] in ids or parent not in ids else parent
        labels.setdefault(before, f"{split(parent)[1]}.{name}")
        arrows.add((before, each.id))
    colours = {each.id: _COLOURS[each.effect] for each in shown}
    return md.flowchart(labels, sorted(arrows), colours) if shown else None
