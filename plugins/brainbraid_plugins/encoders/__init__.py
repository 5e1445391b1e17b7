"""Encoders. Each subpackage is a plugin of its own, with its own entry point."""
