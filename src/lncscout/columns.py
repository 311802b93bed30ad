"""Expressions that many tables share."""

from collections.abc import Iterator, Mapping
from typing import TypeVar

import polars as pl

Text = TypeVar("Text", pl.Expr, pl.Series)
Cases = Mapping[str, pl.Expr | pl.Series]


def _names(cases: Cases) -> Iterator[pl.Expr]:
    return (pl.when(applies).then(pl.lit(name)) for name, applies in cases.items())


def first_of(cases: Cases, otherwise: str | None = None) -> pl.Expr:
    """The name of the first case that applies."""
    return pl.coalesce(*_names(cases), pl.lit(otherwise, pl.String))


def all_of(cases: Cases) -> pl.Expr:
    """The names of the cases that apply, between commas."""
    return pl.concat_str(_names(cases), separator=",", ignore_nulls=True)


def decimal_number(text: Text) -> Text:
    """With a decimal point or comma; null if it is no number."""
    return text.str.replace(",", ".").cast(pl.Float64, strict=False)
