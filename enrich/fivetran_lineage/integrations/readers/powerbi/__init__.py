"""Power BI's models and reports, from their files or the scanner API."""
