"""Optional systems. Each has a file or a folder, and a line in a registry."""
