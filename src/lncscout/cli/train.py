"""`lncscout train`."""

from typing import Any

import click

from lncscout.cli import options as shared
from lncscout.cli.console import attach_console, log

_EXAMPLES = """\b
Examples:
  lncscout train --coding mrna.fa --noncoding lncrna.fa -o my.model
  lncscout train --genome genome.fa --annotation genes.gtf -o my.model
  lncscout train --unlabelled assembly.fa -o my.model
"""


@click.command(epilog=_EXAMPLES, no_args_is_help=True)
@shared.file_option("-o", "--output", required=True, help="The model to write.")
@shared.labelled_inputs
@shared.file_option("--unlabelled", "--unlabeled", help="An assembly to self-train on, as FASTA.")
@shared.choice_option(
    "--negatives", "auto lncrna intergenic shuffled self", "Where non-coding examples come from."
)
@click.option("--weight", default=0.5, help="Weight of sensitivity to mRNAs in the cutoff.")
@shared.file_option("--base", help="A model to start from, other than the bundled one.")
@shared.file_option("--report", help="The HTML report.  [default: the model's name plus .html]")
@shared.genetic_code_option(1)
@shared.seed_option
@shared.threads_option
@shared.quiet_option
def train(quiet: bool, **options: Any) -> None:
    """Adapt the model to your species."""
    from lncscout.training.run import train

    attach_console(quiet)
    summary = train(**options)
    errors = [summary[key]["balanced_error"] for key in ("validation", "base_validation")]
    log.info(
        f"Cross-validated errors: {errors[0]:.1%} at cutoff {summary['cutoff']:g}; "
        f"the base model makes {errors[1]:.1%}"
    )
    uses = "--model or --origin" if summary["origin"] else "--model"
    log.info(f"Give {options['output']} to lncscout classify with {uses}")
