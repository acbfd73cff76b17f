"""Saved datasets: versions, manifests and publishing. Only this package knows the store's paths."""
