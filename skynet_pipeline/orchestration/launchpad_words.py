"""Messages are written for the command line. This puts their remedies in the words of the UI."""

import re

# Flags in brackets only repeat the spec keys before them.
_FLAGS_IN_BRACKETS = re.compile(r" \(--[a-z-]+(?: [a-z]+)?(?:, --[a-z-]+)*\)")
_RUN_FLAG = re.compile(r"(?<=with )--(resplit|retire|accept)\b")


def in_launchpad_words(message: str) -> str:
    return _RUN_FLAG.sub(r"`\1: true` in the Launchpad", _FLAGS_IN_BRACKETS.sub("", message))
