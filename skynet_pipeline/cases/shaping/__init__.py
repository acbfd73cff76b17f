"""The step between the table and the roles: paths, `rename`, `chat`, `where` and column types.

`steps` puts them in order. The values are JSON of any shape, which polars would retype, so those
that are nested are handled in Python.
"""
