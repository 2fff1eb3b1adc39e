"""Business terms and internal docs, and which of them suit a column."""
