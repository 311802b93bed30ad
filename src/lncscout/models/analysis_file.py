"""The file for models that do not classify sequences. Like the others, it is never pickle."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
from isal.isal_zlib import crc32
from safetensors.numpy import save

from lncscout import __version__
from lncscout.io.source import StrPath
from lncscout.models.storage import ANALYSIS_FORMAT_VERSION, KEY, open_model


def _checksum(facts: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> int:
    checksum = crc32(json.dumps(facts, sort_keys=True).encode())
    for name in sorted(arrays):
        checksum = crc32(arrays[name].tobytes(), checksum)
    return checksum


def serialise(kind: str, facts: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> bytes:
    header = {
        "format_version": ANALYSIS_FORMAT_VERSION,
        "lncscout_version": __version__,
        "kind": kind,
        "facts": facts,
        "checksum": _checksum(facts, arrays),
    }
    whole = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    return save(whole, {KEY: json.dumps(header, sort_keys=True)})


@contextmanager
def open_analysis(
    path: StrPath, kind: str
) -> Iterator[tuple[dict[str, Any], dict[str, np.ndarray]]]:
    """The facts and the arrays. A `ValueError` inside the block means that the file is damaged."""
    with open_model(path, kind) as (header, file):
        arrays = {key: file.get_tensor(key) for key in file.keys()}  # noqa: SIM118
        if header["checksum"] != _checksum(header["facts"], arrays):
            raise ValueError("wrong checksum")
        yield header["facts"], arrays
