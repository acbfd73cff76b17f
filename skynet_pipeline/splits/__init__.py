"""Cases to train, val and test."""
