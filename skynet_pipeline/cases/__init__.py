"""A table to cases: roles, modes, ids and images."""
