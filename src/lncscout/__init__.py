"""Tell coding from non-coding transcripts in any eukaryote."""

from typing import TYPE_CHECKING

from lncscout.errors import InputError, LncscoutError, ModelError, OutputError, UsageError

if TYPE_CHECKING:
    from lncscout.classifier import Classifier, classify

__version__ = "0.1.0"
__all__ = [
    "Classifier",
    "InputError",
    "LncscoutError",
    "ModelError",
    "OutputError",
    "UsageError",
    "classify",
]

if not TYPE_CHECKING:

    def __getattr__(name):
        """Import Numba and Polars on first use, so that `lncscout --help` is quick."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from lncscout import classifier

        return getattr(classifier, name)

    def __dir__():
        return __all__
