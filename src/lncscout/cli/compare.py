"""`lncscout compare`."""

import click

from lncscout.cli import options as shared
from lncscout.cli.console import attach_console, log

_EXAMPLE = """\b
Example:
  lncscout compare merged.gtf --annotation genes.gtf -o classes.tsv
"""


@click.command(epilog=_EXAMPLE, no_args_is_help=True)
@click.argument("transcripts", metavar="INPUT")
@shared.file_option("--annotation", required=True, help="The reference: GTF, GFF3 or BED.")
@shared.file_option("-o", "--output", default="-", help="The table; - for standard output.")
@shared.quiet_option
def compare(transcripts: str, annotation: str, output: str, quiet: bool) -> None:
    """Relate assembled transcripts to an annotation.

    INPUT is GTF, GFF3 or BED. Each transcript gets gffcompare's class code, its best reference, a
    position class and its nearest coding gene.
    """
    from lncscout.comparison import compare
    from lncscout.io.outputs import open_outputs
    from lncscout.io.tsv import format_tsv

    attach_console(quiet)
    with open_outputs({"table": output}, [transcripts, annotation]) as outputs:
        table = compare(transcripts, annotation)
        outputs["table"].write(format_tsv(table))
    counts = table["position"].value_counts().sort("count", "position", descending=True).rows()
    log.info(f"{len(table):,} transcripts: " + ", ".join(f"{n:,} {name}" for name, n in counts))
