"""Personal data: where it enters, and where it flows."""

from fivetran_lineage.pii.classes import UNKNOWN
from fivetran_lineage.pii.flow import HANDLINGS, Pii, carries_data, find_pii

__all__ = ["HANDLINGS", "UNKNOWN", "Pii", "carries_data", "find_pii"]
