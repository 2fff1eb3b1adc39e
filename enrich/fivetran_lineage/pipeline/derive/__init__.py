"""What follows from the graph and the stewards' decisions, kept up as either changes."""
