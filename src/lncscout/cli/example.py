"""`lncscout example`."""

import sys
from importlib.resources import files

import click


@click.command()
def example() -> None:
    """Print ten human transcripts as FASTA, to try lncscout on."""
    sys.stdout.buffer.write((files("lncscout") / "example.fa").read_bytes())
