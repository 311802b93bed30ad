"""What commands say on standard error."""

import logging
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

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


@contextmanager
def progress_bar(quiet: bool) -> Iterator[Callable[[int, float | None], None] | None]:
    """Yield a callback for records done and the fraction that they are; None off a terminal."""
    if quiet or not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeElapsedColumn

    columns = (BarColumn(), TaskProgressColumn(), "{task.description}", TimeElapsedColumn())
    bar = Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
    task = bar.add_task("reading", total=None)

    def update(records: int, fraction: float | None) -> None:
        total = None if fraction is None else 1
        bar.update(task, description=f"{records:,} transcripts", total=total, completed=fraction)

    with bar:
        yield update
