"""Files, HTTP, errors and wording. Imports nothing else of ours."""
