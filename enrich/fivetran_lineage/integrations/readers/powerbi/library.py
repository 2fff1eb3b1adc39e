"""M's operators, and its functions of text, lists and records."""

import operator
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import reduce
from typing import Any, NoReturn

from fivetran_lineage.integrations.readers.formulas.ways import (
    AGGREGATED,
    CHANGED,
    CONDITION,
    COUNTED,
    through,
)
from fivetran_lineage.integrations.readers.powerbi.frames import Frame, lost, untraced
from fivetran_lineage.integrations.readers.powerbi.steps import STEPS
from fivetran_lineage.integrations.readers.powerbi.tables import MAKERS
from fivetran_lineage.integrations.readers.powerbi.values import (
    ANY_NAME,
    ERROR,
    HOLE,
    MODELS,
    SCALARS,
    Data,
    File,
    Names,
    Place,
    Row,
    cell_of,
    combine,
    frame_from,
    is_known,
    text_in,
    value_in,
)

#: The functions that reach no data but their arguments.
_PURE = re.compile(
    r"#(?!shared|sections)\w+|(?:Table|List|Record|Text|Number|Date\w*|Time|Duration|Binary\w*"
    r"|Json|Xml|Csv|Lines|Splitter|Combiner|Replacer|Comparer|Logical|Character|Int\d+|Currency"
    r"|Decimal|Double|Single|Byte|Percentage|Guid|Value|Type|Uri|Error|Function)\.\w+"
)
#: The names of M's library that are values, and not functions.
CONSTANT = re.compile(
    r"#infinity|#nan|\w+\.Type|Culture\.Current|Number\.(?:E|PI|NaN|Epsilon|\w+Infinity)"
    r"|(?:BinaryEncoding|BinaryOccurrence|BufferMode|ByteOrder|Compression|CsvStyle|Day|ExtraValues"
    r"|GroupKind|JoinAlgorithm|JoinKind|JoinSide|MissingField|Occurrence|Order|PercentileMode"
    r"|Precision|QuoteStyle|RankKind|RelativePosition|RoundingMode|TextEncoding|TraceLevel)\.\w+"
)
_AGGREGATE = re.compile(r"List\.(?:Sum|Average|Min|Max|Median|Mode|Product|StandardDeviation)")
#: What a function raises when an argument is of another shape than the usual one.
_UNUSUAL = (TypeError, ValueError, AttributeError, LookupError, ArithmeticError)
#: The longest text or list that is worked out.
MAX_LENGTH = 200_000
_OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "=": operator.eq,
    "<>": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "and": operator.and_,
    "or": operator.or_,
}


def operate(sign: str, left: Any, right: Any) -> Any:
    if sign in ("as", "meta"):
        # A template is saved without its parameters' values.
        is_unset = left is None and isinstance(right, dict) and right.get("IsParameterQuery")
        return Data() if is_unset else left
    if sign == "&":
        return _concatenate(left, right)
    if sign == "??" and not isinstance(left, Data):
        return right if left is None else left
    if sign in ("and", "or") and any(each is (sign == "or") for each in (left, right)):
        return sign == "or"
    if sign in ("=", "<>") and None in (left, right) and isinstance(left or right, Frame | Place):
        return sign == "<>"
    if isinstance(left, SCALARS) and isinstance(right, SCALARS):
        with suppress(*_UNUSUAL):
            return _OPERATORS[sign](left, right)
    return Data(cell_of([left, right]))


def _concatenate(left: Any, right: Any) -> Any:
    for kind in (str, list):
        if isinstance(left, kind) and isinstance(right, kind):
            joined = operator.add(left, right)
            return joined if len(joined) <= MAX_LENGTH else Data(untraced("its query is too long"))
    if isinstance(left, dict) and isinstance(right, dict):
        return left | right
    if isinstance(left, Row) and isinstance(right, dict):
        return Row(left.frame.put(frame_from(right).named))
    if isinstance(left, Frame | File) and isinstance(right, Frame | File):
        return combine([frame_from(left), frame_from(right)])
    text = text_in(left) + text_in(right)
    return Data(cell_of([left, right]), text if len(text) <= MAX_LENGTH else HOLE)


def field_of(value: Any, name: str, is_optional: bool = False) -> Any:
    if isinstance(value, dict):
        return value.get(name, None if is_optional else ERROR)
    if isinstance(value, Place) and value.system == MODELS:
        return value
    if isinstance(value, Frame) and value.typed is not None:
        return [row.get(name) for row in value.typed]
    if isinstance(value, File) and value.kind == "document":
        return replace(value, within=(*value.within, name))
    if isinstance(value, Row | Frame | File):
        return value_in(frame_from(value), name)
    return value if value is ERROR else Data(through(cell_of(value), CHANGED))


def item_of(value: Any, key: Any) -> Any:
    if isinstance(value, Frame) and value.typed and is_known(key):
        if isinstance(key, dict):
            return next((row for row in value.typed if key.items() <= row.items()), ERROR)
        value = value.typed
    if isinstance(value, list) and isinstance(key, float):
        return value[int(key)] if 0 <= key < len(value) else ERROR
    if isinstance(value, File) and value.kind == "document":
        return value
    if isinstance(value, Frame | File):
        frame = frame_from(value)
        tested = cell_of(key) + (frame.cells(key) if isinstance(key, dict) else [])
        return Row(STEPS["SelectRows"](frame, lambda _: Data(tested)))
    return Data(through(cell_of(value), CHANGED) + through(cell_of(key), CONDITION))


def call(name: str, *arguments: Any) -> Any:
    first = arguments[0] if arguments else None
    if first is ANY_NAME and name in _CASES and not arguments[1:]:
        return first
    with suppress(*_UNUSUAL):
        if name in _OF_KNOWN and all(map(is_known, arguments)):
            result = _OF_KNOWN[name](*map(_whole, arguments))
            if not isinstance(result, str | list) or len(result) <= MAX_LENGTH:
                return float(result) if type(result) is int else result
        if function := _OF_ANY.get(name) or MAKERS.get(name):
            return function(*arguments)
        if name.startswith("Table.") and (step := STEPS.get(name.removeprefix("Table."))):
            return step(frame_from(first), *arguments[1:])
    return _unknown(name, arguments)


def _whole(value: Any) -> Any:
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _unknown(name: str, arguments: tuple[Any, ...]) -> Any:
    """Its result comes from all of its arguments, unless it can reach other data."""
    frames = [frame_from(each) for each in arguments if isinstance(each, Frame | File)]
    is_table = name.startswith("Table.")
    if not _PURE.fullmatch(name) or (is_table and any(each.everything() for each in frames)):
        return lost(f"its query uses {name}, which is not traced", *frames)
    if name.startswith(("Splitter.", "Combiner.")):
        return lambda *values: Data(cell_of(list(values)))
    given = [each for each in arguments if not callable(each)]
    cell = cell_of(given)
    for function in filter(callable, arguments):
        result = function(Data(cell), Data(cell))
        way = CONDITION if name in ("List.Select", "List.Sort") else CHANGED
        cell = cell + through(cell_of(result), way)
    # Over a list of a row's own values, it is no aggregate.
    is_column = bool(given) and not isinstance(given[0], list)
    if is_column and name in ("List.Count", "List.NonNullCount"):
        return Data(through(cell, COUNTED))
    return Data(through(cell, AGGREGATED if is_column and _AGGREGATE.fullmatch(name) else CHANGED))


def _transform(items: Any, function: Callable[..., Any]) -> Any:
    if isinstance(items, Names):
        before = items.item or (lambda name: name)
        return Names(items.frame, lambda name: function(before(name)))
    if isinstance(items, list):
        return [function(each) for each in items]
    # A list of unknown length stands for any of its items.
    result = function(items)
    return Data(cell_of(result)) if is_known(result) or isinstance(result, list) else result


def _select(items: Any, function: Callable[..., Any]) -> list[Any]:
    tests = [function(each) for each in _listed(items)]
    if not all(isinstance(test, bool) for test in tests):
        _give_up()
    return [item for item, test in zip(items, tests, strict=True) if test]


def _give_up() -> NoReturn:
    """The call is then treated as one of a function that is not worked out."""
    raise TypeError


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else _give_up()


def _join(items: Any, separator: str = "") -> Any:
    texts = [each for each in _listed(items) if each is not None]
    return reduce(lambda a, b: _concatenate(_concatenate(a, separator), b), texts) if texts else ""


def _substitute(text: Any, old: str, new: Any) -> Any:
    if not isinstance(text, str | Data) or not old or old not in text_in(text):
        return text if isinstance(text, str) and isinstance(old, str) else _give_up()
    result = _join(list(text_in(text).split(old)), new)
    return result if isinstance(text, str) else Data(cell_of([text, new]), text_in(result))


def _format(text: str, values: Any, *_: Any) -> Any:
    def piece(part: str) -> Any:
        found = re.fullmatch(r"#\{(\d+)\}|#\[(.*)\]", part)
        return call("Text.From", values[found[2] or int(found[1])]) if found else part

    return _join([piece(part) for part in re.split(r"(#\{\d+\}|#\[[^\]]*\])", text)])


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else _give_up()


def _zip(lists: list[Any]) -> Any:
    if all(isinstance(each, Names) and each.frame is lists[0].frame for each in lists):
        return Names(lists[0].frame, lambda n: [e.item(n) if e.item else n for e in lists])
    return [list(each) for each in zip(*map(_listed, lists), strict=True)]


def _generate(start: Any, test: Any, step: Any, select: Any = lambda state: state) -> Any:
    """Two rounds show what a loop reads, such as the pages of an API."""
    first = start()
    results = [select(first), select(step(first))]
    if all(isinstance(each, Frame) for each in results):
        return combine(results)
    if isinstance(results[0], File):
        return results[0]
    return Data(cell_of(results) + through(cell_of(test(first)), CONDITION))


def _same_source(value: Any, *_: Any) -> Any:
    """A file's rows are the same file's, however its lists are put together."""
    return value if isinstance(value, File | Frame) else _give_up()


def _flatten(lists: Any) -> Any:
    if isinstance(lists, list):
        return [item for each in lists for item in _listed(each)]
    return _same_source(lists)


_CASES = {"Text.Lower", "Text.Upper", "Text.Proper", "Text.Trim", "Text.Clean"}
#: These are worked out if every argument is known.
_OF_KNOWN: dict[str, Callable[..., Any]] = {
    "Text.Lower": str.lower,
    "Text.Upper": str.upper,
    "Text.Proper": str.title,
    "Text.Trim": str.strip,
    "Text.TrimStart": str.lstrip,
    "Text.TrimEnd": str.rstrip,
    "Text.Clean": lambda text: re.sub(r"[\x00-\x1f]", "", text),
    "Text.From": lambda value: str(value) if type(value) is int else _as_text(value),
    "Number.ToText": lambda value: str(value) if type(value) is int else _give_up(),
    "Text.Length": len,
    "Text.Start": lambda text, count: text[:count],
    "Text.End": lambda text, count: text[max(len(text) - count, 0) :],
    "Text.Middle": lambda text, start, count=None: text[start:][:count],
    "Text.Range": lambda text, start, count=None: text[start:][:count],
    "Text.Split": lambda text, separator: text.split(separator),
    "Text.Remove": lambda text, signs: "".join(c for c in text if c not in signs),
    "Text.Contains": lambda text, part: part in text,
    "Text.StartsWith": lambda text, part: text.startswith(part),
    "Text.EndsWith": lambda text, part: text.endswith(part),
    "Text.BeforeDelimiter": lambda text, sign: text.partition(sign)[0],
    "Text.AfterDelimiter": lambda text, sign: text.partition(sign)[2],
    "Character.FromNumber": lambda code: chr(code) if 0 < code < 128 else _give_up(),
    "List.Contains": lambda items, item: item in items,
    "List.Count": lambda items: len(_listed(items)),
    "List.IsEmpty": lambda items: not _listed(items),
    "List.First": lambda items: items[0],
    "List.Last": lambda items: items[-1],
    "List.FirstN": lambda items, count: items[:count],
    "List.Skip": lambda items, count=1: items[count:],
    "List.Distinct": lambda items: list(dict.fromkeys(items)),
    "List.Difference": lambda items, others: [each for each in items if each not in others],
    "List.RemoveItems": lambda items, others: [each for each in items if each not in others],
    "List.Intersect": lambda lists: [x for x in lists[0] if all(x in each for each in lists)],
}
_OF_ANY: dict[str, Callable[..., Any]] = {
    **dict.fromkeys(
        ("List.Buffer", "Binary.Buffer", "Value.ReplaceType", "Value.ReplaceMetadata"),
        lambda value, *_: value,
    ),
    **dict.fromkeys(("List.First", "List.Last", "List.RemoveNulls"), _same_source),
    **dict.fromkeys(("Binary.Decompress", "Text.FromBinary", "Text.ToBinary"), _same_source),
    "Function.Invoke": lambda function, arguments: function(*arguments),
    "Function.InvokeAfter": lambda function, _: function(),
    "List.Accumulate": lambda items, seed, function: reduce(function, _listed(items), seed),
    "List.Combine": _flatten,
    "List.Generate": _generate,
    "List.Select": _select,
    "List.Transform": _transform,
    "List.Zip": _zip,
    "Record.Field": lambda record, name: field_of(record, _as_text(name)),
    "Record.FieldOrDefault": lambda record, name, default=None: operate(
        "??", field_of(record, _as_text(name), True), default
    ),
    "Record.FieldNames": lambda r: list(r) if isinstance(r, dict) else Names(frame_from(r)),
    "Record.FieldValues": lambda record: list(record.values()),
    "Record.SelectFields": lambda r, names, *_: Row(STEPS["SelectColumns"](frame_from(r), names)),
    "Table.Column": lambda table, name: field_of(table, _as_text(name)),
    "Table.First": lambda table, *_: item_of(table, 0.0),
    "Table.Last": lambda table, *_: Row(frame_from(table)),
    "Text.Combine": _join,
    "Text.Format": _format,
    "Text.Replace": _substitute,
}
