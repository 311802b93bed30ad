"""`lncscout train`, as a function."""

import logging
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from lncscout import __version__
from lncscout.errors import InputError, UsageError, check_choice
from lncscout.genome.survey import Region, Survey, survey_genome
from lncscout.io.outputs import open_outputs
from lncscout.io.source import StrPath
from lncscout.models import storage
from lncscout.models.metrics import curve, rates, youden_cutoff
from lncscout.models.origin import OriginModel
from lncscout.parallel import thread_count
from lncscout.sequence import genetic_code as genetic_codes
from lncscout.training.adapt import FOLDS, Validation, adapt
from lncscout.training.families import assign_folds, join_families, read_labelled
from lncscout.training.labels import ENOUGH_LNCRNAS, Labeller, Negatives
from lncscout.training.origin import MIN_POOL, background_pools, fit_origin_network, steps_for
from lncscout.training.report import training_report
from lncscout.training.transcripts import Transcript, in_standard_code

log = logging.getLogger("lncscout")


def train(
    output: StrPath,
    *,
    coding: StrPath | None = None,
    noncoding: StrPath | None = None,
    genome: StrPath | None = None,
    annotation: StrPath | None = None,
    unlabelled: StrPath | None = None,
    negatives: Negatives = "auto",
    weight: float = 0.5,
    base: StrPath | None = None,
    report: StrPath | None = None,
    genetic_code: int = 1,
    seed: int = 1,
    threads: int | None = None,
) -> dict[str, Any]:
    """Adapt a model to a species, write it with an HTML report, and return what was measured.

    Args:
        output: The model file to write.
        coding: mRNAs, as FASTA.
        noncoding: lncRNAs, as FASTA.
        genome: A genome, as FASTA; with `annotation`, it supplies both classes and the origins.
        annotation: GTF or GFF3, with biotypes or CDS lines.
        unlabelled: An assembly, as FASTA; the base model's confident calls fill missing classes.
        negatives: Where the non-coding examples come from.
        weight: How much sensitivity to mRNAs counts in the cutoff; specificity gets the rest.
        base: The model to start from; by default, the bundled one.
        report: By default, `output` with `.html` added.
    """
    check_choice("negatives", negatives, Negatives)
    if not 0 < weight < 1:
        raise UsageError("the weight must lie between 0 and 1")
    if (genome is None) != (annotation is None):
        raise UsageError("--genome and --annotation go together")
    if not (coding or genome or unlabelled):
        raise UsageError("give mRNAs with --coding, --genome and --annotation, or --unlabelled")
    threads, code = thread_count(threads), genetic_codes.genetic_code(genetic_code)
    paths = {"model": output, "report": report or f"{os.fspath(output)}.html"}
    inputs = [path for path in (coding, noncoding, genome, annotation, unlabelled, base) if path]
    with open_outputs(paths, inputs) as outputs, threadpool_limits(1, "blas"):
        start, start_model = storage.load_coding_model(base)
        rng = np.random.default_rng(seed)
        survey = survey_genome(annotation, genome, seed) if annotation and genome else None
        labeller = Labeller(start, code, threads, rng)
        _gather(labeller, coding, noncoding, unlabelled, survey, str(annotation), negatives)
        transcripts = [*labeller.coding, *labeller.noncoding]
        join_families(transcripts)
        assign_folds(transcripts, FOLDS, rng)
        _check_families(transcripts, str(inputs[0]))
        log.info(
            f"Training on {len(transcripts):,} transcripts, {len(labeller.coding):,} of them coding"
        )

        recoded = [in_standard_code(transcript, code) for transcript in transcripts]
        cascade, validation = adapt(start, recoded, labeller.negatives == "lncrna", threads, seed)
        origin = _fit_origin(labeller, survey, recoded, seed) if survey else None
        cutoffs = [
            youden_cutoff(validation.coding[own], validation.adapted[own], weight)
            for own in (validation.folds == fold for fold in range(FOLDS))
        ]
        cutoff = round(float(np.median(cutoffs)), 4)
        summary = {
            "lncscout_version": __version__,
            "base": start_model.name,
            "coding": len(labeller.coding),
            "noncoding": len(labeller.noncoding),
            "negatives": labeller.negatives,
            "genetic_code": genetic_code,
            "seed": seed,
            "weight": weight,
            "cutoff": cutoff,
            "fold_cutoffs": cutoffs,
            "validation": _measure(validation, validation.adapted, cutoff),
            "base_validation": _measure(validation, validation.base, start_model.cutoff),
            "origin": origin is not None,
            "notes": labeller.notes,
        }
        model = storage.Model(Path(output).stem, cascade, origin, cutoff, summary)
        outputs["model"].write(storage.serialise(model))
        outputs["report"].write(training_report(model.name, summary, validation).encode())
    return summary


def _gather(
    labeller: Labeller,
    coding: StrPath | None,
    noncoding: StrPath | None,
    unlabelled: StrPath | None,
    survey: Survey | None,
    annotation: str,
    negatives: Negatives,
) -> None:
    """A FASTA file of a class replaces the annotation's."""
    if coding:
        labeller.add_coding(read_labelled(coding), str(coding))
    elif survey:
        labeller.add_coding(survey.coding, annotation)
    lncrnas: Sequence[Region] = (
        read_labelled(noncoding) if noncoding else survey.lncrna if survey else []
    )
    if negatives == "auto":
        if noncoding or len(lncrnas) >= ENOUGH_LNCRNAS:
            negatives = "lncrna"
        elif unlabelled:
            negatives = "self"
        else:
            negatives = (
                "intergenic" if survey and len(survey.intergenic) >= ENOUGH_LNCRNAS else "shuffled"
            )
        if survey and negatives != "lncrna":
            labeller.note(
                f"The annotation has {len(lncrnas)} lncRNAs, under the {ENOUGH_LNCRNAS} needed"
            )

    if negatives == "self" and unlabelled:
        labeller.add_confident_calls(
            read_labelled(unlabelled), str(unlabelled), not labeller.coding
        )
    elif not labeller.coding:
        raise UsageError("--unlabelled alone can only self-train; add --coding or --genome")
    elif negatives == "lncrna" and (noncoding or survey):
        labeller.add_lncrnas(lncrnas, str(noncoding or annotation))
        labeller.note(f"Non-coding examples: {len(labeller.noncoding):,} lncRNAs")
    elif negatives == "intergenic" and survey:
        labeller.add_intergenic(survey, annotation)
    elif negatives == "shuffled":
        labeller.add_shuffled()
    else:
        needs = {"self": "--unlabelled", "lncrna": "--noncoding", "intergenic": "--genome"}
        raise UsageError(f"--negatives {negatives} needs {needs[negatives]}")
    if unlabelled and negatives != "self":
        labeller.note(f"{unlabelled} is not used, as there are other non-coding examples")


def _check_families(transcripts: list[Transcript], source: str) -> None:
    if len({(t.fold, t.coding) for t in transcripts}) < 2 * FOLDS:
        problem = f"too little data: each class needs {FOLDS} or more unrelated genes"
        raise InputError(source, problem)


def _fit_origin(
    labeller: Labeller, survey: Survey, recoded: list[Transcript], seed: int
) -> OriginModel | None:
    if labeller.negatives != "lncrna":
        labeller.note("The model cannot serve --origin, which needs known lncRNAs to learn from")
        return None
    # ORFs are found in the recoded copies, but motifs must be learned from the real bases.
    for mrna, copy in zip(labeller.coding, recoded, strict=False):
        mrna.cds = copy.cds
    pools = background_pools(labeller.coding, survey)
    counts = (
        f"{len(pool):,} {kind}" + " (too few to use)" * (len(pool) < MIN_POOL)
        for kind, pool in pools.items()
    )
    labeller.note(f"Origin examples: {', '.join(counts)}")
    network = fit_origin_network(labeller.noncoding, pools, steps_for(labeller.noncoding), seed)
    return OriginModel(network, storage.load_origin_model("mammal").structural)


def _measure(validation: Validation, probabilities: np.ndarray, cutoff: float) -> dict[str, float]:
    coding, called = validation.coding, probabilities >= cutoff
    found = rates(called[coding].sum(), coding.sum(), called[~coding].sum(), (~coding).sum())
    sensitivity, specificity = float(found["sensitivity"]), float(found["specificity"])
    return {
        "sensitivity": sensitivity,
        "specificity": specificity,
        "balanced_error": 1 - (sensitivity + specificity) / 2,
        "auc": curve(coding, probabilities).auc,
    }
