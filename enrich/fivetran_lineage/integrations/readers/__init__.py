"""One reader per outside system, each of which yields edges."""
