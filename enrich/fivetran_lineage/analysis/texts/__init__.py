"""Which texts are wanted, the facts behind each, and its wording by rules."""
