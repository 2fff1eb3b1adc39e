"""Drafts that need no language model: the graph's facts, put into sentences."""

from fivetran_lineage.analysis.texts.facts import (
    HASHED,
    ColumnFacts,
    FactFinder,
    PiiFacts,
    StoryFacts,
    TableFacts,
)
from fivetran_lineage.analysis.texts.subjects import Subject, TextKind
from fivetran_lineage.graph.model import Kind, Status
from fivetran_lineage.graph.reach import ARROW
from fivetran_lineage.io.wording import in_words

_SHOWN = 4

_HANDLING = {
    "clear": "It arrives readable.",
    "hashed": "It arrives hashed, which still counts as personal data.",
    "blocked": "Fivetran now blocks it, but values that were synced before may remain readable.",
    "unknown": "Nothing says that Fivetran hashes it, so treat it as readable.",
}


def draft_by_rule(finder: FactFinder, subject: Subject) -> str | None:
    """None if the facts say nothing beyond the subject's name and address."""
    id = subject.subject_id
    if subject.kind == TextKind.COLUMN:
        return _describe_column(finder.column(id))
    if subject.kind == TextKind.PII_NARRATIVE:
        return _narrate(finder.pii(id))
    if subject.kind == TextKind.STORY:
        return _tell_story(finder.story(id))
    return _describe_table(finder.table(id))


def _describe_table(facts: TableFacts) -> str | None:
    if not (facts.unique_columns or facts.grouped_by or facts.joined_on or facts.filtered_on):
        return None
    if facts.kind == Kind.SEED:
        opening = "A dbt seed, loaded from a CSV file in the project."
    elif facts.kind in (Kind.SOURCE, Kind.LANDED):
        opening = _sentence("Fivetran's copy of", facts.built_from) or "Loaded outside dbt."
    elif facts.kind == Kind.SNAPSHOT:
        opening = _sentence("Each version of each row of", facts.built_from) or "A dbt snapshot."
    else:
        opening = _sentence("Built from", facts.built_from) or "Built from constants alone."
    return _joined(
        _sentence("One row per", facts.unique_columns[:1]),
        opening,
        _sentence("Aggregated by", facts.grouped_by),
        _sentence("Joined on", facts.joined_on) if facts.kind != Kind.SNAPSHOT else "",
        _sentence("Rows are filtered on", facts.filtered_on),
        _sentence("Feeds", facts.feeds_exposures),
    )


def _tell_story(facts: StoryFacts) -> str:
    starts, routes = [route.partition(ARROW)[0] for route in facts.routes], facts.routes
    longest = max(routes, key=lambda route: route.count(ARROW)).split(ARROW)
    return _joined(
        _sentence("Its data starts in", _without_repeats(starts)),
        f"One way here leads through {', then '.join(longest[1:-1])}." * (len(longest) > 2),
        f"On the way, {'; '.join(facts.steps[:_SHOWN])}." * bool(facts.steps),
        _sentence("It feeds", facts.feeds_exposures),
    )


def _describe_column(facts: ColumnFacts) -> str | None:
    if not (facts.expressions or facts.computed_upstream or facts.upstream_description):
        return None
    inherited = facts.upstream_description
    origins = [origin for origin in facts.origins if origin not in facts.values_from]
    return _joined(
        inherited.rstrip(".") + "." if inherited else f"{_label(facts.column)}.",
        _derivation(facts),
        _sentence("Comes from", _without_repeats(origins)),
        _sentence("Not fully traced:", facts.not_traced_because),
    )


def _narrate(facts: PiiFacts) -> str:
    return _joined(
        f"Personal data ({facts.pii_class.replace('_', ' ')}).",
        f"It entered at {facts.entered_at}.",
        _HANDLING[facts.handling],
        _sentence("It flows to", facts.flows_to) or "No traced column takes its value.",
        _sentence("Its tables feed", facts.feeds_exposures),
    )


def _derivation(facts: ColumnFacts) -> str:
    if facts.lineage == Status.CONSTANT:
        return "It reads no column: it is a fixed value, a count of rows or a time."
    if facts.expressions == [HASHED]:
        return _sentence("Fivetran's hash of", facts.values_from)
    if facts.expressions:
        inputs = _listed([*facts.values_from, *facts.steered_by])
        if facts.copies_from:  # A union, of which some branches compute it and some do not.
            return f"Taken from {inputs}, in part as {_listed(facts.expressions)}."
        return f"Computed as {_listed(facts.expressions)}, from {inputs}."
    if facts.computed_upstream == HASHED:
        return "Fivetran hashes it on the way in."
    if facts.computed_upstream:
        return f"Computed as {facts.computed_upstream}."
    return _sentence("Taken from", facts.values_from)


def _without_repeats(origins: list[str]) -> list[str]:
    """Names a system once, after the last of its columns."""
    parts = [origin.partition(" in ") for origin in origins]
    following = [system for _, _, system in parts[1:]] + [None]
    return [
        name if system == after and number < _SHOWN else name + word + system
        for number, ((name, word, system), after) in enumerate(
            zip(parts, following, strict=False), 1
        )
    ]


def _label(name: str) -> str:
    words = name.replace("_", " ").strip() or name
    return words.capitalize() if words.isupper() else words[0].upper() + words[1:]


def _sentence(opening: str, items: list[str]) -> str:
    return f"{opening} {_listed(items)}." if items else ""


def _listed(items: list[str]) -> str:
    if len(items) > _SHOWN:
        return f"{', '.join(items[:_SHOWN])} and others"
    return in_words(items)


def _joined(*sentences: str) -> str:
    return " ".join(filter(None, sentences))
