"""The Dagster side of a dataset. Only this package imports Dagster.

`factory` is the way in. `specs` says which assets and checks there are, `assets` computes them,
and `resource` gives them the store.
"""
