"""`lineage publish`: what to tell people, whom to tell, and what was said already."""
