"""Questions and dashboards as exposures, from the API or from its saved replies."""

from contextlib import suppress

from fivetran_lineage.graph.model import Kind
from fivetran_lineage.graph.roles import Role
from fivetran_lineage.integrations.readers.ingest.flows import Flows, Node
from fivetran_lineage.integrations.readers.metabase.api import signed_in
from fivetran_lineage.integrations.readers.metabase.cards import Card, Cards, beside
from fivetran_lineage.integrations.readers.metabase.mbql import clause_of
from fivetran_lineage.integrations.readers.metabase.replies import Replies, saved
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.io.responses import Json
from fivetran_lineage.settings.ingest import IngestSource

_NOT_ADMIN = "the key is not an admin's, so Metabase leaves out the collections that it may not see"


def read(source: IngestSource, flows: Flows) -> None:
    if source.path:
        _Site(source, flows, saved(source, flows)).read()
    else:
        with signed_in(flows) as api:
            _Site(source, flows, api).read()


class _Site:
    def __init__(self, source: IngestSource, flows: Flows, replies: Replies) -> None:
        self._flows, self._replies = flows, replies
        self._cards = Cards(source, flows, replies)

    def read(self) -> None:
        boards = self._current("dashboard")
        for id in boards:
            self._take_cards_of(id)
        for id in self._current("card"):
            card = self._cards.get(id)
            if card.raw and not card.is_model:
                self._show(self._cards.node(Kind.EXPOSURE, "questions", "card", id), card)
            elif not card.raw:
                self._flows.unread.append(beside(card.node, "questions"))
        for id in boards:
            node = self._cards.node(Kind.EXPOSURE, "dashboards", "dashboard", id)
            with self._cards.alone("dashboard", id, node):
                self._add_dashboard(id, node)
        if self._flows.unread:  # What is kept may read an archived card.
            for id in self._replies.held["card"].keys() & map(int, self._cards.earlier["card"]):
                self._cards.get(id)
        if not self._replies.sees_everything and not self._flows.reading.is_empty:
            unseen = self._flows.outside(Kind.DATASET, "metabase", "unseen collections")
            self._flows.gap(unseen.id, _NOT_ADMIN)

    def _current(self, kind: str) -> list[int]:
        """A list leaves out what the key may not see, so what has left it is asked for by id."""
        replies, ids = self._replies, []
        for id in dict.fromkeys([*replies.held[kind], *map(int, self._cards.earlier[kind])]):
            try:
                raw = replies.get(kind, id)
            except InputError:  # It is reported when its turn comes.
                ids.append(id)
                continue
            if not raw.get("archived") if raw else (kind, id) in replies.denied:
                ids.append(id)
        return ids

    def _take_cards_of(self, id: int) -> None:
        """A dashboard comes with its cards, and those that are saved in it may be in no list."""
        with suppress(AttributeError, LookupError, TypeError):  # The dashboard reports it.
            for tile in _tiles(self._replies.held["dashboard"][id]):
                for card in (tile.get("card") or {}, *(tile.get("series") or ())):
                    held = self._replies.held["card"].get(card.get("id") or 0, {})
                    if card.get("id") and card.get("dataset_query") and "dataset_query" not in held:
                        self._replies.add("card", card)

    def _add_dashboard(self, id: int, node: Node) -> None:
        raw = self._replies.get("dashboard", id)
        if not raw or ("dashboard", id) in self._replies.denied:
            self._cards.keep(node, "the key may not see it")
            return
        if "dashcards" not in raw and "ordered_cards" not in raw:
            raise InputError(f"The cards of the dashboard {id} are not among the replies.")
        parameters = raw.get("parameters") or ()
        kinds = {each.get("id"): each.get("type") for each in parameters}
        for tile in _tiles(raw):
            with self._cards.alone("dashboard", id, node):
                self._add_tile(tile, kinds, node)
        for each in parameters:
            if each.get("values_source_type") == "card":
                self._add_choices(each["values_source_config"], node)

    def _add_tile(self, tile: Json, kinds: Json, node: Node) -> None:
        own = tile.get("card_id") or (tile.get("card") or {}).get("id")
        ids = filter(None, [own, *(each["id"] for each in tile.get("series") or ())])
        cards = {id: card for id in ids if not (card := self._cards.get(id)).raw.get("archived")}
        for id, card in cards.items():
            self._show(node, card)
            if not card.raw:
                self._cards.keep(node, f"its card {id} could not be read")
        for mapping in tile.get("parameter_mappings") or ():
            # A mapping can outlive its filter.
            is_live = not kinds or mapping.get("parameter_id") in kinds
            if is_live and (mapped := cards.get(mapping.get("card_id") or own)):
                is_grouping = kinds.get(mapping.get("parameter_id", "")) == "temporal-unit"
                role = Role.GROUP_BY if is_grouping else Role.FILTER
                self._cards.filter(mapped, mapping["target"], node, role)

    def _add_choices(self, source: Json, node: Node) -> None:
        """A filter's list of choices shows a column of a card."""
        card, key = self._cards.get(source["card_id"]), clause_of(source["value_field"]).args[0]
        rows = card.rows
        if column := rows.named(key) if isinstance(key, str) else rows.numbered(key, None):
            self._flows.shows(node, self._flows.column(card.node, column.name))
        else:
            self._show(node, card)

    def _show(self, exposure: Node, card: Card) -> None:
        self._flows.reads(exposure, card.node)
        for id in card.node.columns.values():
            self._flows.shows(exposure, id)


def _tiles(dashboard: Json) -> list[Json]:
    return list(dashboard.get("dashcards") or dashboard.get("ordered_cards") or ())
