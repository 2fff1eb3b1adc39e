"""The language server of `lineage lsp`."""
