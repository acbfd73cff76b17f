"""How spreadsheets spell a formula that failed."""

import polars as pl

#: Excel spells most errors as `#WORD!` or `#WORD?` in every language. LibreOffice adds `Err:502`,
#: with its first word in the language of the interface.
ERROR = (
    r"^\s*(#(N/[ADB]!?|NV|Н/Д|YOK|GETTING_DATA|[¡¿]?\p{Lu}[\p{Lu}/0._]{2,14} ?[!?])"
    r"|(Err|Fehler|Ошибка|Помилка) ?:5\d\d)\s*$"
)


def as_error(shown: str) -> str:
    """The text of a cell that its file marks as an error, in a spelling that `ERROR` knows."""
    if pl.Series([shown]).str.contains(ERROR).item():
        return shown
    code = shown.strip()[-3:]
    return f"Err:{code}" if code.isdigit() and code.startswith("5") else "#ERROR!"
