"""OpenMetadata."""
