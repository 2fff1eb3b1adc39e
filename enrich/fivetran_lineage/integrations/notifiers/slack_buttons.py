"""The buttons under a draft, as a notification sends them and the bot gets them back."""

from collections.abc import Collection
from typing import NamedTuple, Self

from fivetran_lineage.graph.fingerprint import digest
from fivetran_lineage.io.responses import Json

APPROVE, REJECT = "lineage_approve", "lineage_reject"


class Shown(NamedTuple):
    """A draft as a message showed it. An edit keeps the id, so the text is vouched for too."""

    description_id: str
    text_digest: str
    #: Empty if it had no twins.
    twins_digest: str = ""

    @classmethod
    def of(cls, description_id: str, text: str, twins: Collection[str] = ()) -> Self:
        return cls(description_id, digest(text), digest(*sorted(twins)) if twins else "")

    @classmethod
    def parse(cls, value: str) -> Self:
        return cls(*[*value.split(" "), "", ""][:3])


def buttons(shown: Shown) -> Json:
    elements = [
        {
            "type": "button",
            "action_id": action,
            "text": {"type": "plain_text", "text": label},
            "style": style,
            "value": " ".join(shown).strip(),
        }
        for action, label, style in ((APPROVE, "Approve", "primary"), (REJECT, "Reject", "danger"))
    ]
    return {"type": "actions", "elements": elements}
