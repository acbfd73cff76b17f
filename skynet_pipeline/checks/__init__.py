"""Data to findings. Each check is a function that is named as the check is."""
