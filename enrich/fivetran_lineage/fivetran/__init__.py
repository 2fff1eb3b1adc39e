"""Fivetran: the Platform tables, the REST API and the naming rules, merged column by column."""
