"""The `skynet-pipeline` command. Only `run` imports Dagster."""
