"""How users' names are compared, and turned into keys and file names."""

import re
import unicodedata
from hashlib import sha256

from anyascii import anyascii
from pathvalidate import sanitize_filename

KEY_PATTERN = r"[A-Za-z0-9_]{1,100}"


def fold(name: str) -> str:
    """The form in which names are compared: letter case and spacing do not count."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def slug(name: str) -> str:
    """An ASCII form of any name, fit for Dagster's keys and for the store's folders."""
    words = "_".join(re.findall(r"[a-z0-9]+", anyascii(name).lower()))[:100]
    return words or f"dataset_{sha256(name.encode()).hexdigest()[:8]}"


def file_stem(name: str) -> str:
    """The name in its own script, less whatever a file system or a glob would act on."""
    stem = sanitize_filename(name, replacement_text="_", max_len=200)
    return stem.lstrip(". -") or slug(name)
