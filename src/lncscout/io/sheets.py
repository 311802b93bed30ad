"""A sample sheet: a row for each sample, or for each of its lanes."""

import re
import unicodedata
from dataclasses import dataclass

from lncscout.errors import InputError
from lncscout.io.source import StrPath
from lncscout.io.tables import Cells, read_cells

_SAMPLE = ("sample", "sampleid", "samplename", "id", "name", "run", "")


def plain(heading: str) -> str:
    """So that `FASTQ 1`, `fastq-1` and `fastq1` are all `fastq_1`."""
    return re.sub(r"[\s_.-]", "", heading.lower())


@dataclass(frozen=True)
class Sheet:
    cells: Cells

    def __post_init__(self) -> None:
        if self.cells.lines.is_empty():
            raise self.error("there are no rows under the header")

    def error(self, problem: str, row: int | None = None) -> InputError:
        line = self.cells.header_line if row is None else self.cells.lines[row]
        return InputError(self.cells.source, problem, line)

    def optional(self, *headings: str) -> list[str | None]:
        """The first of these columns that the sheet has; all None if it has none."""
        names = [plain(name) for name in self.cells.names]
        for heading in map(plain, headings):
            if names.count(heading) > 1 and heading:
                raise self.error(f"two columns are named {heading!r}")
            if heading in names:
                return self.cells.columns[names.index(heading)].to_list()
        return [None] * len(self.cells.lines)

    def required(self, *headings: str) -> list[str]:
        if {*map(plain, headings)}.isdisjoint(map(plain, self.cells.names)):
            known = ", ".join(repr(name) for name in self.cells.names if name)
            raise self.error(f"there is no column {headings[0]!r}, only {known}")
        values = self.optional(*headings)
        if None in values:
            raise self.error(f"this row has no {headings[0]}", values.index(None))
        return [value for value in values if value]

    @property
    def samples(self) -> list[str]:
        """Each row's sample."""
        return self.required(*_SAMPLE)

    def factor(self, *headings: str) -> list[str]:
        """Each sample's level. Levels that differ only in case are one."""
        spellings: dict[str, str] = {}
        levels: dict[str, str] = {}
        for row, (sample, text) in enumerate(
            zip(self.samples, self.required(*headings), strict=True)
        ):
            level = spellings.setdefault(unicodedata.normalize("NFKC", text).casefold(), text)
            if levels.setdefault(sample, level) != level:
                problem = (
                    f"{sample!r} has two values of {headings[0]}, {levels[sample]!r} and {text!r}"
                )
                raise self.error(f"{problem}; rows with one name are lanes of one sample", row)
        return list(levels.values())


def read_sheet(path: StrPath) -> Sheet:
    def is_header(names: set[str]) -> bool:
        known = {*map(plain, names)}
        has_rest = not known.isdisjoint(("condition", "group", "tissue", "fastq1", "bam"))
        return len(known) > 1 and (has_rest or not known.isdisjoint(_SAMPLE[:-1]))

    return Sheet(read_cells(path, is_header, "the columns sample and condition"))
