"""The `skynet-pipeline` command. Only `run` imports Dagster, and only under $DAGSTER_HOME."""
