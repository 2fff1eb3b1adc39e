"""DataHub."""
