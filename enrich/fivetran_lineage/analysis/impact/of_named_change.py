"""The impact of one change that a person names."""

from fivetran_lineage.analysis.impact.mitigations import mitigations
from fivetran_lineage.analysis.impact.model import Change, ChangeType, Impact
from fivetran_lineage.analysis.impact.spread import Spread
from fivetran_lineage.analysis.views import View
from fivetran_lineage.graph.model import Kind
from fivetran_lineage.io.errors import InputError

_FORMS = "drop, rename, rename:NAME, retype:TYPE or values"


def impact_of(view: View, typed: str, change: str = "drop") -> Impact:
    """`typed` names a column, a table or a Fivetran connection."""
    kind, to = _parse(change, view.dialect)
    if ids := _connection(view, typed):
        kind, to = ChangeType.STOP, None
    ids = ids or [view.find_node(typed)]
    view.require_known_readers(ids[0])
    if kind == ChangeType.RETYPE and ids[0] in view.outline.tables:
        raise InputError(
            f"'{typed}' is not a column, so it has no type to change. Name a column, as "
            "table.column."
        )
    changes = [Change(id, kind, to) for id in ids]
    affected = Spread(view, changes).affected()
    return Impact(changes, affected, mitigations(view, changes, affected))


def _parse(change: str, dialect: str) -> tuple[str, str | None]:
    kind, _, to = (part.strip() for part in change.partition(":"))
    kind = kind.lower()
    if kind == ChangeType.RETYPE and to:
        from fivetran_lineage.sql.inspection.retyping import is_type

        if not is_type(to, dialect):
            raise InputError(f"'{to}' is not a SQL type. Write it as in retype:varchar.")
    elif kind != ChangeType.RENAME and (to or kind not in (ChangeType.DROP, ChangeType.VALUES)):
        raise InputError(f"The change '{change}' is not known. Use {_FORMS}.")
    return kind, to or None


def _connection(view: View, typed: str) -> list[str]:
    """A model of the same name wins, unless the name follows `connection:`."""
    name = typed.strip().lower().removeprefix("connection:")
    tables = view.outline.tables.values()
    if name == typed.strip().lower() and any(
        t.kind == Kind.MODEL and t.name.lower() == name for t in tables
    ):
        return []
    upstream = (table for table in tables if table.kind == Kind.UPSTREAM)
    return sorted(t.table_id for t in upstream if (t.connection_name or "").lower() == name)
