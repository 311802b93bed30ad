"""A text file's lines as data frames, with errors that point at a line."""

from collections.abc import Iterator

import polars as pl

from lncscout.errors import InputError
from lncscout.io.source import Source


def read_lines(source: Source, first_line: int) -> Iterator[pl.DataFrame]:
    """Yield columns `line` and `text`, without blank lines and comments, up to any `##FASTA`."""
    for block in source.line_blocks(first_line):
        text, fasta, _ = (b"\n" + block.text).partition(b"\n##FASTA")
        whole = pl.DataFrame({"text": [text[1:].decode(errors="replace")]})
        lines = whole.select(pl.col("text").str.split("\n").explode())
        yield (
            lines.with_row_index("line", block.first_line)
            .with_columns(pl.col("text").str.strip_chars())
            .filter(~pl.col("text").str.contains(r'^("?#|$)'))
        )
        if fasta:
            return


def reject(source: str, frame: pl.DataFrame, is_bad: pl.Expr, problem: str) -> None:
    """Raise an error for the first row that `is_bad`. `problem` may name the row's columns."""
    bad = frame.filter(is_bad)
    if len(bad):
        row = bad.sort("line").row(0, named=True)
        raise InputError(source, problem.format(**row), row["line"])


def whole_number(text: pl.Expr) -> pl.Expr:
    return text.str.strip_chars().cast(pl.Int64, strict=False)


def read_fields(source: Source, first_line: int) -> Iterator[pl.DataFrame]:
    """`line` and `fields`, split at tabs or else at spaces, without a genome browser's lines."""
    text = pl.col("text")
    tabbed = pl.when(text.str.contains("\t")).then(text).otherwise(text.str.replace_all(" +", "\t"))
    for lines in read_lines(source, first_line):
        yield lines.filter(~text.str.contains(r"^(track|browser)\b")).select(
            "line", fields=tabbed.str.split("\t")
        )


def field(number: int) -> pl.Expr:
    return pl.col("fields").list.get(number, null_on_oob=True).str.strip_chars(' "')
