"""Drafts that need no language model: the graph's facts, put into sentences."""

from fivetran_lineage.analysis.texts.facts import (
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
#: Nobody checks a longer formula in a review, and a part of one is not worth approving.
_LONGEST_FORMULA = 700

_HANDLING = {
    "clear": "It arrives there readable.",
    "hashed": "It arrives there hashed, which still counts as personal data.",
    "blocked": "Fivetran now blocks it, but values that were synced before may remain readable.",
    "unknown": "Nothing says that Fivetran hashes it, so treat it as readable there.",
}


def draft_by_rule(finder: FactFinder, subject: Subject) -> str | None:
    """None if the facts say nothing beyond the subject's name and address."""
    id = subject.subject_id
    if subject.kind == TextKind.COLUMN:
        formula = finder.formula(id, _LONGEST_FORMULA)
        whole = formula.text if formula and formula.is_whole else None
        return _describe_column(finder.column(id), whole) or None
    if subject.kind == TextKind.PII_NARRATIVE:
        return _narrate(finder.pii(id))
    if subject.kind == TextKind.STORY:
        # A route alone is what `lineage trace` shows. It is worth a decision if people rely on it.
        return tell_story(story) if (story := finder.story(id)).feeds_exposures else None
    facts = finder.table(id)
    is_telling = _grain(facts) or facts.rows_where or facts.kind == Kind.SNAPSHOT
    return tell_table(facts) if is_telling else None


def tell_table(facts: TableFacts) -> str:
    if facts.kind == Kind.SEED:
        origin = "A dbt seed, loaded from a CSV file in the project."
    elif facts.kind in (Kind.SOURCE, Kind.LANDED):
        origin = _sentence("Fivetran's copy of", facts.built_from)
    elif facts.kind == Kind.SNAPSHOT:
        origin = _sentence("Each version of each row of", facts.built_from) or "A dbt snapshot."
    else:
        origin = _sentence("Built from", facts.built_from)
    return _joined(
        _grain(facts),
        origin,
        f"It takes only rows where {' and '.join(facts.rows_where)}." * bool(facts.rows_where),
        _sentence("Feeds", facts.feeds_exposures),
    )


def _grain(facts: TableFacts) -> str:
    if facts.has_one_row_at_most:
        return "It has one row at most."
    if key := facts.unique_unless_null:
        said = "is unique, unless it is" if len(key) == 1 else "together are unique, unless one is"
        return f"Its {in_words(key)} {said} null."
    return _all("One row per", facts.one_row_per) or _all("Its declared key is", facts.declared_key)


def tell_story(facts: StoryFacts) -> str:
    starts, routes = [route.partition(ARROW)[0] for route in facts.routes], facts.routes
    longest = max(routes, key=lambda route: route.count(ARROW)).split(ARROW)
    return _joined(
        _sentence("Its data starts in", _without_repeats(starts)),
        f"One way here leads through {', then '.join(longest[1:-1])}." * (len(longest) > 2),
        f"On the way, {'; '.join(facts.steps[:_SHOWN])}." * bool(facts.steps),
        _sentence("It feeds", facts.feeds_exposures),
    )


def _describe_column(facts: ColumnFacts, formula: str | None) -> str:
    """It names neither the column's table nor its connection, so that its twins get the same."""
    is_constant = facts.lineage == Status.CONSTANT and len(facts.takes_values) == 1
    if is_constant and not facts.takes_values[0].strip("' "):
        formula = None
    allowed = [f"Its allowed values are {each}." for each in facts.allowed_values]
    given = [] if formula or len(facts.takes_values) < 2 else facts.takes_values
    named = " ".join([formula or "", *allowed, *given, *facts.expected])
    compared = facts.compared_with if any(v not in named for v in facts.compared_with) else []
    referred = facts.refers_to or any("refers to" in each for each in facts.expected)
    said = _joined(
        facts.upstream_description.rstrip(".") + "." if facts.upstream_description else "",
        "Fivetran hashes it on the way in." * facts.is_hashed_by_fivetran,
        formula or _sentence("Part of its formula is", facts.expressions),
        _all("Its SQL gives it the values", given),
        *allowed,
        _sentence("Refers to", facts.refers_to),
        _sentence("Models join it to", [] if referred else facts.joined_to_key),
        *(f"{each}." for each in (*facts.expected, *facts.constraints, *facts.measures)[:_SHOWN]),
        # Any number or flag may be compared with these.
        _all("Models compare it with", compared if set(compared) - {"0", "1"} else []),
    )
    return said and _joined(said, _sentence("Not fully traced:", facts.not_traced_because))


def _narrate(facts: PiiFacts) -> str:
    """Every column of the flow takes this text, so it speaks of the data and not of one column."""
    return _joined(
        f"Personal data ({facts.pii_class.replace('_', ' ')}).",
        f"It enters at {facts.entered_at}.",
        _HANDLING[facts.handling],
        _all("It flows to", facts.flows_to),
        _sentence("Its tables feed", facts.feeds_exposures),
    )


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


def _all(opening: str, items: list[str]) -> str:
    return f"{opening} {in_words(items)}." if items else ""


def _sentence(opening: str, items: list[str]) -> str:
    return f"{opening} {_listed(items)}." if items else ""


def _listed(items: list[str]) -> str:
    if len(items) > _SHOWN:
        return f"{', '.join(items[:_SHOWN])} and others"
    return in_words(items)


def _joined(*sentences: str) -> str:
    return " ".join(filter(None, sentences))
