"""Puts users' text into Markdown and Mermaid, where it stays text."""

import re
from collections.abc import Iterable, Mapping, Sequence

#: An underscore within a word is no emphasis, and names are full of them.
_SPECIAL = re.compile(r"[\\`*\[\]|~$!]|(?<!\w)_+|_+(?!\w)|^[#+=-]")
#: GitHub would notify @someone, and link a web address.
_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", "@": "@&#8203;", "://": ":&#8203;//"}


def text(value: object) -> str:
    plain = " ".join(str("" if value is None else value).split())
    escaped = _SPECIAL.sub(lambda found: "".join(f"\\{mark}" for mark in found[0]), plain)
    return re.sub("[&<>@]|(?<=http)://|(?<=https)://", lambda found: _ENTITIES[found[0]], escaped)


def table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [f"| {' | '.join(map(text, row))} |" for row in (headings, *rows)]
    return "\n".join([lines[0], "|" + "---|" * len(headings), *lines[1:]])


def code(source: str, language: str) -> str:
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", source)), default=0))
    return f"{fence}{language}\n{source}\n{fence}"


def flowchart(
    labels: Mapping[str, str],
    arrows: Iterable[tuple[str, str]],
    colours: Mapping[str, str] | None = None,
) -> str:
    names = {id: f"n{number}" for number, id in enumerate(labels)}
    lines = [f'{names[id]}["{_label(label)}"]' for id, label in labels.items()]
    lines += [f"{names[a]} --> {names[b]}" for a, b in arrows if a in names and b in names]
    fills = ((names[id], fill) for id, fill in (colours or {}).items() if id in names)
    lines += [f"style {name} fill:{fill},color:#111" for name, fill in fills]
    return code("\n  ".join(["flowchart LR", *lines]), "mermaid")


def _label(label: str) -> str:
    return re.sub(r"[^\w .,-]", lambda found: f"#{ord(found[0])};", " ".join(label.split())[:80])
