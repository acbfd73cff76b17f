"""The Dagster side of a dataset. Only this package imports Dagster.

`factory` is the way in. `assets` says what each asset does, `recipe` turns that into Dagster
definitions and events, and `step` gives a running step its inputs.
"""
