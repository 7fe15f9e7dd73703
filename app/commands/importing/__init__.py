"""Drafts a config from an OpenAPI spec, for a person to review."""
