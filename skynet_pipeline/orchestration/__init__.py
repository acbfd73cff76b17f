"""Dagster assets, checks, automation and the component. Only this package imports Dagster."""
