"""A second pass, once strands are decided: other methods' calls, and homology."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from lncscout.arrays import Flags
from lncscout.classification.homology import homology_columns, homology_schema
from lncscout.classification.inputs import Input
from lncscout.classification.orfs import oriented_sequences
from lncscout.classification.panel import DEFAULT, Panel, load_panel
from lncscout.classification.settings import Settings
from lncscout.classification.spool import Part
from lncscout.errors import UsageError
from lncscout.features.sample import Sample, exons_of
from lncscout.features.search.sources import Evidence, open_sources
from lncscout.io.source import StrPath
from lncscout.methods.model import MethodModel
from lncscout.methods.scoring import pieces_of
from lncscout.parallel import map_in_order
from lncscout.sequence import genetic_code as genetic_codes
from lncscout.sequence.batch import batch_of
from lncscout.sequence.genetic_code import GeneticCode

log = logging.getLogger("lncscout.input")
# From the default model's table, its part and the records of unknown strand, to further columns.
Reviewer = Callable[[pl.DataFrame, Part, Flags], pl.DataFrame]


@dataclass(frozen=True)
class Review:
    panel: Panel | None
    evidence: Evidence

    def __post_init__(self) -> None:
        for model in self._models.values():
            self.evidence.require(model.needs, model.recipe.name)
        self.evidence.refuse_unused([*self._needs, "proteins", "pfam"])

    @property
    def _models(self) -> dict[str, MethodModel]:
        return self.panel.models if self.panel else {}

    @property
    def _needs(self) -> list[str]:
        return self.panel.needs if self.panel else []

    @contextmanager
    def open(self, source: Input, code: GeneticCode, threads: int) -> Iterator[Reviewer]:
        exons = source.annotation.exons if source.annotation else None
        for model in self._models.values():
            self.evidence.require(model.needs, model.recipe.name, exons is not None)

        def review(table: pl.DataFrame, part: Part, either_strand: Flags) -> pl.DataFrame:
            batch = part.sequences
            assert batch is not None
            if (table["strand"] == "-").any():
                batch = batch_of(oriented_sequences(table.with_row_index("row"), part))
            own_exons = exons_of(exons, part.first, part.first + len(batch))
            sample = Sample(batch, code, sources, own_exons)
            pieces, at_once = pieces_of(sample, [*self._needs, *self.evidence.paths])
            found = pl.concat(map_in_order(self._judge, _paired(pieces, either_strand), at_once))
            return self._columns(found, table["coding_probability"])

        with open_sources(self.evidence, threads, exons) as sources:
            yield review

    def empty_columns(self) -> pl.DataFrame:
        schema = dict.fromkeys(self._models, pl.Float64()) | homology_schema(self.evidence)
        return self._columns(pl.DataFrame(schema=schema), pl.Series(dtype=pl.Float64))

    def _judge(self, job: tuple[Sample, Flags]) -> pl.DataFrame:
        chances = (pl.Series(name, m.probabilities(job[0])) for name, m in self._models.items())
        return pl.DataFrame([*chances, *homology_columns(*job)])

    def _columns(self, found: pl.DataFrame, default: pl.Series) -> pl.DataFrame:
        homology = [found[name] for name in homology_schema(self.evidence)]
        if not self.panel:
            return pl.DataFrame(homology)
        is_scored = default.is_not_null()
        chances = pl.select(
            pl.when(is_scored).then(found[name] if name in self._models else default).alias(name)
            for name in self.panel.cutoffs
        )
        return self.panel.verdicts(chances).hstack(homology)


def with_review(
    settings: Settings,
    methods: StrPath | Sequence[StrPath] | None,
    model: StrPath | None,
    trained: StrPath | None,
    evidence: Evidence,
    genetic_code: int | None,
) -> tuple[Settings, list[StrPath]]:
    """The settings with a second pass, and the files which that reads.

    `trained` is `model` again if that is the file of a method.
    """
    files = list(evidence.paths.values())
    if methods is None and trained is None:
        return replace(settings, review=Review(None, evidence)), files
    panel = load_panel(methods or (), trained, settings.cutoff)
    if model is not None and trained is None and DEFAULT not in panel.cutoffs:
        raise UsageError(
            f"{model} is not a model of a method; to use it too, add {DEFAULT} to --method"
        )
    codes = {settings.code.number, *(own.genetic_code for own in panel.models.values())} - {1}
    if genetic_code is None and len(codes) > 1:
        raise UsageError("these models have different genetic codes; choose with --genetic-code")
    if published := [name for name, own in panel.models.items() if own.recipe.citation]:
        log.info(f"{', '.join(published)}: re-implemented and retrained, not the authors' own")
    return replace(
        settings,
        model_name=",".join(panel.cutoffs),
        cutoff=panel.cutoff,
        code=genetic_codes.genetic_code(genetic_code or max(codes, default=1)),
        review=Review(panel, evidence),
    ), [*files, *(own.name for own in panel.models.values())]


def _paired(pieces: Iterator[Sample], flags: Flags) -> Iterator[tuple[Sample, Flags]]:
    for piece in pieces:
        own, flags = np.split(flags, [len(piece)])
        yield piece, own
