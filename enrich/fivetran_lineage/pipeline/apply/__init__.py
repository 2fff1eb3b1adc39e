"""The parts of `apply`: the comments and tags that are wanted, and the record of each write."""
