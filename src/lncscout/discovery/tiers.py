"""From evidence to points, a tier and reasons. docs/discover.md lists the points for users."""

import polars as pl

from lncscout.columns import first_of

TIERS = {"high": 2.0, "medium": -0.5, "low": float("-inf")}  # the lowest score of each
_SAMPLES_TO_RECUR = 3
column = pl.col
is_spliced = column("canonical_splicing").fill_null(False)


def _ramp(value: pl.Expr, start: float, end: float) -> pl.Expr:
    """Zero at `start`, one at `end`, and level beyond them."""
    return ((value - start) / (end - start)).clip(0, 1)


def _unless_spliced(points: float, spliced_points: float = 0) -> pl.Expr:
    """Splice sites of its own are hard to explain away, so signs of noise then count less."""
    return pl.when(is_spliced).then(spliced_points).otherwise(points)


def _sequence_points() -> dict[str, pl.Expr]:
    probability = column("lncrna_probability").clip(0.01, 0.99)
    origin = (probability / (1 - probability)).log().clip(-2, 2) / 2
    doubt = pl.when(column("label") == "noncoding").then("coding_probability")
    return {
        "lncrna_like": origin.clip(0),
        "background_like": origin.clip(upper_bound=0),
        "structural_rna": -2.0 * (column("origin") == "structural"),
        "maybe_coding": -2 * _ramp(doubt, 0.1, 0.5),
        "genomic_a_run": _unless_spliced(-1) * column("genomic_a_run"),
        "in_host_intron": _unless_spliced(-2, -0.5) * column("in_host_intron"),
    }


def _assembly_points() -> dict[str, pl.Expr]:
    """What stands in for the reads."""
    return {
        "spliced": 2.0 * is_spliced,
        "noncanonical_splicing": -1.0 * ~column("canonical_splicing"),
        "near_3prime_end": _unless_spliced(-1.5) * column("near_3prime_end"),
    }


def _read_points(samples: int) -> dict[str, pl.Expr]:
    enrichment = ((column("depth") + 1) / (column("background_depth") + 1)).log(2)
    sense, faces_gene = column("sense_share"), column("opposite_gene")
    return {
        "spliced": is_spliced * (0.5 + 2 * _ramp(column("junction_reads").log(2), 0, 3)),
        "noncanonical_splicing": -0.5 * ~column("canonical_splicing"),
        "above_background": 2 * _ramp(enrichment, 2.5, 5),
        "near_background": _unless_spliced(-3, -1.5) * _ramp(enrichment, 2.5, 0),
        "read_through": _unless_spliced(-2, -1) * _ramp(column("upstream_bridge"), 0.05, 0.3),
        "runs_into_gene": _unless_spliced(-1.5, -0.5)
        * _ramp(column("downstream_bridge"), 0.1, 0.4),
        "both_strands": _unless_spliced(-3, -1) * ~faces_gene * _ramp(sense, 0.8, 0.6),
        "strand_leak": _unless_spliced(-3) * faces_gene * _ramp(sense.log10(), -1, -1.5),
        "multi_mapped": -1.5 * _ramp(column("multi_mapped_share"), 0.1, 0.6),
        "one_sample": -0.5 * (samples >= _SAMPLES_TO_RECUR) * (column("samples") <= 1),
    }


def tier_columns(evidence: pl.DataFrame, samples: int) -> pl.DataFrame:
    """`score`, `tier`, and the `signs` that make up the score. An assembly has no samples."""
    rules = (_read_points(samples) if samples else _assembly_points()) | _sequence_points()
    points = evidence.select(rule.fill_null(0).round(1).alias(name) for name, rule in rules.items())
    score = pl.sum_horizontal(pl.all()).round(1)
    signs = (
        pl.when(column(name) != 0).then(pl.format(f"{name} {{}}", name)) for name in points.columns
    )
    return points.select(
        score=pl.when(score != 0).then(score).otherwise(0.0),  # not -0.0
        tier=first_of({tier: score >= lowest for tier, lowest in TIERS.items()}),
        signs=pl.concat_str(signs, separator=", ", ignore_nulls=True),
    )
