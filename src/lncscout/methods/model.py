"""A trained method, and its file: format 2 of the model file."""

import json
import os
import zlib
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np
from safetensors.numpy import load as unpack
from safetensors.numpy import save as pack

from lncscout.arrays import Doubles
from lncscout.errors import ModelError
from lncscout.features.block import Tables
from lncscout.features.sample import Sample
from lncscout.features.search.tracks import TRACKS
from lncscout.io.source import StrPath
from lncscout.methods import published  # noqa: F401
from lncscout.methods.recipe import RECIPES, Recipe
from lncscout.models import storage
from lncscout.models.learners.base import Arrays, nested, under
from lncscout.sequence.genetic_code import genetic_code

_MAX_BYTES = 1 << 30
_SHAPE_ERRORS = (KeyError, IndexError, RuntimeError, TypeError, ValueError, ZeroDivisionError)


@dataclass(frozen=True)
class MethodModel:
    recipe: Recipe
    tables: Tables
    arrays: Arrays  # the learner's
    cutoff: float = 0.5
    genetic_code: int = 1
    tracks: tuple[str, ...] = ()  # that it was trained with
    name: str = ""  # of its file, if it has one
    provenance: dict[str, Any] = field(default_factory=dict)

    @property
    def needs(self) -> tuple[str, ...]:
        return tuple(n for n in self.recipe.needs if n not in TRACKS or n in self.tracks)

    def probabilities(self, sample: Sample) -> Doubles:
        """That each record is coding, as given."""
        return self._predict(self.recipe.feature_set.rows(sample, self.tables))

    def _predict(self, rows: np.ndarray) -> Doubles:
        try:
            chances = self.recipe.learner.predict(self.arrays, rows)
        except _SHAPE_ERRORS as error:
            raise ModelError(self.name, storage.DAMAGED) from error
        if chances.shape != (len(rows),) or not np.isfinite(chances).all():
            raise ModelError(self.name, storage.DAMAGED)
        return chances.clip(0, 1)


def _fingerprint(recipe: Recipe) -> int:
    return zlib.crc32(" ".join(recipe.feature_set.columns).encode())


def _checksum(header: dict[str, Any], packed: np.ndarray) -> int:
    return zlib.crc32(packed.data, zlib.crc32(json.dumps(header, sort_keys=True).encode()))


def serialise(model: MethodModel) -> bytes:
    """The arrays are packed once more and deflated: trees and k-mer tables shrink severalfold."""
    arrays = nested("table", model.tables) | nested("learner", model.arrays)
    plain = pack({name: np.ascontiguousarray(array) for name, array in arrays.items()})
    packed = np.frombuffer(zlib.compress(plain), np.uint8)
    header = {
        "format_version": storage.METHOD_FORMAT_VERSION,
        "method": model.recipe.name,
        "columns": _fingerprint(model.recipe),
        "cutoff": model.cutoff,
        "genetic_code": model.genetic_code,
        "tracks": model.tracks,
        "provenance": model.provenance,
    }
    description = json.dumps(header | {"checksum": _checksum(header, packed)}, sort_keys=True)
    return pack({"packed": packed}, {storage.KEY: description})


def _inflate(packed: np.ndarray) -> bytes:
    try:
        return zlib.decompressobj().decompress(packed.data, _MAX_BYTES)
    except zlib.error as error:
        raise ValueError("not deflated") from error


def load(path: StrPath) -> MethodModel:
    source = os.fspath(path)
    with storage.open_model(path) as (header, file):
        if "method" not in header:
            raise ModelError(source, "this model is not one of a method; give it with --model")
        packed = file.get_tensor("packed")
        if header.pop("checksum") != _checksum(header, packed):
            raise ValueError("wrong checksum")
        method = header["method"]
        if method not in RECIPES:
            problem = f"its method, {method!r}, is unknown here; load its recipe with --plugin"
            raise ModelError(source, problem)
        recipe = RECIPES[method]
        if header["columns"] != _fingerprint(recipe):
            raise ModelError(source, f"the recipe {method} had other features when it was trained")
        arrays = unpack(_inflate(packed))
        tables = under("table", arrays)
        # Kernels index the tables without checks.
        for key, table in recipe.feature_set.tables.items():
            if (tables[key].shape, tables[key].dtype.name) != (table.shape, table.dtype):
                raise ValueError("wrong shape")
        if not 0 < header["cutoff"] < 1:
            raise ValueError("wrong cutoff")
        return MethodModel(
            recipe,
            tables,
            under("learner", arrays),
            float(header["cutoff"]),
            genetic_code(header["genetic_code"]).number,
            tuple(header["tracks"]),
            source,
            dict(header["provenance"]),
        )


def bundled_path(method: str) -> str:
    return str(files("lncscout.methods") / "bundled" / f"{method}.model")


def is_bundled(recipe: Recipe) -> bool:
    return os.path.isfile(bundled_path(recipe.name))


@cache
def load_bundled(method: str) -> MethodModel:
    return load(bundled_path(method))
