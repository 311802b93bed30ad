"""A row for each library on how its reads fared."""

import json
from pathlib import Path
from typing import Any

import polars as pl

from lncscout.discovery.workflow.libraries import Library
from lncscout.report.notes import Notes

_LOW_MAPPED = 0.5


def quality_table(
    folder: Path, libraries: dict[str, Library], fates: pl.DataFrame, notes: Notes
) -> pl.DataFrame:
    """Counts are of fragments: a read, or a pair."""

    def read(name: str) -> Any:
        return json.loads((folder / name).read_text())

    rows = []
    for (name, library), fate in zip(libraries.items(), fates.to_dicts(), strict=True):
        lanes = [f"{name}.{number}" for number, _ in enumerate(library.lanes, 1)]
        kept, q30 = sum(fate.values()), None
        given = (
            kept
            if library.is_aligned
            else sum(read(f"{lane}.reads.json")["fragments"] for lane in lanes)
        )
        if library.platform == "short" and not library.is_aligned:
            summaries = [
                read(f"{lane}.fastp.json")["summary"]["before_filtering"] for lane in lanes
            ]
            q30 = sum(s["q30_bases"] for s in summaries) / max(
                sum(s["total_bases"] for s in summaries), 1
            )
        strands = read(f"{name}.strandedness.json")
        mapped = 1 - fate["unmapped"] / kept if kept else 0.0
        row = {"sample": library.sample, "platform": library.platform, "lanes": len(lanes)}
        rows.append(
            row
            | {"fragments": given, "q30": q30, "after_trimming": kept, "mapped": mapped}
            | strands
            | fate
        )
        if mapped < _LOW_MAPPED:
            notes.warn(f"Only {mapped:.0%} of the reads of {library.sample} align to the genome.")
        if strands["basis"] == "assumed":
            notes.warn(
                f"The strandedness of {library.sample} is unclear, so it is taken as unstranded; "
                "if you know it, add a strandedness column to the sheet."
            )
    return pl.DataFrame(rows, infer_schema_length=None)
