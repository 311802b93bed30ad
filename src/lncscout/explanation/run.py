"""`lncscout explain`, as a function."""

from lncscout.classification.inputs import Transcripts, open_input
from lncscout.classification.results import score_input
from lncscout.classifier import Classifier
from lncscout.errors import InputError
from lncscout.explanation.figure import draw
from lncscout.io.source import StrPath


def explain(
    transcripts: Transcripts,
    id: str | None = None,
    *,
    genome: StrPath | None = None,
    classifier: Classifier | None = None,
) -> str:
    """An SVG figure of why a transcript got its call.

    The whole input is classified, since strand and indels are judged from all of it.

    Args:
        transcripts: As for `Classifier.classify`.
        id: The transcript to draw; not needed if there is only one.
        classifier: By default, `Classifier()`.
    """
    settings = (classifier or Classifier()).settings
    with (
        open_input(transcripts, genome, keep_gtf_lines=False) as source,
        score_input(settings, source, None, keep_sequences=True) as results,
    ):
        first = None
        for table, part in results.tables():
            first = first or table["id"][0]
            is_alone = id is None and results.spool.records == 1
            if (row := 0 if is_alone else table["id"].index_of(id)) is not None:
                assert part.sequences is not None
                return draw(settings, table.row(row, named=True), part.sequences.sequence(row))
    problem = "name one transcript with --id" if id is None else f"no transcript is named {id!r}"
    raise InputError(source.name, f"{problem}; the first is {first!r}")
