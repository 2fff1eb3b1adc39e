"""Finds the salts, keys and passwords in SQL, and takes them out before anything reads it."""
