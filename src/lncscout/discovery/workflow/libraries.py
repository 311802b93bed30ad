"""What a sample sheet says to sequence: libraries, each with one or more lanes."""

import os
import statistics
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

import numpy as np

from lncscout.io.bam import UNMAPPED, open_bam
from lncscout.io.formats import Format, detect_format
from lncscout.io.outputs import file_names
from lncscout.io.records import read_fastq
from lncscout.io.sheets import Sheet, plain
from lncscout.io.source import open_source

_STRANDEDNESS = {
    "auto": "auto",
    "unstranded": "unstranded none no u 0 frunstranded",
    "forward": "forward yes f fr 1 sense secondstrand frsecondstrand",
    "reverse": "reverse r rf 2 antisense dutp firststrand frfirststrand",
}
_PLATFORMS = {
    "auto": "auto",
    "short": "short illumina bgi mgi dnbseq element aviti iontorrent",
    "nanopore": "nanopore ont oxfordnanopore long",
    "pacbio": "pacbio pacbiosmrt hifi isoseq",
}
_LONGEST_SHORT_READ = 400
_READS_SAMPLED = 1000
_NOT_GZIP = (b"BZh", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd")
_EMPTY = ("na", "n/a", "none", "-")


@dataclass
class Library:
    """The rows of one sample and platform."""

    sample: str
    platform: str
    strandedness: str
    is_aligned: bool
    is_sorted: bool = False  # BAM files only
    lanes: list[list[str]] = field(default_factory=list)  # one file, or two mates' files


def read_libraries(sheet: Sheet, folder: Path) -> dict[str, Library]:
    """By names that are safe for files. Paths in the sheet are relative to `folder`."""
    columns = [
        sheet.optional("fastq_1", "fastq", "r1", "read_1", "fq1"),
        sheet.optional("fastq_2", "r2", "read_2", "fq2"),
        sheet.optional("bam"),
    ]
    strandedness = _choices(sheet, _STRANDEDNESS, "strandedness", "strand")
    platforms = _choices(sheet, _PLATFORMS, "platform")
    libraries: dict[tuple[str, str], Library] = {}
    seen: dict[tuple[int, int], str] = {}
    for row, sample in enumerate(sheet.samples):
        first, second, bam = (_path(sheet, row, column[row], folder, seen) for column in columns)
        if bool(first) == bool(bam) or (second and not first):
            raise sheet.error("each row needs either fastq_1, perhaps with fastq_2, or bam", row)
        files = [path for path in (first, second, bam) if path]
        is_sorted, length = _peek_bam(bam) if bam else (False, max(map(_peek_fastq, files)))
        platform = platforms[row]
        if platform == "auto":
            platform = "short" if length <= _LONGEST_SHORT_READ or second else "nanopore"
        if second and platform != "short":
            raise sheet.error(f"{platform} reads have no mates, so leave fastq_2 empty", row)
        described = Library(sample, platform, strandedness[row], bool(bam), is_sorted)
        library = libraries.setdefault((sample, platform), described)
        if (library.strandedness, library.is_aligned) != (described.strandedness, bool(bam)):
            raise sheet.error(f"the lanes of {sample!r} differ in strandedness or file type", row)
        library.lanes.append(files)
    names = file_names(sample for sample, _ in libraries)
    return dict(zip(names, libraries.values(), strict=True))


def _choices(sheet: Sheet, spellings: dict[str, str], *headings: str) -> list[str]:
    meanings = {word: meaning for meaning, words in spellings.items() for word in words.split()}
    values = [text or "auto" for text in sheet.optional(*headings)]
    for row, text in enumerate(values):
        if plain(text) not in meanings:
            raise sheet.error(
                f"the {headings[0]} {text!r} is not one of {', '.join(spellings)}", row
            )
    return [meanings[plain(text)] for text in values]


def _path(
    sheet: Sheet, row: int, text: str | None, folder: Path, seen: dict[tuple[int, int], str]
) -> str | None:
    if text is None or text.lower() in _EMPTY:
        return None
    path = os.path.join(folder.absolute(), os.path.expanduser(text.replace("\\", "/")))
    if not os.path.isfile(path):
        raise sheet.error(f"there is no file {path}", row)
    status = os.stat(path)
    if (status.st_dev, status.st_ino) in seen:
        raise sheet.error(f"{text} is already used for {seen[status.st_dev, status.st_ino]!r}", row)
    seen[status.st_dev, status.st_ino] = sheet.samples[row]
    return path


def _peek_fastq(path: str) -> float:
    """The mean length of the first reads."""
    with open_source(path) as source, open(path, "rb") as file:
        found, line = detect_format(source)
        if found != Format.FASTQ or line != 1:
            raise source.error("reads must be FASTQ, with nothing above the first")
        if file.read(5).startswith(_NOT_GZIP):
            raise source.error(
                "the aligners read only plain or gzipped FASTQ; compress it with gzip"
            )
        return statistics.mean(
            len(r.letters) for r in islice(read_fastq(source, line), _READS_SAMPLED)
        )


def _peek_bam(path: str) -> tuple[bool, float]:
    """Whether it is sorted, and the mean aligned length of the first reads."""
    with open_bam(path) as bam:
        for reads in bam.alignments(np.zeros(len(bam.contigs), np.int64)):
            if mapped := np.count_nonzero(reads.flags & UNMAPPED == 0):
                return bam.is_sorted, float((reads.ends - reads.starts).sum() / mapped)
        return bam.is_sorted, 0
