"""`lncscout compare`."""

from typing import Any

import click

import lncscout
from lncscout.cli import options as shared
from lncscout.cli.console import log, write_table

_EXAMPLE = """\b
Example:
  lncscout compare merged.gtf --annotation genes.gtf -o classes.tsv
"""


@click.command(epilog=_EXAMPLE, no_args_is_help=True)
@click.argument("transcripts", metavar="INPUT")
@shared.file_option("--annotation", required=True, help="The reference: GTF, GFF3 or BED.")
@shared.table_option
@shared.quiet_option
def compare(**options: Any) -> None:
    """Relate assembled transcripts to an annotation.

    INPUT is GTF, GFF3 or BED. Each transcript gets gffcompare's class code, its best reference, a
    position class and its nearest coding gene.
    """
    table = write_table(lncscout.compare, **options)
    counts = table["position"].value_counts().sort("count", "position", descending=True).rows()
    log.info(f"{len(table):,} transcripts: " + ", ".join(f"{n:,} {name}" for name, n in counts))
