"""Every assembled transcript, with its evidence, verdict and reason."""

from itertools import compress
from typing import NamedTuple

import numpy as np
import polars as pl

from lncscout.arrays import Flags
from lncscout.classification.homology import find_homologs
from lncscout.columns import all_of
from lncscout.comparison import class_columns
from lncscout.discovery.coding import call_coding
from lncscout.discovery.context import context_columns
from lncscout.discovery.job import Job
from lncscout.discovery.kinship import Case, closest_kin, first_case, locus_mates, share_in
from lncscout.discovery.origins import origin_columns
from lncscout.discovery.sequences import read_sequences
from lncscout.discovery.tiers import TIERS, tier_columns
from lncscout.genome.chains import Chains
from lncscout.genome.survey import Region, Survey, survey_annotation
from lncscout.io.annotation import Annotation
from lncscout.sequence.batch import MIN_LNCRNA_LENGTH

_BACKGROUND_BASES = 20_000_000
verdict, label = pl.col("verdict"), pl.col("label")


class Candidates(NamedTuple):
    transcripts: Annotation  # those without a strand have gained one if they code
    columns: pl.DataFrame
    sequences: dict[str, bytes]  # of those that are in no known gene, by ID


def judge(job: Job, assembly: Annotation, repeats: pl.DataFrame | None) -> Candidates:
    classes, chains = class_columns(assembly, job.reference.annotation), job.chains(assembly)
    known = first_case(job.reference.cases(chains, classes))
    is_novel = known["verdict"].is_null()
    novel = assembly.subset(is_novel)
    columns, sequences = _judge_novel(job, novel, classes["class_code"].filter(is_novel))
    columns = _spread(columns, is_novel)
    columns = columns.with_columns(known[name].fill_null(columns[name]) for name in known.columns)
    parts = [columns.drop("strand"), classes, _flags(job, chains, repeats)]
    return Candidates(
        assembly.with_strands(columns["strand"]),
        pl.concat(parts, how="horizontal"),
        dict(zip(novel.transcripts["id"], sequences, strict=True)),
    )


def _judge_novel(job: Job, novel: Annotation, codes: pl.Series) -> tuple[pl.DataFrame, list[bytes]]:
    sequences, signals = read_sequences(novel, job.genome)
    survey, is_stranded = _survey(job, novel), novel.transcripts["stranded"]
    records = list(map(Region, novel.transcripts["id"], novel.transcripts["gene"], sequences))
    calls = call_coding(job, records, is_stranded.to_numpy(), codes, survey)
    calls = calls.with_columns(pl.when(label == "coding", ~is_stranded).then("strand"))
    chains, is_coding = job.chains(novel.with_strands(calls["strand"])), calls["label"] == "coding"
    ruled_out = first_case(_obstacles(novel, chains, calls["label"]))
    table = pl.concat([ruled_out, calls, signals], how="horizontal")
    homologs = _homologs(job, sequences, ~is_stranded.to_numpy())

    is_open = table["verdict"].is_null()
    own, shown = chains.take(is_open.to_numpy()), table.filter(is_open)
    is_noncoding = (shown["label"] == "noncoding").to_numpy()
    is_example = is_noncoding & shown["canonical_splicing"].fill_null(False).to_numpy()
    origins = origin_columns(
        job, list(compress(sequences, is_open)), own, is_noncoding, is_example, survey
    )
    context = context_columns(job, own, is_noncoding, chains, is_coding.to_numpy())
    evidence = origins.hstack(context)
    tiers = tier_columns(
        shown.hstack(evidence).with_columns(exons=own.exon_counts), len(job.samples)
    )
    table = table.hstack(_spread(tiers.hstack(evidence), is_open))

    is_kept = pl.col("score") >= TIERS[job.settings.min_tier]
    kept = pl.when(label == "coding").then(pl.lit("novel_coding")).otherwise(pl.lit("lncrna"))
    signs = pl.col("signs").replace("", "nothing for or against it")
    decided = table.with_columns(
        verdict.fill_null(pl.when(is_kept).then(kept).otherwise(pl.lit("doubtful"))),
        pl.col("reason").fill_null(pl.format("{}: {}", label, signs)),
    )
    return decided.drop("signs").hstack(homologs), sequences


def _survey(job: Job, novel: Annotation) -> Survey:
    """One isoform of each gene, and background that is clear of the candidates."""
    settings = job.settings
    if not (settings.adapt or settings.origin == "auto" or settings.classifier == "pinc"):
        return Survey([], [], [], [])
    is_longest = pl.col("length").rank("ordinal", descending=True).over("gene", "kind") == 1
    genes = job.reference.annotation.with_columns(kind=pl.when(is_longest).then("kind"))
    everything = genes.followed_by(novel.transcripts, novel.exons)
    return survey_annotation(everything, job.genome, settings.seed, _BACKGROUND_BASES)


def _homologs(job: Job, sequences: list[bytes], either_strand: Flags) -> list[pl.Series]:
    settings = job.settings
    if not (settings.proteins or settings.pfam):
        return []
    return find_homologs(
        sequences,
        proteins=settings.proteins,
        pfam=settings.pfam,
        either_strand=either_strand,
        genetic_code=settings.genetic_code,
        threads=job.threads,
    ).get_columns()


def _obstacles(novel: Annotation, chains: Chains, labels: pl.Series) -> list[Case]:
    """What keeps a novel transcript that does not code out of the catalogue, whatever its reads."""
    coding = chains.take((labels == "coding").to_numpy())
    kin = closest_kin(chains, coding)
    kin = np.where(kin < 0, locus_mates(chains, coding)[0], kin)
    lengths = novel.transcripts["length"]
    cases = (
        (
            "coding_fragment",
            "in one locus with {}, which codes",
            novel.rows(coding.transcripts_of(kin))["id"],
        ),
        ("unscored", "too few of its {} bases are known", lengths.set(labels != "unscored", None)),
        ("too_short", "{} nt", lengths.set(lengths >= MIN_LNCRNA_LENGTH, None)),
    )
    return [(name, reason, named.set(labels == "coding", None)) for name, reason, named in cases]


def _flags(job: Job, chains: Chains, repeats: pl.DataFrame | None) -> pl.DataFrame:
    flags: dict[str, Flags] = {
        "pseudogene": share_in(chains, job.reference.pseudogenes) > 0,
        "small_rna": chains.shared_bases(job.reference.small_rna) > 0,
    }
    shares = []
    if repeats is not None:
        share = share_in(chains, job.axis.spans(repeats))
        flags["repeat"], shares = share > 0, [pl.Series("repeat_share", share).round(3)]
    joined = all_of({name: pl.Series(own) for name, own in flags.items()}).replace("", ".")
    return pl.select(flags=joined).hstack(shares)


def _spread(rows: pl.DataFrame, places: pl.Series) -> pl.DataFrame:
    """The rows where `places` is true, and nulls elsewhere."""
    sources = (places.cum_sum().cast(pl.Int64) - 1).set(~places, None)
    return rows.select(pl.all().gather(sources))
