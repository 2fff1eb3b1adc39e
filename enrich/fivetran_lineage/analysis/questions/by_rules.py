"""Answers with no language model. It asks when a name fits several things, and never guesses."""

import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise

from fivetran_lineage.analysis.questions.answers import Answer, ids_in
from fivetran_lineage.analysis.questions.intents import Topic
from fivetran_lineage.analysis.questions.names import CONNECTION, Match
from fivetran_lineage.analysis.questions.readings import Reader, Reading, Unread, words_of
from fivetran_lineage.analysis.questions.replies import SHOWN, Replies
from fivetran_lineage.analysis.questions.tools import Tools
from fivetran_lineage.graph.model import Kind
from fivetran_lineage.graph.walk import walk
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.io.wording import in_words

CANNOT, WHICH = "I cannot answer that.", "Which one do you mean?"
_HELP = (
    "I did not understand all of it, and I know lineage but not the data itself. Ask where a "
    "column or a table comes from, what uses it, what a change to it breaks, who owns it, or what "
    "is personal, stale, costly or not traced."
)
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth"
_PLACE = re.compile(r"(?:the |number |no |option )*(\w+?)(?:(?<=\d)(?:st|nd|rd|th))?(?: one)?")
#: The answer on an impact, or on uses, has these in it.
_WHO_OR_WHICH = re.compile(
    r"(and |so )?(whom? (should|do|must) (i|we) (need to )?(warn|tell|notify)"
    r"|(which|what) dashboards)"
)
_AROUND_A_CHOICE = re.compile(r"^(?:(?:i|mean|meant|oh|sorry|use|take) )+| (?:please|thanks)$")


def answer_by_rules(tools: Tools, question: str, earlier: Sequence[Answer]) -> Answer:
    subject, cites = None, True
    try:
        reading = _settled(tools, read := _reading(tools, question, earlier))
        if choice := _open_choice(reading):
            lines, cites = _which(tools, choice), not choice.is_loose
        else:
            ids = reading.subject.ids if reading.subject else []
            subject = ids[0] if len(ids) == 1 else None
            lines = Replies(tools).to(reading)
            if read.subject and read.subject.ids != ids:
                chain = in_words([tools.index.name_of(id) for id in read.subject.ids[:SHOWN]])
                lines.append(
                    "Several columns have that name, and each passes its value to the next: "
                    f"{chain}."
                )
    except (Unread, InputError) as why:
        lines, subject, cites = [f"{CANNOT} {str(why) or _HELP}"], None, False
    lines += ["This answer covers only the schemas that you may see."] * tools.metadata.is_limited
    text = "\n".join(lines)
    cited = ids_in(text, tools.index.graph)[0] if cites else []
    return Answer(question, text, cited, subject, "rules")


def _reading(tools: Tools, question: str, earlier: Sequence[Answer]) -> Reading:
    """A client sends back only texts and subjects, so an open question is read again."""
    if earlier and WHICH in earlier[-1].text.partition("\n")[0]:
        with suppress(Unread):
            asked = _settled(tools, _reading(tools, earlier[-1].question, earlier[:-1]))
            if (choice := _open_choice(asked)) and (ids := _chosen(tools, choice.ids, question)):
                if choice is asked.subject:
                    return asked._replace(subject=Match(ids), words=())
                return asked._replace(other=Match(ids))
    if earlier and _WHO_OR_WHICH.fullmatch(" ".join(words_of(question)).lower()):
        last = _reading(tools, earlier[-1].question, earlier[:-1])
        if last.intents[0].topic in (Topic.IMPACT, Topic.DOWN):
            return last
    it = earlier[-1].subject if earlier else None
    graph, connections = tools.index.graph, tools.names.connections.values()
    is_known = it in graph.tables or it in graph.columns
    is_known = is_known or any(it == CONNECTION + name for name in connections)
    reading = Reader(tools, question, it if is_known else None).read()
    if reading.intents[0].topic == Topic.AGAIN:
        if not earlier:
            raise Unread
        last = _reading(tools, earlier[-1].question, earlier[:-1])
        return last._replace(subject=reading.subject, words=reading.words)
    return reading


def _open_choice(reading: Reading) -> Match | None:
    lists_all = [intent.topic for intent in reading.intents] == [Topic.WHERE]
    matches = filter(None, (reading.subject, reading.other))
    return next((m for m in matches if m.is_loose or (m.ids[1:] and not lists_all)), None)


def _settled(tools: Tools, reading: Reading) -> Reading:
    """Columns of one name that pass a value along have one lineage, which one end shows whole."""
    match, topics, index = reading.subject, {i.topic for i in reading.intents}, tools.index
    if not match or match.is_loose or not match.ids[1:] or topics not in ({Topic.UP}, {Topic.DOWN}):
        return reading
    ids = set(match.ids)
    if not ids <= index.graph.columns.keys():
        return reading
    inputs = {id: {edge.from_id for edge in index.edges_into(id)} - {id} for id in ids}
    firsts = [id for id in ids if not inputs[id] & ids]
    if len(firsts) != 1 or any(len(inputs[id]) != 1 for id in ids - {firsts[0]}):
        return reading
    chain = list(walk(firsts, lambda id: (e.to_id for e in index.edges_from(id) if e.to_id in ids)))
    if topics == {Topic.DOWN}:
        return reading._replace(subject=Match(firsts))
    is_line = all(inputs[after] == {one} for one, after in pairwise(chain))
    built = [id for id in chain if index.table_of(id).kind == Kind.MODEL] or chain
    return reading._replace(subject=Match(built[-1:])) if is_line else reading


def _chosen(tools: Tools, ids: list[str], reply: str) -> list[str]:
    words = words_of(reply)
    said, shown = _AROUND_A_CHOICE.sub("", " ".join(words).lower()), ids[:SHOWN]
    if not ids[1:] and said in ("yes", "y", "yeah", "yep", "ok", "that one"):
        return ids
    places = {"last": len(shown)} | {str(n): n for n in range(1, len(shown) + 1)}
    places |= {name: n for n, name in enumerate(_ORDINALS.split()[: len(shown)], 1)}
    if (found := _PLACE.fullmatch(said)) and found[1] in places:
        return [shown[places[found[1]] - 1]]
    if found and (found[1].isdigit() or found[1] in _ORDINALS.split()):
        return ids if ids[1:] else []
    return tools.names.among(ids, tuple(word for word in words if word.lower() in said))


def _which(tools: Tools, choice: Match) -> list[str]:
    if choice.is_loose:
        head = f"{CANNOT} Nothing has exactly that name, but these names are similar. {WHICH}"
        names = [tools.index.name_of(id) for id in choice.ids[:SHOWN]]
    else:
        head, names = WHICH, [f"`{id}`" for id in choice.ids[:SHOWN]]
    more = len(choice.ids) - len(names)
    return [
        head,
        *(f"{number}. {name}" for number, name in enumerate(names, 1)),
        *[f"There are {more:,} more."] * bool(more),
        "Reply with a number or a name.",
    ]
