"""Messages are written for the command line. This puts their remedies in the words of the UI."""

import re

# Flags in brackets only repeat the spec keys before them.
_FLAGS_IN_BRACKETS = re.compile(r" \(--[a-z-]+(?: [a-z]+)?(?:, --[a-z-]+)*\)")
_RUN_FLAG = "--(resplit|retire|accept)"
_RUN_FLAGS = re.compile(rf"with {_RUN_FLAG}(?: and with {_RUN_FLAG})*\b")
_ROLE_FLAGS = re.compile(r"with --input(?: or --output)?\b")


def in_launchpad_words(message: str) -> str:
    message = _ROLE_FLAGS.sub("under `columns` in the spec", _FLAGS_IN_BRACKETS.sub("", message))
    return _RUN_FLAGS.sub(_as_switches, message)


def _as_switches(flags: re.Match[str]) -> str:
    switches = " and ".join(f"`{name}: true`" for name in re.findall(_RUN_FLAG, flags[0]))
    return f"with {switches} in the Launchpad"
