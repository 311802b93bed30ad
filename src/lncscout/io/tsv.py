"""Tables as lncscout writes them."""

import io
from typing import Any

import polars as pl
import polars.selectors as cs

# What a spreadsheet would run. "+", "-" and "=" alone, and names like "-Dox", are harmless.
_FORMULA = r"(=.|[-+@].*[(|!])"


def format_tsv(table: pl.DataFrame, decimals: int | None = None, header: bool = True) -> bytes:
    """Floats get `decimals`, or six significant digits. What looks like a formula is guarded."""
    names = _guarded(pl.Series(table.columns, dtype=pl.String))
    guarded = (_guarded(column) for column in table.select(cs.string()))
    table = table.with_columns(*guarded, cs.float().round_sig_figs(6))
    table.columns = names.to_list()
    return _write(table, include_header=header, float_precision=decimals)


def verbatim_tsv(table: pl.DataFrame, decimals: int | None, header: bool) -> bytes:
    """Text is neither quoted nor guarded, so that IDs stay as they are in the input."""
    options = {"quote_style": "never", "float_scientific": False}
    return _write(table, include_header=header, float_precision=decimals, **options)


def _write(table: pl.DataFrame, **options: Any) -> bytes:
    text = io.BytesIO()
    table.write_csv(text, separator="\t", null_value="NA", **options)
    return text.getvalue()


def _guarded(text: pl.Series) -> pl.Series:
    return text.str.replace(f"^{_FORMULA}", "'$1")


def unguarded(text: pl.Series) -> pl.Series:
    return text.str.replace(f"^'{_FORMULA}", "$1")
