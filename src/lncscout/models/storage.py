"""The model file: arrays in safetensors, with a JSON description and a checksum. No pickle."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np
from isal.isal_zlib import crc32
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from lncscout.arrays import aligned
from lncscout.errors import ModelError
from lncscout.features import codon_network, composition, evidence, motifs, orfs, peptides
from lncscout.features.evidence import Tables
from lncscout.features.units import MAX_SCORE, STOP_SCORE
from lncscout.io.source import StrPath
from lncscout.models import origin, trees
from lncscout.models.cascade import LARGE_LAYERS, SMALL_LAYERS, Cascade, Learners
from lncscout.models.origin import MotifNetwork, OriginModel
from lncscout.models.perceptron import parameter_count
from lncscout.sequence.alphabet import CODON_KINDS

FORMAT_VERSION = 1
METHOD_FORMAT_VERSION = 2  # see `methods.model`
ANALYSIS_FORMAT_VERSION = 3  # see `analysis_file`
_USES = {None: "classify", "expression": "expression", "interaction": "function interaction"}
DAMAGED = "not an lncscout model, or a damaged one; get a fresh copy"
DEFAULT_MODEL = str(files("lncscout.models") / "eukaryotes.model")
KEY = "lncscout"
_PAIRS = CODON_KINDS**2
Layout = dict[str, tuple[str, tuple[int, ...]]]


@dataclass(frozen=True)
class Model:
    """A file may hold either part or both."""

    name: str
    cascade: Cascade | None = None
    origin: OriginModel | None = None
    cutoff: float = 0.5
    provenance: dict[str, Any] = field(default_factory=dict)  # how it was trained

    @property
    def genetic_code(self) -> int:
        return int(self.provenance.get("genetic_code", 1))


def _origin_layout() -> Layout:
    layout: Layout = {}
    for network, classes in zip(OriginModel._fields, (len(origin.KINDS), 2), strict=True):
        layout[f"{network}.rows"] = ("float32", (motifs.ROWS, motifs.DETECTORS))
        layout[f"{network}.first"] = ("float32", (motifs.COLUMNS + 1, origin.HIDDEN))
        layout[f"{network}.last"] = ("float32", (origin.HIDDEN + 1, classes))
    return layout


def _cascade_layout(tree_count: int) -> Layout:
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


def _checksum(arrays: dict[str, np.ndarray], cutoff: float) -> int:
    checksum = crc32(repr(float(cutoff)).encode())
    for name in sorted(arrays):
        checksum = crc32(arrays[name].data, checksum)
    return checksum


def serialise(model: Model) -> bytes:
    named: dict[str, np.ndarray] = {}
    if model.cascade:
        named |= model.cascade.tables._asdict() | model.cascade.learners._asdict()
    if model.origin:
        for prefix, network in model.origin._asdict().items():
            named |= {f"{prefix}.{name}": array for name, array in network._asdict().items()}
    arrays = {name: np.ascontiguousarray(array) for name, array in named.items()}
    header = {
        "format_version": FORMAT_VERSION,
        "checksum": _checksum(arrays, model.cutoff),
        "name": model.name,
        "cutoff": model.cutoff,
        "provenance": model.provenance,
    }
    return save(arrays, {KEY: json.dumps(header, sort_keys=True)})


@contextmanager
def open_model(path: StrPath, kind: str | None = None) -> Iterator[tuple[dict[str, Any], Any]]:
    """The description and the arrays. What goes wrong inside the block is put down to damage.

    A model for sequences has no `kind`.
    """
    name = os.fspath(path)
    if not os.path.isfile(name):
        raise ModelError(name, "there is no such model file")
    try:
        with safe_open(name, "numpy") as file:
            header = json.loads((file.metadata() or {})[KEY])
            version = header["format_version"]
            if version > ANALYSIS_FORMAT_VERSION:
                raise ModelError(name, f"model format {version} needs a newer lncscout")
            if header.get("kind") != kind:
                uses = _USES[header.get("kind")], _USES[kind]
                raise ModelError(name, "this model is for lncscout {}, not {}".format(*uses))
            yield header, file
    except OSError as error:
        raise ModelError(name, f"cannot be read: {error}") from error
    except (SafetensorError, KeyError, TypeError, ValueError) as error:
        raise ModelError(name, DAMAGED) from error


def is_method_file(path: StrPath) -> bool:
    with open_model(path) as (header, _):
        return "method" in header


def load(path: StrPath) -> Model:
    with open_model(path) as (header, file):
        if "method" in header:
            problem = f"this is a model of the method {header['method']}, which cannot serve here"
            raise ModelError(os.fspath(path), problem)
        arrays = {key: aligned(file.get_tensor(key)) for key in file.keys()}  # noqa: SIM118
        if header["checksum"] != _checksum(arrays, header["cutoff"]):
            raise ValueError("wrong checksum")
        parts = _cascade_in(arrays), _origin_in(arrays)
        return Model(
            str(header["name"]), *parts, float(header["cutoff"]), dict(header["provenance"])
        )


@cache
def _load_bundled(path: str) -> Model:
    return load(path)


def load_coding_model(path: StrPath | None) -> tuple[Cascade, Model]:
    """The bundled model for None."""
    model = _load_bundled(DEFAULT_MODEL) if path is None else load(path)
    if model.cascade is None:
        raise ModelError(str(path), "this model tells only origins; give it with --origin")
    return model.cascade, model


def bundled_origin_path(name: str) -> str:
    return str(files("lncscout.models") / f"origin_{name}.model")


def load_origin_model(name_or_path: StrPath) -> OriginModel:
    name = os.fspath(name_or_path)
    if not os.path.isfile(name) and name.lower() not in origin.BUNDLED:
        raise ModelError(name, f"neither a model file nor one of {', '.join(origin.BUNDLED)}")
    is_bundled = name in origin.BUNDLED or not os.path.isfile(name)
    model = _load_bundled(bundled_origin_path(name.lower())) if is_bundled else load(name)
    if model.origin is None:
        raise ModelError(
            name, "this model has no origin part; that needs training on a genome with lncRNAs"
        )
    return model.origin


# Kernels check no bounds, so every shape, and every value used as an index, is checked here.
def _check_layout(arrays: dict[str, np.ndarray], layout: Layout) -> None:
    if any((arrays[name].dtype.name, arrays[name].shape) != form for name, form in layout.items()):
        raise ValueError("wrong shape")


def _cascade_in(arrays: dict[str, np.ndarray]) -> Cascade | None:
    if "tree_columns" not in arrays:
        return None
    _check_layout(arrays, _cascade_layout(len(arrays["tree_columns"])))
    tables = Tables(*(arrays[name] for name in Tables._fields))
    learners = Learners(*(arrays[name] for name in Learners._fields))
    if learners.tree_columns.max() >= evidence.ALL_COLUMNS or not (
        STOP_SCORE <= tables.codon_pairs.min() <= tables.codon_pairs.max() <= MAX_SCORE
    ):
        raise ValueError("index out of range")
    return Cascade(tables, learners)


def _origin_in(arrays: dict[str, np.ndarray]) -> OriginModel | None:
    if "background.rows" not in arrays:
        return None
    _check_layout(arrays, _origin_layout())
    networks = (
        MotifNetwork(*(arrays[f"{prefix}.{name}"] for name in MotifNetwork._fields))
        for prefix in OriginModel._fields
    )
    return OriginModel(*networks)
