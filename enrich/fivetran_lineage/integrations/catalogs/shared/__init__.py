"""What all catalogs share: what there is to publish, what has changed, and the sending."""
