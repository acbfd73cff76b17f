"""Splits to files, one module for each format. `model.Format` says what such a module has."""
