"""The output of `lineage impact`."""

from collections.abc import Iterator

from fivetran_lineage.analysis.impact.comment import change_text, comment, headline
from fivetran_lineage.analysis.impact.model import Impact
from fivetran_lineage.analysis.impact.selector import build_command
from fivetran_lineage.cli.output import print_json, say, write_document
from fivetran_lineage.graph.index import grouped


def print_impact(found: Impact, prose: str | None, format: str) -> None:
    if format == "json":
        print_json(found.as_json() | {"summary": prose})
    elif format == "markdown":
        write_document(comment(found, prose))
    else:
        say("\n".join(_lines(found, prose)))


def _lines(found: Impact, prose: str | None) -> Iterator[str]:
    yield from (f"{change.id}  ({change_text(change)})" for change in found.changes)
    columns = grouped(
        (each for each in found.affected if each.kind == "column"),
        lambda each: each.id.rpartition(".")[0],
    )
    tables = (each for each in found.affected if each.kind != "column")
    for effect, members in grouped(tables, lambda each: each.effect).items():
        yield f"\n{effect.capitalize()}"
        for each in members:
            notes = [each.kind, each.owner, "needs an edit" if each.needs_edit else None]
            yield f"  {each.name}  [{', '.join(filter(None, notes))}]  {each.reason}"
            if names := [column.id.rpartition(".")[2] for column in columns.get(each.id, [])]:
                yield f"      columns: {', '.join(names)}"
    if found.new_pii:
        yield "\nPersonal data in new places"
    for id, pii_class, handling, exposures in found.new_pii:
        yield f"  {id}  [{pii_class}, {handling}]  {', '.join(exposures)}".rstrip()
    yield from (f"\n{sql}" for sql in found.mitigations)
    if found.selector:
        yield f"\nTo rebuild: {build_command(found.selector)}"
    if found.unjudged:
        yield "\nCould not be checked"
    yield from (f"  {note}" for note in found.unjudged)
    yield f"\n{headline(found)}" + (f"\n\n{prose}" if prose else "")
