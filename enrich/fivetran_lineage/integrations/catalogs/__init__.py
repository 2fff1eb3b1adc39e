"""One file or folder for each catalog."""
