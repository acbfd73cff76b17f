"""Readers of what earlier releases stored. Nothing writes these formats any more."""
