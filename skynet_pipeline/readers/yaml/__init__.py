"""YAML files of cases."""
