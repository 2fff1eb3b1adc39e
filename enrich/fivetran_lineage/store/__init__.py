"""The tables in which the sidecar keeps its state, in the user's warehouse."""
