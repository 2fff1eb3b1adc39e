"""Answers common questions with no language model: picks a tool, and puts its result in words."""

import re
from collections.abc import Iterator
from contextlib import suppress

from fivetran_lineage.analysis.questions.answers import Answer, ids_in
from fivetran_lineage.analysis.questions.tools import Tools
from fivetran_lineage.graph.model import Kind
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.io.responses import Json
from fivetran_lineage.pii.classes import CLASSES
from fivetran_lineage.pii.names import classify

#: The first that fits is taken.
_INTENTS = {
    "impact": r"break|impact|affect|happens?|drop|remove|delete|rename|retype|\bchange\b",
    "cost": r"\bcosts?\b(?! come)|\bmar\b|expensive|spend on|pay for",
    "freshness": r"stale|fresh|up.to.date|out of date|\blate\b|last (sync|updat|refresh)",
    "pii": r"personal|\bpii\b|sensitive|gdpr",
    "down": (
        r"\b(go|goes|used?|uses|feeds?|flows?|ends? up|shows?|downstream|"
        r"reads?|see|contains?|exposes?)\b|depends? on"
    ),
    "up": r"comes? from|source|origin|upstream|calculated|computed|derived|built|made",
    "owner": r"who owns|\bowner\b",
    "about": r"what is|what's|what does|mean",
}
#: The verbs of "down" look upstream when the subject is on their other side: "what feeds orders",
#: "what does orders depend on", "which columns are used by orders".
_TURNED_AROUND = re.compile(
    r"""\b(what|which)\b(?!.*\b(do|does|did)\b).*
        \b(feeds?(\ into)?+|(flows?|go|goes)\ (in)?to|(used|read)\ (by|in))\ +\w
    |\b(do|does|did)\b.*(?<!\bwe)(?<!\bi)\ (use|read(\ from)?|depend\ on)\W*$""",
    re.IGNORECASE | re.VERBOSE,
)
_NOT_A_SUBJECT = re.compile(
    r"""\b(wh(at|ich|ere|en|o|y)|how|much|many|do(es)?|did|is|are|was|were|will|would|can|if|i|we|me|my|our|
    s|the|an?|of|to|in|on|for|from|and|by|with|it|its|that|this|they|them|there|any(thing)?|about|
    breaks?|impact|affect\w*|happens?|drop\w*|remov\w+|delet\w+|renam\w+|retype|chang\w+|type|
    becomes?|into|connections?|
    costs?|expensive|most|fivetran|stale|fresh\w*|up|date(?<=to date)|last(?= sync| updat)|synced|
    updated|personal|data|pii|sensitive|go|goes|used?|uses|feeds?|flows?|ends?|shows?|see|reads?|
    downstream|upstream|contains?|exposes?|depends?|comes?|sources?|origin|calculated|computed|
    derived|built|made|owns|owner|means?|ha(s|ve)|dashboards|tables?|columns?|models?|fields?)\b""",
    re.IGNORECASE | re.VERBOSE,
)
_NAME = re.compile(r"`([^`]+)`|(\w+://\S+[\w\"]|\w+(?:\.\w+)+|\w+_\w+)")
_NEW_TYPE = re.compile(
    r"\b(?:to|into|becomes?) (?:an? )?((?:text|string|(?:var)?char|(?:big)?int(?:eger)?|numeric|"
    r"number|decimal|float|double|boolean|timestamp\w*|(?<!up to )date)\b(?:\([\d, ]+\))?)\W*$",
    re.IGNORECASE,
)
_SHOWN = 12
_HELP = (
    "Try: where does revenue come from, what breaks if I drop orders.status, which dashboards "
    "show email addresses, what is stale, or what does Fivetran cost."
)


def answer_by_rules(tools: Tools, question: str, earlier: str | None) -> Answer:
    """`earlier` is the subject of the question before."""
    plain = _NAME.sub(" ", question).lower()
    retype = _NEW_TYPE.search(question)
    intents = (name for name, words in _INTENTS.items() if re.search(words, plain))
    intent = "impact" if retype else next(intents, None)
    if intent == "down" and _TURNED_AROUND.search(_NAME.sub("name", question)):
        intent = "up"
    rest = question[: retype.start(1)] if retype else question
    words = " ".join(re.findall(r"\w+", _NOT_A_SUBJECT.sub(" ", rest)))
    pii_class = None if _NAME.search(question) else _class_in(words)
    subject = None
    try:
        if pii_class and intent in ("pii", "down", None):
            lines = list(_pii(tools.pii(pii_class=pii_class), "dashboard" in plain))
        else:
            refers_back = not words and re.search(r"\b(it|its|that|this|they|them)\b", plain)
            is_connection = intent in ("cost", "impact") and words.lower() in tools.connections
            subject = (
                earlier
                if refers_back
                else words
                if is_connection
                else _subject(tools, question, words)
            )
            change = f"retype:{retype[1]}" if retype else "rename" if "renam" in plain else "drop"
            lines = list(_lines(tools, intent, subject, words, change))
    except InputError as error:
        lines = [str(error)]
    text = "\n".join(
        lines + ["That is within the schemas that you may see."] * tools.metadata.is_limited
    )
    return Answer(question, text, ids_in(text, tools.index.graph)[0], subject or earlier, "rules")


def _class_in(words: str) -> str | None:
    key = words.lower().replace(" ", "_")
    return (
        next((c for c in CLASSES if key in (c, f"{c}s", f"{c}es")), None)
        or classify(words)
        or classify(words.removesuffix("s"))
    )


def _subject(tools: Tools, question: str, words: str) -> str | None:
    # As in "status in stg_orders".
    within = [f"{table}.{name}" for name, table in re.findall(r"(\w+) in ([\w.]*\w)", question)]
    for name in [*within, *map("".join, _NAME.findall(question)), words] if words else []:
        with suppress(InputError):
            return tools.find(name)
    if dotted := re.search(r"\w+(\.\w+)+", question):
        return tools.find(dotted[0])  # Its error names the nearest.
    return next(iter(tools.finder.find(words, 1)), None) if words else None


def _lines(
    tools: Tools, intent: str | None, id: str | None, words: str, change: str
) -> Iterator[str]:
    if words and not id:
        yield f"Nothing is named like '{words}'. {_HELP}"
    elif intent == "pii":
        yield from _pii(tools.pii(id or ""), False)
    elif intent == "freshness":
        yield from _freshness(tools.freshness(id or ""))
    elif intent == "cost":
        yield from _cost(tools.cost(id or ""))
    elif not id:
        yield _HELP
    elif intent == "impact":
        yield from _impact(tools.impact(id, change))
    elif intent == "owner":
        owner = tools.trace(id)["owner"]
        yield f"The owner of `{id}` is {owner}." if owner else f"`{id}` has no owner on record."
    elif intent:
        # "What the dashboard shows" looks upstream, and nothing is downstream of one.
        is_last = (
            id in tools.index.graph.tables and tools.index.graph.tables[id].kind == Kind.EXPOSURE
        )
        yield from _trace(
            tools.trace(id, intent == "down" and not is_last), intent == "down" and not is_last
        )
    else:
        yield from _listed(
            "These match:", [f"`{each['id']}`" for each in tools.search(words)["found"]]
        )


def _listed(heading: str, items: list[str], more: int = 0) -> Iterator[str]:
    unique = list(dict.fromkeys(items))
    if unique:
        yield from (heading, *(f"- {item}" for item in unique[:_SHOWN]))
    if more := more + len(unique[_SHOWN:]):
        yield f"- and {more:,} more"


def _trace(found: Json, down: bool) -> Iterator[str]:
    more, hops = found["not_shown"], found.get("edges", [])
    owner = found["owner"] and f"Its owner is {found['owner']}."
    yield " ".join(filter(None, (f"`{found['id']}`:", found["description"], owner))).rstrip(":")
    reached = [hop["to"] for hop in hops] or found.get("tables", [])
    if down:
        yield from _listed(
            "It feeds:", [f"`{id}`" for id in reached], more.get("edges", more.get("tables", 0))
        )
        yield from _listed("These read those tables:", [f"`{id}`" for id in found["exposures"]])
    else:
        yield from _listed(
            "It comes from:", [f"`{id}`" for id in found["origins"]], more.get("origins", 0)
        )
        yield from _listed(
            "On the way:", [f"`{h['to']}` is {h['expression']}" for h in hops if h["expression"]]
        )
    if not reached and not found["exposures"]:
        yield "It feeds nothing that is traced." if down else "No traced column leads to it."
    yield from _listed("Not traced:", [f"`{g['subject']}`: {g['reason']}" for g in found["gaps"]])


def _impact(found: Json) -> Iterator[str]:
    items = [
        f"{each['effect']}: `{each['id']}`, since {each['reason']}" for each in found["affected"]
    ]
    heading = f"If you {found['change'].replace(':', ' to ')}: `{found['id']}`"
    yield from _listed(heading, items, found["not_shown"].get("affected", 0))
    yield from _listed("Unknown:", [f"`{g['subject']}`: {g['reason']}" for g in found["gaps"]])
    if not items and not found["gaps"]:
        yield f"Nothing reads `{found['id']}`."


def _pii(found: Json, wants_dashboards: bool) -> Iterator[str]:
    rows = found["columns"]
    held = {
        r["column_id"]: f"`{r['column_id']}` ({r['pii_class']}, {r['pii_handling']})" for r in rows
    }
    shown = [
        f"`{e}` reads the table of {held[r['column_id']]}" for r in rows for e in r["exposures"]
    ]
    yield from (
        _listed("It reaches:", sorted(shown)) if shown else ["It reaches no exposure."] * bool(rows)
    )
    if not wants_dashboards:
        yield from _listed("It is in:", list(held.values()), found["not_shown"].get("columns", 0))
    if not rows:
        yield "No column there is known to hold such personal data."


def _freshness(found: Json) -> Iterator[str]:
    rows = found["tables"]
    stale = [
        f"`{r['id']}`, since {r['stale_since'] or 'before the log begins'}: {r['reason']}"
        for r in rows
        if r["reason"]
    ]
    yield from _listed("Stale:", stale, found["not_shown"].get("tables", 0))
    if not stale and not found["id"]:
        yield "Nothing is stale, by Fivetran's log."
    elif not stale:
        synced = rows and rows[0]["last_synced_at"]
        state = f"last got all its data at {synced} UTC" if synced else "has no sync on record"
        yield f"`{found['id']}` {state}."


def _cost(found: Json) -> Iterator[str]:
    items = [
        f"`{name}`: {rows:,.0f} paid MAR" + ("" if spend is None else f", about ${spend:,.2f}")
        for name, rows, spend in (each.values() for each in found["costs"])
    ]
    behind = f", for the tables behind `{found['id']}`" if found["id"] else ""
    yield from _listed(f"In {found['month']}{behind}:", items, found["not_shown"].get("costs", 0))
    if not items:
        yield "Fivetran reports no usage for that."
