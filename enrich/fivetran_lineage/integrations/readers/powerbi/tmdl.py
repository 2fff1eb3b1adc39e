"""Turns TMDL into the shape that model.bim has."""

import re
from pathlib import Path

from fivetran_lineage.io.errors import InputError
from fivetran_lineage.io.files import read_text
from fivetran_lineage.io.responses import Json

_NAME = r"'(?:[^']|'')*'"
_PROPERTY = re.compile(r"(\w+)\s*:\s*(.*)")
_OBJECT = re.compile(rf"(\w+)(?:\s+({_NAME}|[^=]*?))?\s*(?:=\s*(.*))?")
_COLUMN = re.compile(rf"({_NAME}|[^.]*)\.(.*)")
_LISTS = {"hierarchy": "hierarchies"}
_PARTS = ("tables", "expressions", "functions", "relationships", "roles", "dataSources", "refs")
_FENCE = "```"


def model_of(files: list[Json]) -> tuple[Json, list[str]]:
    """Also gives the tables that are missing, or cut short before their source."""
    parts = files + [top.get("createOrReplace", {}) for top in files]
    parts += [database for part in parts for database in part.get("databases", [])]
    parts += [model for part in parts for model in part.get("models", [])]
    model: Json = {kind: [each for part in parts for each in part.get(kind, [])] for kind in _PARTS}
    model["tables"] = _joined(model["tables"])
    for table in model["tables"]:
        for partition in table.get("partitions", []):
            source = partition.get("source", {})
            kind = {"type": partition.get("expression")}
            partition["source"] = (
                source | kind | {"query": source.get("query", {}).get("expression")}
            )
    for relationship in model["relationships"]:
        for end in ("from", "to"):
            if named := _COLUMN.fullmatch(relationship.get(f"{end}Column", "")):
                relationship[f"{end}Table"] = _unquoted(named[1])
                relationship[f"{end}Column"] = _unquoted(named[2])
    whole = {t["name"] for t in model["tables"] if t.keys() & {"partitions", "calculationGroup"}}
    wanted = [table["name"] for table in model["tables"]]
    wanted += [_unquoted(r["name"][6:]) for r in model["refs"] if r["name"].startswith("table ")]
    return model, sorted(set(wanted) - whole)


def _joined(tables: list[Json]) -> list[Json]:
    """A table may be declared in several files."""
    by_name: dict[str, Json] = {}
    for table in tables:
        known = by_name.setdefault(table["name"], {})
        for key, value in table.items():
            known[key] = known.get(key, []) + value if isinstance(value, list) else value
    return list(by_name.values())


def parse_file(path: Path) -> Json:
    top: Json = {}
    lines = re.split(r"\r?\n", read_text(path).expandtabs(4))[::-1]
    count = len(lines)
    stack: list[tuple[int, Json]] = [(-1, top)]
    while lines:
        line = lines.pop()
        depth, line, where = _depth(line), line.strip(), f"{path}, line {count - len(lines)},"
        if not line or line.startswith("//"):
            continue
        while stack[-1][0] >= depth:
            stack.pop()
        parent = stack[-1][1]
        if found := _PROPERTY.fullmatch(line):
            is_quoted = re.fullmatch(r'".*"', found[2])
            parent[found[1]] = found[2][1:-1].replace('""', '"') if is_quoted else found[2]
        elif found := _OBJECT.fullmatch(line):
            kind, name, value = found.groups()
            item: Json = {"name": _unquoted(name)} if name else {}
            if value == _FENCE and _FENCE not in map(str.strip, lines):
                raise InputError(f"{where} opens a formula with ``` that is never closed.")
            if value is not None:
                item["expression"] = _expression(value, lines, depth, is_named=bool(name))
            if name:
                parent.setdefault(_LISTS.get(kind, f"{kind}s"), []).append(item)
            else:
                parent[kind] = item
            stack.append((depth, item))
        elif not depth:
            raise InputError(f"{where} is not TMDL. Correct it, or save the project again.")
    return top


def _expression(first: str, lines: list[str], depth: int, is_named: bool) -> str:
    """Takes its further lines, which lie deeper than the properties that follow them."""
    taken = []
    if first == _FENCE:
        while lines and (line := lines.pop()).strip() != _FENCE:
            taken.append(line)
        return "\n".join(taken)
    least = depth + (5 if is_named else 1)
    if not first:
        least = min(
            least, max(depth + 1, next((_depth(x) for x in reversed(lines) if x.strip()), 0))
        )
    while lines and (not lines[-1].strip() or _depth(lines[-1]) >= least):
        taken.append(lines.pop())
    return "\n".join([first, *taken]).strip()


def _depth(line: str) -> int:
    return len(line) - len(line.lstrip())


def _unquoted(name: str) -> str:
    return name[1:-1].replace("''", "'") if re.fullmatch(_NAME, name) else name
