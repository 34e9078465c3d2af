"""Margins, diversity and feature contributions."""
