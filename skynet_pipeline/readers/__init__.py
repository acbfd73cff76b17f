"""Bytes to a table, one module for each format."""
