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
    from lncscout.explanation.run import explain
    from lncscout.expression.run import study_expression
    from lncscout.extraction.table import extract_features
    from lncscout.extraction.transformer import FeatureTransformer
    from lncscout.function.communities import kmer_communities, similar_transcripts
    from lncscout.function.enrichment import enriched_sets
    from lncscout.function.interaction import predict_interactions, train_interactions
    from lncscout.function.neighbours import coexpressed_neighbours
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
    "coexpressed_neighbours",
    "compare",
    "differential_expression",
    "discover",
    "enriched_sets",
    "explain",
    "extract_features",
    "kmer_communities",
    "list_methods",
    "predict_interactions",
    "similar_transcripts",
    "study_expression",
    "train",
    "train_interactions",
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
    "study_expression": "expression.run",
    "coexpressed_neighbours": "function.neighbours",
    "enriched_sets": "function.enrichment",
    "kmer_communities": "function.communities",
    "similar_transcripts": "function.communities",
    "train_interactions": "function.interaction",
    "predict_interactions": "function.interaction",
    "explain": "explanation.run",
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
