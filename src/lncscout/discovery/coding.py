"""Coding or not, by a model that is adapted to the organism."""

from dataclasses import replace
from itertools import compress
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from lncscout.arrays import Flags
from lncscout.classification.census import StrandOption
from lncscout.classifier import Classifier
from lncscout.discovery.job import Job
from lncscout.genome.survey import Region, Survey
from lncscout.models import storage
from lncscout.sequence.genetic_code import genetic_code
from lncscout.training.organism import adapt_to_organism

CALL_COLUMNS = ["label", "coding_probability", "strand"]


def call_coding(
    job: Job, records: list[Region], is_stranded: Flags, class_codes: pl.Series, survey: Survey
) -> pl.DataFrame:
    """`CALL_COLUMNS` for each record; `strand` is "-" if its other strand is the one that codes."""
    settings, sequences = job.settings, [record.sequence for record in records]
    if settings.classifier == "pinc":
        from lncscout.discovery.pinc import call_as_pinc  # slow to import

        return call_as_pinc(job, sequences, is_stranded, class_codes, survey)
    base, model = storage.load_coding_model(settings.model)
    code, path = genetic_code(settings.genetic_code), settings.model
    with TemporaryDirectory() as scratch:
        if settings.adapt and records:
            cascade, detail = adapt_to_organism(
                base, survey, records, code, job.threads, settings.seed
            )
            if cascade:
                path = str(Path(scratch, "adapted.model"))
                Path(path).write_bytes(storage.serialise(replace(model, cascade=cascade)))
            outcome = "was adapted to" if cascade else "was left as it is"
            job.notes.tell(f"The coding model {outcome} {detail if cascade else f'({detail})'}.")
        return call_with_model(sequences, is_stranded, path, code.number, job.threads)


def call_with_model(
    sequences: list[bytes], is_stranded: Flags, model: str | None, code: int, threads: int
) -> pl.DataFrame:
    groups: dict[StrandOption, Flags] = {"forward": is_stranded, "both": ~is_stranded}
    calls = (
        Classifier(model, strand=strand, indels="rare", genetic_code=code, threads=threads)
        .classify(list(compress(sequences, chosen)))
        .with_columns(row=np.flatnonzero(chosen))
        for strand, chosen in groups.items()
    )
    return pl.concat(calls).sort("row").select(CALL_COLUMNS)
