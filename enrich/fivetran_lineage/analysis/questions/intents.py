"""Reads what a question asks, once X and Y stand for the names in it.

Each word must be a part of a cue, or one that carries no meaning. So a negation, a period or a
second task, which nothing here accounts for, leaves the question unread rather than half read.
"""

import re
from enum import StrEnum
from typing import NamedTuple


class Topic(StrEnum):
    IMPACT = "impact"
    GAPS = "gaps"
    COST = "cost"
    FRESHNESS = "freshness"
    PII = "pii"
    TESTS = "tests"
    OWNER = "owner"
    UP = "up"
    DOWN = "down"
    LINEAGE = "lineage"
    ABOUT = "about"
    COLUMNS = "columns"
    WHERE = "where"
    #: The conditions on its rows.
    FILTERS = "filters"
    #: Those of its columns that nothing reads.
    UNUSED = "unused"
    #: Whether one of X and Y feeds the other.
    LINK = "link"
    #: "What about X?" asks the last question again.
    AGAIN = "again"


#: These can be asked of the whole project.
OVERALL = (Topic.GAPS, Topic.COST, Topic.FRESHNESS, Topic.PII)


class Intent(NamedTuple):
    topic: Topic
    #: As `impact_of` takes it, or "stop", which is a drop of all but what Fivetran syncs.
    change: str = ""
    wants_dashboards: bool = False
    #: True if it speaks of a column, so that an answer for a whole table would not do.
    needs_column: bool = False
    wants_columns: bool = False
    #: True if the question is no more than "what is X".
    is_bare: bool = False


def _any(pattern: str) -> re.Pattern[str]:
    """Line breaks in the pattern count for nothing, and it matches whole words only."""
    joined = re.sub(r"\n *", "", pattern)
    return re.compile(rf"(?<!\w)(?:{joined})(?!\w)")


_SHOWN = "dashboards?|reports?|exposures?|charts?|workbooks?"
_THINGS = f"{_SHOWN}|tables?|models?|marts?|views?|columns?|fields?|sources?|systems?|metrics?"
_BE = "is|are|was|were|be|been|being|gets?|got"
_POLITE = _any(
    """(can|could|would) you|(show|tell|give|help) (me|us)(?! about)|^(show|list|find out|check)|
    (i|we) (would like|want|need) to (know|see|understand|find out)|do (you|we) know|
    (i am |i )?(wondering|wonder)( if| whether)?|please|pls|thanks|thank you|^(hi|hey|hello|ok|
    okay)|^(so|and|also|then|now)(?! X$)|quick question|right now|at the moment|currently|exactly|
    actually|^(can|could|may) (i|we) see|instead|too$|really|still|ultimately|originally|eventually|
    just|else|at all|in (the|our|this) (project|warehouse|graph)|in dbt|step by step|all the way|
    (the )?full list of|a list of"""
)
_FILLER = _any(
    f"""what|which|where|how|is|are|be|being|do|does|has|have|can|the|an?|i|we|our|my|you|of|to|in|
    into|on|for|from|by|with|there|any|anything|anywhere|all|every|everything|each|something|data|
    values?|dbt|bi|and|or|X|Y|{_THINGS}"""
)
_ASIDES = _any(f"how many(?= ({_THINGS}))|(?<=s )that|(?<=thing )that")
#: "If Jira renames X" asks what "if someone renames X" does.
_ACTOR = _any("(?<=if )[a-z]+(?= (renames|drops|removes|deletes|changes) (the )?X)")
_STOPS = _any("stop(s|ped|ping)?|paus(e|ed|ing)|block(ed|ing)?|(disabl|exclud)\\w+|turn(ing)? off")
_TYPE = r"""(text|string|n?(var)?char|character varying|(big|small|tiny)?int(eger|\d+)?|numeric|
    number|decimal|float\d*|double( precision)?|real|bool(ean)?|timestamp\w*|datetime|date|time|
    jsonb?|variant|uuid)(\([\d,]+\))?"""
_ITS = "(the |our )?"
_CONTENT = "values?|logic|calculation|formula|definition|sql|data|rows|numbers|meaning"
_ALTER = "chang(e|es|ed|ing)|alter(s|ed|ing)?|modif(y|ies|ied|ying)|edit(s|ed|ing)?|updat(e|ed|ing)"
_RETYPE = f"{_ALTER}|retyp(e|ed|ing)|cast(ing)?|convert(ed|ing)?|switch(ed|ing)?|mak(e|ing)|turn"
#: The first that fits is taken. Each has X in it, so that the change is of X and of nothing else.
_CHANGES = {
    "retype": _any(
        f"""(({_RETYPE}) {_ITS}((data ?)?type (of|for|on) {_ITS})?X( (data ?)?type)?|
        ((data ?)?type of {_ITS})?X( type)?( ({_BE}))? ({_RETYPE}|becomes?|became|was|were))
        ( from (an? )?{_TYPE})?( (to|into|as))?( be)?( an?)? (?P<to>{_TYPE})( type)?"""
    ),
    "retype:": _any(
        f"""({_ALTER}) {_ITS}((data ?)?type of {_ITS}X|X (data ?)?type)|retyp(e|ing) {_ITS}X|
        type of {_ITS}X( ({_BE}))? ({_ALTER})"""
    ),
    "rename": _any(
        f"""(renam(e|es|ed|ing)( of)? {_ITS}X|X ({_BE}) renamed|X to rename|
        ({_ALTER}) the name of {_ITS}X)( (to|as) (?P<to>[^\\sXY]+))?"""
    ),
    "drop": _any(
        f"""(drop(s|ped|ping)?|(remov|delet|deprecat|retir|disabl|exclud)(e|es|ed|ing)|kill(ing)?|
        (get(ting)?|got) rid of|removal of|los(e|t|ing)|block(ed|ing)?|paus(e|ed|ing)|
        turn(ing)? off|stop(ped|ping)? syncing|without) {_ITS}X|
        X (({_BE}) (dropped|removed|deleted|gone|paused|disabled|blocked)|(goes|went) (away|down)|
        disappear(s|ed)?|stop(s|ped)( syncing)?|(?P<safe>safe) to (drop|remove|delete))"""
    ),
    "values": _any(
        f"""({_ALTER}|fix(ing)?|refactor(ing)?|touch(ing)?|redefin(e|ing))( (to|in|of))? {_ITS}
        (({_CONTENT}) (of|in|for|behind) {_ITS}X|(how|way) {_ITS}X is (calculated|computed|defined)|
        X( ({_CONTENT}))?)|
        (({_CONTENT}) (of|in) {_ITS})?X( ({_CONTENT}))? (changes?|changed|
        ({_BE}|goes|has) (changed|wrong|bad|incorrect|null|nulls|off|corrupt(ed)?))|
        (bug|error|mistake) in {_ITS}X"""
    ),
}
#: A change is one that might be made, and not one that was, or an order to make it.
_SUPPOSED = _any(
    """if|safe|safely|before|impacts?|effects?|affect\\w*|breaks?|happens?|radius|risks?|
    consequences?|(can|could|may|should) (i|we)|ok|okay|warn|notify|tell|inform"""
)
_OF_IMPACT = _any(
    """if|when|before|(is|would) it( be)?|it|safe|safely|ok|okay|fine|possible|impact(s|ed)?|
    effects?|affect(s|ed|ing)?|break(s|ing)?|broken?|fails?|happens?|blast radius|risks?|
    consequences?|analysis|go wrong|stops? working|changes?|will|would|could|should|may|might|must|
    need|needs|want|(am )?(going|planning|about|thinking (of|about))|am|plan|like|were|gets?|
    someone|somebody|they|who|whom|warn(ed)?|notif(y|ied)|tell|told|inform(ed)?|contact|alert|know|
    ping|talk|heads up|cares?|owners?|teams?|people|anyone|downstream|tests?|without|depends?|uses?|
    about|fivetran|(?<=to )(fix|update)"""
)
_TARGET = _any(
    f"""Y (will |would )?(break|fail|change|({_BE}) (affected|impacted|broken))|
    (breaks?|affects?|impacts?) {_ITS}Y|(impact|effect|happens?) (on|to) {_ITS}Y"""
)
_TOUCHES = _any(
    f"""(impacts?|effects?|blast radius|impact analysis) (of|for) {_ITS}X|X (affects?|impacts?)|
    (affected|impacted) by {_ITS}X|(warn|notify) about {_ITS}X"""
)
#: Each topic's cues, and the other words that mean nothing more beside them.
_CUES = {
    Topic.UNUSED: (
        _any(
            f"""(columns|fields) (of|in|on) {_ITS}X (are (unused|(not|never) (used|read)))|
            X (columns|fields) are (unused|(not|never) (used|read))|
            unused (columns|fields)( are there)? (of|in|on) {_ITS}X"""
        ),
        _any("downstream"),
    ),
    Topic.FILTERS: (
        _any(
            f"""(filters|conditions)( (are|get))?( (apply|applied|there))? (to|on|in|of|
            for) {_ITS}X|
            how (is|are) {_ITS}X filtered|
            (are [a-z]+ed [a-z]+s|(which|what) (rows|records) (are|get))[ ]
            (included in|counted in|(filtered|left) out (of|from|in)|excluded (from|in)) {_ITS}X|
            does {_ITS}X (include|exclude|count|filter out) [a-z]+ed [a-z]+s$"""
        ),
        _any("applied"),
    ),
    Topic.GAPS: (
        _any(
            """((could|can|did|was|were|is|are|has|have) )?not( (you|we|be|been|get|
            fully))* trace(d|able)?|(fail(ed)?|unable) to (trace|parse)|not be parsed|untrace(d|
            able)|gaps?|blind spots?|(fully|completely) traced|(is|are|was|
            were)( X| everything| all)? traced|(missing|unknown|incomplete|no) lineage|
            lineage( (of|for) (the )?X)? (is )?(complete|incomplete|missing|unknown)"""
        ),
        _any("lineage|tracing|why|was|were|parts?|upstream"),
    ),
    Topic.COST: (
        _any(
            """costs?|costing|mar|monthly active rows|paid rows|expensive|
            (we|i) (pay|paying|spend|spending)|fivetran (spend|bill|usage)"""
        ),
        _any("much|many|most|fivetran|us|connections?|connectors?|sync|syncing|this month|per"),
    ),
    Topic.FRESHNESS: (
        _any(
            """stale(ness)?|fresh(ness)?|(not )?up to date|out of date|outdated|late|delayed|
            lagging|(is|are|how) (current|recent|old)|X current|(is|are) behind$|X behind$|
            last( (get|got))? (sync(ed)?|updated?|refresh(ed)?|load(ed)?)|
            (synced|updated|refreshed|loaded) last|
            last time (the )?X (was )?(synced|updated|refreshed|loaded)"""
        ),
        _any("why|when|since|was|were|did|fivetran|running|today|now|behind|feeding|get"),
    ),
    Topic.PII: (
        _any(
            """(personal(ly identifiable)?|sensitive|private)( (data|info|information))?|pii|gdpr|
            (?<=X )(hashed|masked)"""
        ),
        _any(
            """gets?|receives?|sent|contains?|containing|holds?|holding|includes?|stored?|stores|keep|kept|shows?|
            showing|expos(e|es|ed|ing)|see|reach(es)?|go|goes|flows?|ends? up|lives?|carry|carries|
            uses?|considered|classified|marked|flagged|tagged|counts? as|as|kinds?|sort|much|
            relevant|sent(?= to|$)"""
        ),
    ),
    Topic.TESTS: (_any("tests?|tested"), _any("covers?|covering|checks?|runs?|exist|defined")),
    Topic.OWNER: (
        _any("owns|owners?|owned|ownership|responsible|maintains|maintainer|in charge|looks after"),
        _any("who|whom|team|person"),
    ),
}
_ASK_WHOM = _any("who (do|should|can) (i|we) (ask|contact|talk to) about")
#: The subject of the first kind of verb is upstream of its object, and of the second downstream.
_FEEDS = """feed(s|ing)?|fed|flow(s|ing)?|go(es)?|ends? up|reach(es)?|power(s|ed)?|drives?|driven|
    populate[sd]?|contributes?|affects?|influences?|makes? up|appears?|shows? up|gets? (in)?to|
    upstream|behind|sent(?= to|$)"""
_READS = """use[sd]?|using|read(s|ing)?|depend(s|ing|ent)?|rel(y|ies|ying)|referenc(e|es|ed|ing)|
    refs?|consume[sd]?|selects?|quer(y|ies|ied)|pull(s|ing)?|needs?|show(s|n|ing)?|display(s|ed)?|
    expose[sd]?|see|comes?|coming|originates?|downstream|
    (built|based|derived|calculated|computed|made|sourced|pulled|created)(?= (from|on|off|of|using|
    with))"""
_FLOW = _any(f"(?P<feeds>{_FEEDS})|{_READS}")
_PASSIVE = _any(
    "fed|powered|driven|populated|used|referenced|consumed|queried|shown|displayed|exposed"
)
_UP = _any(
    """calculat(e|es|ed|ion)|comput(e|es|ed|ation)|deriv(e|es|ed|ation)|buil(d|ds|t)|made( up)?|
    creat(e|es|ed)|produce[sd]?|generate[sd]?|determine[sd]?|sourced|works? out|worked out|
    formula|(business )?logic|sql|origins?|provenance|inputs?|parents?|ancestors?|dependencies|
    (?<=does X )(count|measure|sum)$|
    back(wards?)?|how( is| are| do we) (the )?(X defined|define)|gets? (the |its |their )?X from|
    X gets?( its| their)?( data| values| rows)? from|sources?( (columns?|fields?|tables?|systems?|
    data))?(?= (of|for|behind) |$)"""
)
_DOWN = _any(
    "(?<=X )unused|usages?|consumers?|readers?|dependents|dependants|children|descendants|forwards?"
)
_LINEAGE = _any("lineage|trace|follow")
_OF_FLOW = _any(
    """who|anyone|anybody|its|their|raw|original|directly|indirectly|direct|gets?|explain|top|off|
    (owns|owners of) the (dashboards|reports)|fivetran|connectors?|connections?|places|things|other|
    joins?|filters?|as|underlying"""
)
_ABOUT = _any(
    """means?|meaning|represents?|stands? for|definition|description|describe|define|documented|
    (data ?)?type|tell (me|us) about|(used )?for$|purpose"""
)
_BARE = _any("^((what (is|are)|explain) )?(the )?X$")
#: "Who owns the source of X" is not about X.
_OF_ANOTHER = _any(f"({_SHOWN}|sources?|tables|models|systems?) (of|for|on|with) {_ITS}X")
_PART_OF_X = _any(f"column|field|(columns|fields) (of|in|on) {_ITS}X|X (columns|fields)")
_AGAIN = _any(f"^((what|how) about|and( for| in)?|same for) {_ITS}X$")
_COLUMNS = _any(
    f"(columns|fields)( (are|exist))?( there)? (of|in|on) {_ITS}X|(columns|fields) does {_ITS}X "
    f"(have|contain|include)|X (columns|fields)$|^what does {_ITS}X contain$"
)
_WHERE = _any(
    f"""(have|has|contains?|containing|holds?|includes?|stores?|keep|find|with|is there) (an? |
    any )?{_ITS}X$|^where (is|are) {_ITS}X( (stored|kept|defined))?$|X lives?$|X in$"""
)
_TOPIC_FIRST = re.compile(
    r"^(?:(?:about|for|regarding|i (?:am )?looking at) )?(?:the )?X (?=wh|how|is|does|can)(.*)"
)
_NEXT_CLAUSE = re.compile(r" and (?=(?:what|which|who|whom|where|when|how|is|are|does|do|can) )")
_IT = _any("it|they|them|its")


def intents_in(template: str) -> list[Intent]:
    """One for each clause. None, unless all of it is understood."""
    text = template
    while (shorter := " ".join(_POLITE.sub(" ", text).split())) != text:
        text = shorter
    if found := _TOPIC_FIRST.match(text):  # "X: where does it come from?"
        text = _IT.sub("X", found[1], 1) if _IT.search(found[1]) else text
    first, *others = _NEXT_CLAUSE.split(text)
    if others and "Y" not in text:
        clauses = [first, *(each if "X" in each else _IT.sub("X", each, 1) for each in others)]
        parts = [_intent(clause) for clause in clauses if "X" in clause]
        if len(parts) == len(clauses) and all(parts):
            return list(dict.fromkeys(filter(None, parts)))
    whole = _intent(text)
    return [whole] if whole and (not others or whole.topic == Topic.IMPACT) else []


def _intent(text: str) -> Intent | None:
    # "Which customers ..." asks for rows, and "X and Y" for two answers.
    if re.search(r"\b(which|many) X|[XY] (and|or) (the )?[XY]", text):
        return None
    text = " ".join(_ASIDES.sub(" ", _ACTOR.sub("someone", text)).split())
    intent = _impact(text) or _cued(text) or _flow(text) or _lookup(text)
    if not intent:
        return None
    if intent.topic in (Topic.OWNER, Topic.TESTS, Topic.ABOUT) and _OF_ANOTHER.search(text):
        return None
    is_list = intent.topic in (Topic.PII, Topic.GAPS, Topic.COLUMNS, Topic.TESTS, Topic.UNUSED)
    return intent._replace(
        wants_dashboards=bool(re.search(rf"\b({_SHOWN})\b", text))
        and not re.search(r"\b(tables?|models?|columns?)\b", text),
        needs_column=not is_list and bool(_PART_OF_X.search(text)),
        wants_columns=bool(re.search(r"\b(columns|fields)\b", text)),
    )


def _is_spent(text: str, *understood: re.Pattern[str]) -> bool:
    for pattern in (*understood, _FILLER):
        text = pattern.sub(" ", text)
    return not text.strip()


def _impact(text: str) -> Intent | None:
    if "Y" in text and not _TARGET.search(text):
        return None
    for kind, pattern in _CHANGES.items():
        if found := pattern.search(text):
            rest, to = text.replace(found[0], " ", 1), found.groupdict().get("to")
            is_supposed = _SUPPOSED.search(rest) or found.groupdict().get("safe")
            # Whatever follows "X and" is changed too.
            is_more = re.match(r" (and|or) (?!wh|how|is|does)", text[found.end() :])
            if is_supposed and not is_more and _is_spent(rest, _OF_IMPACT):
                if kind == "drop" and _STOPS.search(found[0]):
                    return Intent(Topic.IMPACT, "stop")
                return Intent(Topic.IMPACT, f"{kind}:{to}" if to else kind)
            return None
    if _TOUCHES.search(text) and "if" not in text.split() and _is_spent(text, _OF_IMPACT):
        return Intent(Topic.IMPACT, "values")
    return None


def _cued(text: str) -> Intent | None:
    if _ASK_WHOM.search(text) and "Y" not in text and _is_spent(text, _ASK_WHOM):
        return Intent(Topic.OWNER)
    for topic, (cue, beside) in _CUES.items():
        if "Y" not in text and cue.search(text) and _is_spent(text, cue, beside):
            # "Where does PII come from" and "what does X own" are other questions.
            return None if re.search(r"\bfrom$", text) else Intent(topic)
    return None


def _flow(text: str) -> Intent | None:
    if not _is_spent(text, _FLOW, _UP, _DOWN, _LINEAGE, _OF_FLOW) and not _is_spent(
        text, _UP, _FLOW, _DOWN, _LINEAGE, _OF_FLOW
    ):
        return None
    verbs = list(_FLOW.finditer(text))
    if "Y" in text:
        start, end = sorted((text.index("X"), text.index("Y")))
        is_between = any(start < verb.start() < end for verb in verbs)
        is_closed = re.match(r"(how )?(is|are|do|does|can) ", text)
        return Intent(Topic.LINK) if is_between and is_closed else None
    ways = {_way(text, verb) for verb in verbs}
    if not ways:
        ways = {way for way, cue in ((Topic.UP, _UP), (Topic.DOWN, _DOWN)) if cue.search(text)}
        # "Who built X" asks for a person, and in "what does X determine" X is the cause.
        if Topic.UP in ways and re.search(
            r"\bwho\b|does (the )?X (?!get|count|measure|sum)|(of|for|to)$", text
        ):
            return None
    if ways == {Topic.UP, Topic.DOWN} and "upstream" in text and "downstream" in text:
        return Intent(Topic.LINEAGE)
    if not ways and _LINEAGE.search(text):
        return Intent(Topic.LINEAGE)
    return Intent(ways.pop()) if len(ways) == 1 else None


def _way(text: str, verb: re.Match[str]) -> Topic:
    """Which way to look from X, by the side of the verb that it is on."""
    word, after = verb[0], text[verb.end() :]
    is_subject = "X" not in after
    if word in ("upstream", "downstream", "behind"):
        is_subject = is_subject and after.startswith(" of") and "X" in text
    is_read = word == "read" and not re.search(r"\b(do|does)\b", text)
    if _PASSIVE.fullmatch(word) or (is_read and (is_subject or after.startswith(" by"))):
        is_subject = not is_subject
    elif verb["feeds"]:  # "What flows from X"
        is_subject ^= after.startswith((" from", " off"))
    elif not is_subject and re.match(r" (to|for|in|into) | (the )?X from$", after):
        return Topic.UP  # "What do we use to build X", "where do we read X from"
    elif word.startswith("show") and after.startswith(" on"):
        return Topic.DOWN if is_subject else Topic.UP
    return Topic.DOWN if is_subject == bool(verb["feeds"]) else Topic.UP


def _lookup(text: str) -> Intent | None:
    if "Y" in text:
        return None
    if _AGAIN.match(text):
        return Intent(Topic.AGAIN)
    for topic, cue in ((Topic.COLUMNS, _COLUMNS), (Topic.ABOUT, _ABOUT), (Topic.WHERE, _WHERE)):
        if cue.search(text) and _is_spent(text, cue, _any("explain|its|kind")):
            return Intent(topic)
    return Intent(Topic.ABOUT, is_bare=True) if _BARE.match(text) else None
