"""Talend Studio's jobs: .item files, a workspace of them, or an exported archive."""
