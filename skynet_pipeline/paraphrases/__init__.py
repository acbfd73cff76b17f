"""Test cases that train or val may hold in other words, found by a sentence-embedding model."""
