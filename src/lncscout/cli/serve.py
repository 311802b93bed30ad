"""`lncscout serve`."""

from typing import Any

import click

from lncscout.cli import options as shared
from lncscout.cli.console import attach_console

_EXAMPLES = """\b
Examples:
  lncscout serve
  lncscout serve --port 9000 --model my.model
"""


@click.command(epilog=_EXAMPLES)
@click.option(
    "--port", default=8000, type=click.IntRange(0, 65535), metavar="N", help="0 takes any."
)
@click.option(
    "--host", default="127.0.0.1", metavar="ADDRESS", help="There is no log-in, so take care."
)
@shared.file_option(
    "--model", "models", multiple=True, help="Offer this model too; may be repeated."
)
@click.option(
    "--max-upload",
    default=200,
    type=click.IntRange(1, 2000),
    metavar="MB",
    help="Also after decompression.",
)
@shared.threads_option
@shared.quiet_option
def serve(quiet: bool, **options: Any) -> None:
    """Classify transcripts in a web page, or through a JSON API."""
    from lncscout.web.server import serve

    attach_console(quiet)
    serve(**options)
