"""Tables as lncscout writes them."""

import polars as pl
import polars.selectors as cs

# What a spreadsheet would run. "+", "-" and "=" alone, and names like "-Dox", are harmless.
_FORMULA = r"(=.|[-+@].*[(|!])"


def format_tsv(table: pl.DataFrame) -> bytes:
    """Floats get six significant digits, and text that looks like a formula an apostrophe."""
    names = _guarded(pl.Series(table.columns, dtype=pl.String))
    guarded = (_guarded(column) for column in table.select(cs.string()))
    table = table.with_columns(*guarded, cs.float().round_sig_figs(6))
    table.columns = names.to_list()
    return table.write_csv(separator="\t", null_value="NA").encode()


def _guarded(text: pl.Series) -> pl.Series:
    return text.str.replace(f"^{_FORMULA}", "'$1")


def unguarded(text: pl.Series) -> pl.Series:
    return text.str.replace(f"^'{_FORMULA}", "$1")
