"""Gene sets that are over-represented among the coding genes expressed like a lncRNA."""

import logging

import numpy as np
import polars as pl
from scipy.sparse import csr_array
from scipy.special import bdtrc
from threadpoolctl import threadpool_limits

from lncscout.arrays import Doubles
from lncscout.differential.analysis import check_fdr
from lncscout.differential.testing import false_discovery_rates
from lncscout.errors import InputError, UsageError
from lncscout.expression.atlas import Units
from lncscout.expression.genes import match_rows
from lncscout.function.coexpression import Profiled, read_coexpression
from lncscout.io.lines import read_lines, reject
from lncscout.io.source import StrPath, open_source
from lncscout.parallel import map_in_order, thread_count

_SET_SIZES = 5, 500
_MAX_PARTNERS = 1000
_MIN_CORRELATION = 0.5
_MIN_PEAK = 1  # CPM or TPM
_GENES_PER_SHAPE, _MAX_SHAPES = 500, 20
_LNCRNAS_AT_ONCE = 200
log = logging.getLogger("lncscout")


def enriched_sets(
    matrix: StrPath,
    gene_sets: StrPath,
    *,
    annotation: StrPath | None = None,
    label_column: str | None = None,
    units: Units = "auto",
    partners: int = 200,
    top: int = 10,
    fdr: float = 0.05,
    threads: int | None = None,
) -> pl.DataFrame:
    """Each lncRNA's `top` significant sets; one row of nulls if it has none.

    Args:
        matrix: A table of genes by samples, or a folder from `discover`.
        gene_sets: GMT, of gene IDs or names.
        partners: How many of the best correlated coding genes to take.
    """
    check_fdr(fdr)
    if not 1 <= partners <= _MAX_PARTNERS or top < 1:
        raise UsageError(f"partners must lie between 1 and {_MAX_PARTNERS:,}, and top be 1 or more")
    lncrnas, coding = read_coexpression(matrix, annotation, label_column, units)
    is_expressed = coding.genes["peak"] >= _MIN_PEAK
    coding = Profiled(coding.genes.filter(is_expressed), coding.scores[is_expressed.to_numpy()])
    sets, members, coding = _read_sets(gene_sets, coding)
    partners = min(partners, len(coding.genes))
    shapes, shares = _shapes(coding, members)

    def test(first: int) -> pl.DataFrame:
        correlations = lncrnas.scores[first : first + _LNCRNAS_AT_ONCE] @ coding.scores.T
        best = np.argpartition(correlations, -partners, axis=1)[:, -partners:]
        is_close = np.take_along_axis(correlations, best, axis=1) >= _MIN_CORRELATION
        drawn, ones = is_close.sum(axis=1), np.ones(is_close.sum(), np.int16)
        chosen = csr_array((ones, best[is_close], np.append(0, drawn.cumsum())), correlations.shape)
        overlaps, expected = (chosen @ members).toarray(), (chosen @ shapes) @ shares
        own, row = np.nonzero(overlaps > expected + 1)
        seen, expected = overlaps[own, row], expected[own, row]
        found = pl.DataFrame(
            {"own": own + first, "row": row, "partners": drawn[own], "overlap": seen}
        )
        return (
            found.cast(pl.Int32)
            .with_columns(
                expected=expected, p_value=bdtrc(seen - 1, drawn[own], expected / drawn[own])
            )
            .filter(pl.col("p_value") <= fdr)
        )

    with threadpool_limits(1):
        found = pl.concat(
            map_in_order(
                test, range(0, len(lncrnas.genes), _LNCRNAS_AT_ONCE), thread_count(threads)
            )
        )
    rates = false_discovery_rates(found["p_value"].to_numpy(), len(lncrnas.genes) * len(sets))
    found = found.with_columns(fdr=rates).filter(pl.col("fdr") <= fdr).sort("own", "p_value", "row")
    found = found.with_columns(rank=pl.col("row").cum_count().over("own")).filter(
        pl.col("rank") <= top
    )
    shown = "partners", "overlap", "expected", "p_value", "fdr"
    found = found.hstack(sets[found["row"]]).select("own", "rank", *sets.columns, *shown)
    rows = lncrnas.genes.select(
        lncrna="gene_id", lncrna_name="gene_name", own=pl.int_range(pl.len(), dtype=pl.Int32)
    )
    return rows.join(found, "own", "left", maintain_order="left_right").drop("own")


def _shapes(coding: Profiled, members: csr_array) -> tuple[Doubles, Doubles]:
    """Each gene's group by how peaked its profile is, and the share of each group in each set.

    Peaked genes correlate by chance, and some sets are full of them, so a set is expected among
    the partners as often as it is among genes of their shapes.
    """
    groups = min(max(len(coding.genes) // _GENES_PER_SHAPE, 1), _MAX_SHAPES)
    ranks = np.argsort(np.argsort(coding.scores.max(axis=1), kind="stable"))
    shapes = np.eye(groups)[ranks * groups // len(ranks)]
    return shapes, np.asarray(shapes.T @ members / shapes.sum(axis=0)[:, None])


def _read_sets(path: StrPath, coding: Profiled) -> tuple[pl.DataFrame, csr_array, Profiled]:
    """The sets, which genes each has, and those genes: the ones that are in any set."""
    with open_source(path) as source:
        lines = pl.concat(read_lines(source, 1))
    fields = pl.col("text").str.split("\t").list.eval(pl.element().str.strip_chars(' "'))
    reject(
        source.name,
        lines,
        fields.list.len() < 3,
        "expected GMT: a name, a description and genes, between tabs",
    )
    sets = lines.select(
        set=fields.list.get(0), description=fields.list.get(1), gene=fields.list.slice(2)
    )
    links = sets.with_row_index("row").explode("gene").filter(pl.col("gene") != "")
    links = (
        links.select("row", gene=match_rows(links["gene"], coding.genes, source.name))
        .drop_nulls()
        .unique()
    )
    genes = links["gene"].unique().sort()
    links = links.filter(pl.len().over("row").is_between(*_SET_SIZES))
    if links.is_empty():
        raise InputError(
            source.name, "no set has from {} to {} of the coding genes".format(*_SET_SIZES)
        )
    sizes = links.group_by("row").agg(set_size=pl.len()).sort("row")
    places = (
        genes.search_sorted(links["gene"]).to_numpy(),
        sizes["row"].search_sorted(links["row"]).to_numpy(),
    )
    members = csr_array((np.ones(len(links), np.int16), places), (len(genes), len(sizes)))
    log.info(f"Testing {len(sizes):,} of {len(sets):,} sets, over {len(genes):,} coding genes")
    kept = sets["set", "description"][sizes["row"]].with_columns(sizes["set_size"])
    return kept, members, Profiled(coding.genes[genes], coding.scores[genes.to_numpy()])
