"""Typed, validated, layered settings."""
