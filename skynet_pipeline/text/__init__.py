"""Comparing texts: their grams and words, near-duplicates and quotations. It knows no cases."""
