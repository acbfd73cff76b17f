"""The steps of a run, which the assets, `preview` and `cases` all call. It imports no Dagster."""
