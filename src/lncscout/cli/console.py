"""What commands say on standard error, and how they hand over a table."""

import logging
import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import polars as pl

log = logging.getLogger("lncscout")


class _ToStandardError(logging.Handler):
    """Looks the stream up each time, because a progress bar redirects it."""

    def emit(self, record: logging.LogRecord) -> None:
        prefix = "lncscout: warning: " if record.levelno >= logging.WARNING else ""
        print(prefix + record.getMessage(), file=sys.stderr)


def attach_console(quiet: bool) -> None:
    """Show messages, and let Ctrl-C through. Call this once the library is imported."""
    # Importing Polars installs a handler under which a read from a pipe cannot be interrupted.
    if handler := signal.getsignal(signal.SIGINT):
        signal.signal(signal.SIGINT, handler)
    log.addHandler(_ToStandardError())
    log.setLevel(logging.WARNING if quiet else logging.INFO)


def point_to(folder: str, name: str) -> None:
    log.info(f"Start with {os.path.join(folder, name)}")


def write_table(
    make: Callable[..., "pl.DataFrame"], output: str, quiet: bool, **options: Any
) -> "pl.DataFrame":
    """Run a library function whose result is one table. No file that an option names is lost."""
    from lncscout.io.outputs import open_outputs
    from lncscout.io.tsv import format_tsv

    attach_console(quiet)
    paths = [
        value for value in options.values() if isinstance(value, str) and os.path.exists(value)
    ]
    inputs = [
        own for path in paths for own in (Path(path).glob("*") if os.path.isdir(path) else [path])
    ]
    with open_outputs({"table": output}, inputs) as outputs:
        table = make(**options)
        outputs["table"].write(format_tsv(table))
    return table


@contextmanager
def stage_bar(quiet: bool) -> Iterator[Callable[[str, float | None], None] | None]:
    """Yield a callback for what is being done and the fraction of it; None off a terminal."""
    if quiet or not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeElapsedColumn

    columns = (BarColumn(), TaskProgressColumn(), "{task.description}", TimeElapsedColumn())
    bar = Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
    task = bar.add_task("reading", total=None)

    def update(stage: str, fraction: float | None) -> None:
        total = None if fraction is None else 1
        bar.update(task, description=stage, total=total, completed=fraction)

    with bar:
        yield update


@contextmanager
def progress_bar(quiet: bool) -> Iterator[Callable[[int, float | None], None] | None]:
    """The same for a number of records."""
    with stage_bar(quiet) as update:
        yield update and (lambda records, fraction: update(f"{records:,} transcripts", fraction))
