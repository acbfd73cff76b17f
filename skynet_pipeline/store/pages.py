"""The pages that `KEY/score` writes. They lie beside a version's exports, and go with those."""

from upath import UPath

from skynet_pipeline.store import files
from skynet_pipeline.store.version import Version


def save_page(version: Version, html: str, digest: str) -> UPath:
    """Each `digest` has its own file, so that an earlier run still leads to its own page."""
    path = version.exports_folder / f"score-{digest[:12]}.html"
    with files.explaining_errors(path):
        files.replace(path, html.encode())
    return path
