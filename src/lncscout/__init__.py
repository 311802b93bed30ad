"""Tell coding from non-coding transcripts in any eukaryote."""

from importlib import import_module
from typing import TYPE_CHECKING

from lncscout.errors import (
    InputError,
    LncscoutError,
    ModelError,
    OutputError,
    UsageError,
    WorkflowError,
)

if TYPE_CHECKING:
    from lncscout.benchmarking.run import benchmark
    from lncscout.classifier import Classifier, classify
    from lncscout.comparison import compare
    from lncscout.differential.run import differential_expression
    from lncscout.discovery.run import discover
    from lncscout.extraction.table import extract_features
    from lncscout.extraction.transformer import FeatureTransformer
    from lncscout.methods.listing import list_methods
    from lncscout.training.run import train

__version__ = "0.1.0"
__all__ = [
    "Classifier",
    "FeatureTransformer",
    "InputError",
    "LncscoutError",
    "ModelError",
    "OutputError",
    "UsageError",
    "WorkflowError",
    "benchmark",
    "classify",
    "compare",
    "differential_expression",
    "discover",
    "extract_features",
    "list_methods",
    "train",
]
_HOMES = {
    "Classifier": "classifier",
    "benchmark": "benchmarking.run",
    "classify": "classifier",
    "compare": "comparison",
    "differential_expression": "differential.run",
    "discover": "discovery.run",
    "FeatureTransformer": "extraction.transformer",
    "extract_features": "extraction.table",
    "list_methods": "methods.listing",
    "train": "training.run",
}

if not TYPE_CHECKING:

    def __getattr__(name):
        """Import Numba and Polars on first use, so that `lncscout --help` is quick."""
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"lncscout.{_HOMES[name]}"), name)

    def __dir__():
        return __all__
