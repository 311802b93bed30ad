"""Measure the default settings on the held-out sets and print Markdown tables.

DATA holds `benchmarks/` (one FASTA per set, `truth.tsv`, `peers.tsv.gz`) and `transcripts/`.
"""

import argparse
import re
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from lncscout import Classifier
from lncscout.io.fasta import read_fasta
from lncscout.sequence.alphabet import reverse_complement

SIX = ["human", "mouse", "fly", "worm", "arabidopsis", "fission_yeast"]
SPECIES = [*SIX, "zebrafish", "chicken"]
OTHER_SETS = ["human_ensembl", "short_orf", "fragments", "indels"]


def read_set(data: Path, name: str) -> dict[str, bytes]:
    return {title.split()[0]: text for title, text in read_fasta(data / f"benchmarks/{name}.fa.gz")}


def judge(data: Path, classifier: Classifier, sequences: dict[str, bytes]) -> pl.DataFrame:
    truth = pl.read_csv(data / "benchmarks/truth.tsv", separator="\t")
    truth = truth.select("id", is_coding=pl.col("label") != "lncrna")
    table = classifier.classify(sequences).join(truth, "id")
    return table.with_columns(wrong=(pl.col("label") == "coding") != pl.col("is_coding"))


def percent(flags: pl.Series) -> float:
    return 100 * float(flags.to_numpy().mean())


def half_reversed(sequences: dict[str, bytes]) -> dict[str, bytes]:
    flips = np.random.default_rng(0).permutation(len(sequences)) % 2
    return {
        name: reverse_complement(text) if flip else text
        for (name, text), flip in zip(sequences.items(), flips, strict=True)
    }


def calibration_error(table: pl.DataFrame) -> float:
    """Expected calibration error over ten bins of equal width."""
    probability = pl.col("coding_probability")
    gaps = table.group_by((probability * 10).floor().clip(0, 9)).agg(
        gap=(probability - pl.col("is_coding")).sum().abs()
    )
    return float(gaps["gap"].sum()) / len(table)


def exact_stops(data: Path, classifier: Classifier, species: str) -> pl.Series:
    """Whether the reported ORF ends at the annotated stop, for each complete CDS."""
    sequences, stops = {}, []
    for title, text in read_fasta(data / f"transcripts/test/{species}.coding.fa.gz"):
        if bounds := re.search(r"cds=(\d+)-(\d+)", title):
            cds = text[int(bounds[1]) - 1 : int(bounds[2])]
            if re.fullmatch(rb"ATG(...)*(TAA|TAG|TGA)", cds):
                sequences[title.split()[0]] = text
                stops.append(int(bounds[2]))
    return (classifier.classify(sequences)["orf_end"] == pl.Series(stops)).fill_null(False)


def unseen_species_error(data: Path, species: str) -> float:
    """Rebuild the model without a species, which takes minutes, and score that species."""
    with TemporaryDirectory() as folder:
        model = Path(folder) / "unseen.model"
        arguments = [str(data / "transcripts/train"), "--without", species, "--effort", "0.4"]
        subprocess.run([sys.executable, "-m", "training", *arguments, "-o", model], check=True)
        return percent(judge(data, Classifier(model), read_set(data, species))["wrong"])


def print_row(name: str, values: list[float]) -> None:
    print(f"| {name} | {' | '.join(f'{value:.1f}' for value in values)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--leave-species-out", action="store_true")
    options = parser.parse_args()
    data, classifier = options.data, Classifier()
    if options.leave_species_out:
        for species in [*SIX, "zebrafish"]:
            print_row(species, [unseen_species_error(data, species)])
        return

    print("| set | errors (%) | half reversed |\n|---|---|---|")
    tables, errors = {}, {}
    for name in SPECIES + OTHER_SETS:
        sequences = read_set(data, name)
        tables[name] = judge(data, classifier, sequences)
        unstranded = judge(data, classifier, half_reversed(sequences))
        errors[name] = [percent(tables[name]["wrong"]), percent(unstranded["wrong"])]
        print_row(name, errors[name])
    print(f"\nMean of the first six: {np.mean([errors[name] for name in SIX], axis=0).round(2)}")
    for names in (SIX, SPECIES):
        pooled = pl.concat(tables[name] for name in names)
        print(f"Calibration error, {len(names)} species: {calibration_error(pooled):.3f}")
    stops = {species: exact_stops(data, classifier, species) for species in ("human", "mouse")}
    for name, exact in (stops | {"both": pl.concat(stops.values())}).items():
        print(f"Exact stops, {name}: {percent(exact):.1f}% of {len(exact)}")


if __name__ == "__main__":
    main()
