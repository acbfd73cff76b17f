"""The lock: the copy of a dataset's history that lies beside its spec. Its text, keys and git."""
