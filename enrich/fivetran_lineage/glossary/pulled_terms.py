"""Terms from Collibra and Alation. The store keeps the last good pull, for all that reads them."""

from collections.abc import Sequence
from contextlib import closing
from typing import NamedTuple

from fivetran_lineage.glossary.catalogs import alation, collibra
from fivetran_lineage.glossary.model import Term
from fivetran_lineage.glossary.term_files import catalog_term
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.io.http import HttpError
from fivetran_lineage.io.responses import WRONG_SHAPE
from fivetran_lineage.store.store import Store

_TABLE = "pulled_terms"
_READERS = {"alation": alation, "collibra": collibra}


class _Kept(NamedTuple):
    catalog_name: str
    term: str
    definition: str | None


def kept_terms(catalogs: Sequence[str], store: Store) -> list[Term]:
    """In the order of the catalogs. It needs no network."""
    rows = store.read(_TABLE, _Kept) if catalogs else []
    rows.sort(key=lambda row: (row.term, row.definition or ""))
    return [Term(r.term, r.definition) for name in catalogs for r in rows if r.catalog_name == name]


def pull_terms(catalogs: Sequence[str], store: Store) -> list[str]:
    """Returns a warning for each catalog that gave nothing."""
    warnings = []
    for name in dict.fromkeys(catalogs):
        terms, fault = _pull(name)
        if terms:
            with store.writing(refresh=False):
                others = [row for row in store.read(_TABLE, _Kept) if row.catalog_name != name]
                pulled = [_Kept(name, term.name, term.definition) for term in terms]
                store.replace(_TABLE, _Kept, others + pulled)
        else:
            warnings.append(
                f"No terms were pulled from {name.title()}, so those of any earlier pull are used. "
                + fault
            )
    return warnings


def _pull(name: str) -> tuple[list[Term], str]:
    """Also what to say if there are none."""
    reader = _READERS[name]
    try:
        with closing(reader.Api()) as api:
            terms = [term for entry in api.terms() if (term := catalog_term(*entry))]
        return terms, "It lists no terms for this user."
    except InputError as error:
        return [], str(error)
    except HttpError as error:
        check = reader.CREDENTIALS if error.status in (401, 403) else reader.URL
        return [], f"The request failed ({error}). Check {check}."
    except WRONG_SHAPE:
        return [], f"Its answer has an unknown shape. Check {reader.URL}."
