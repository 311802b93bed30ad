import json
from pathlib import Path

import pytest
from conftest import TRANSCRIPTS
from safetensors.numpy import load, save

from lncscout import ModelError, classify
from lncscout.models import storage

BUNDLED = Path(storage.DEFAULT_MODEL).read_bytes()


def test_a_saved_model_gives_the_same_calls(write):
    copy = write(storage.serialise(storage.load(storage.DEFAULT_MODEL)))
    assert classify(TRANSCRIPTS, model=copy).equals(classify(TRANSCRIPTS))
    assert len(BUNDLED) < 19_000_000


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[:-100],
        lambda data: data[:-100] + bytes([data[-100] ^ 1]) + data[-99:],
        lambda data: save(load(data)),
        lambda data: data.replace(b"checksum", b"checkxxx"),
        lambda data: data.replace(b'\\"name', b'\\"xxxx'),
    ],
    ids=["empty", "truncated", "one bit", "no description", "no checksum", "no name"],
)
def test_damage_is_reported(write, damage):
    with pytest.raises(ModelError, match="damaged"):
        storage.load(write(damage(BUNDLED)))


def test_indices_that_kernels_would_follow_are_checked(write):
    model = storage.load(storage.DEFAULT_MODEL)
    model.cascade.learners.tree_columns[0, 1] = 255
    with pytest.raises(ModelError, match="damaged"):
        storage.load(write(storage.serialise(model)))


def test_a_newer_format_asks_for_an_upgrade(write):
    path = write(save(load(BUNDLED), {"lncscout": json.dumps({"format_version": 999})}))
    with pytest.raises(ModelError, match="needs a newer lncscout"):
        storage.load(path)
