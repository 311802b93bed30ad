"""The model file: arrays in safetensors, with a JSON description and a checksum. No pickle."""

import json
import os
from importlib.resources import files
from typing import Any

import numpy as np
from isal.isal_zlib import crc32
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from lncscout.arrays import aligned
from lncscout.errors import ModelError
from lncscout.features import codon_network, composition, evidence, orfs, peptides
from lncscout.features.evidence import Tables
from lncscout.features.units import MAX_SCORE, STOP_SCORE
from lncscout.io.source import StrPath
from lncscout.models import trees
from lncscout.models.cascade import LARGE_LAYERS, SMALL_LAYERS, Cascade, Learners
from lncscout.models.perceptron import parameter_count
from lncscout.sequence.alphabet import CODON_KINDS

FORMAT_VERSION = 1
DEFAULT_MODEL = str(files("lncscout.models") / "eukaryotes.model")
_KEY = "lncscout"
_PAIRS = CODON_KINDS**2


def _layout(tree_count: int) -> dict[str, tuple[str, tuple[int, ...]]]:
    return {
        "codon_pairs": ("int16", (composition.COMPOSITION_CLASSES, _PAIRS)),
        "antisense_pairs": ("int16", (composition.COMPOSITION_CLASSES, _PAIRS)),
        "utr_pairs": ("int16", (composition.COMPOSITION_CLASSES, 2, _PAIRS)),
        "start_contexts": ("float32", (len(orfs.CONTEXT_OFFSETS), CODON_KINDS)),
        "word_filter": ("uint64", (1 << peptides.FILTER_BITS,)),
        "network": ("int8", (codon_network.ROWS * codon_network.HIDDEN,)),
        "quick": ("float32", (parameter_count(evidence.QUICK_COLUMNS, *SMALL_LAYERS),)),
        "screen": ("float32", (parameter_count(evidence.SCREEN_COLUMNS, *SMALL_LAYERS),)),
        "full": ("float32", (parameter_count(evidence.ALL_COLUMNS, *LARGE_LAYERS),)),
        "full_with_indels": ("float32", (parameter_count(evidence.ALL_COLUMNS, *LARGE_LAYERS),)),
        "tree_columns": ("uint8", (tree_count, trees.LEAVES)),
        "tree_values": ("float32", (tree_count, 2 * trees.LEAVES)),
    }


def _checksum(arrays: dict[str, np.ndarray]) -> int:
    checksum = 0
    for name in sorted(arrays):
        checksum = crc32(arrays[name].data, checksum)
    return checksum


def serialise(cascade: Cascade, description: dict[str, Any]) -> bytes:
    named = cascade.tables._asdict() | cascade.learners._asdict()
    arrays = {name: np.ascontiguousarray(array) for name, array in named.items()}
    header = description | {
        "format_version": FORMAT_VERSION,
        "kind": "cascade",
        "checksum": _checksum(arrays),
    }
    return save(arrays, {_KEY: json.dumps(header, sort_keys=True)})


def load(path: StrPath) -> tuple[Cascade, dict[str, Any]]:
    """Return a model and its description."""
    name = os.fspath(path)
    if not os.path.isfile(name):
        raise ModelError(name, "there is no such model file")
    damaged = ModelError(name, "not an lncscout model, or a damaged one; get a fresh copy")
    try:
        with safe_open(name, "numpy") as file:
            header = json.loads((file.metadata() or {})[_KEY])
            version = header["format_version"]
            if version > FORMAT_VERSION:
                raise ModelError(name, f"model format {version} needs a newer lncscout")
            arrays = {key: aligned(file.get_tensor(key)) for key in file.keys()}  # noqa: SIM118
        is_whole = header["checksum"] == _checksum(arrays) and header["name"]
        if not (is_whole and _fits_kernels(arrays)):
            raise damaged
    except OSError as error:
        raise ModelError(name, f"cannot be read: {error}") from error
    except (SafetensorError, KeyError, TypeError, ValueError) as error:
        raise damaged from error
    tables = Tables(*(arrays[field] for field in Tables._fields))
    return Cascade(tables, Learners(*(arrays[field] for field in Learners._fields))), header


def _fits_kernels(arrays: dict[str, np.ndarray]) -> bool:
    """Kernels check no bounds, so every shape, and every value used as an index, is checked."""
    found = {name: (array.dtype.name, array.shape) for name, array in arrays.items()}
    return bool(
        found == _layout(len(arrays["tree_columns"]))
        and arrays["tree_columns"].max() < evidence.ALL_COLUMNS
        and arrays["codon_pairs"].min() >= STOP_SCORE
        and arrays["codon_pairs"].max() <= MAX_SCORE
    )
