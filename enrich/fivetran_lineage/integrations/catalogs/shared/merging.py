"""For catalogs whose writes replace what is there, so that ours must be merged in first."""

from collections.abc import Iterator
from html import unescape
from typing import Any

from fivetran_lineage.integrations.export import Dataset, Input
from fivetran_lineage.io.errors import LineageError
from fivetran_lineage.io.http import Http, HttpError
from fivetran_lineage.sql.secrets.striking import is_as_recorded

#: The method of a request that is never made: a tag or a term that people may use by now stays.
KEEP = "KEEP"


class Rejected(LineageError):
    """One item cannot be sent yet."""


def lookup(http: Http, path: str, **params: str | int) -> Any:
    """None if there is no such thing."""
    try:
        return http.get(path, params)
    except HttpError as error:
        if error.status == 404:
            return None
        raise


def merged_text(held: str | None, previous: str | None, wanted: str | None) -> str | None:
    """What the catalog should hold. That is `held` if someone else wrote it."""
    # A catalog may escape what it is sent.
    plain = unescape(held or "").strip()
    if not plain or is_as_recorded(plain, unescape(previous or "").strip()):
        return wanted
    # A crawler has brought dbt's text, which ours opens with.
    return wanted if unescape(wanted or "").startswith(f"{plain}\n\n") else held


def is_overruled(held: str | None, wanted: str | None) -> bool:
    return wanted is not None and unescape(held or "").strip() != unescape(wanted).strip()


def hops_by_source(dataset: Dataset) -> Iterator[tuple[Dataset, list[tuple[str, Input]]]]:
    """Each other dataset that it reads, with the hops from there and the column each leads to."""
    hops: dict[Dataset, list[tuple[str, Input]]] = {source: [] for source in dataset.upstream}
    for hop in dataset.inputs_from_others():
        found = hops.setdefault(hop.dataset, [])
        if hop.to_field:
            found.append((hop.to_field.name, hop))
    return ((source, found) for source, found in hops.items() if source is not dataset)
