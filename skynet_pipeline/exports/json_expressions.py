"""polars expressions that put JSON text together."""

import json

import polars as pl


def json_text(value: pl.Expr) -> pl.Expr:
    return pl.struct(v=value).struct.json_encode().str.strip_prefix('{"v":').str.strip_suffix("}")


def json_object(members: dict[str, pl.Expr]) -> pl.Expr:
    """Each member's value is JSON text already."""
    pieces = []
    for at, (key, value) in enumerate(members.items()):
        pieces += [pl.lit(f"{',' if at else '{'}{json.dumps(key, ensure_ascii=False)}:"), value]
    return pl.concat_str(*pieces, pl.lit("}"))
