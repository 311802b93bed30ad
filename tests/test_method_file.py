import json
import zlib

import numpy as np
import pytest
from conftest import TRANSCRIPTS, read_sequences
from safetensors.numpy import save

from lncscout import ModelError
from lncscout.features.sample import Sample
from lncscout.methods import model as method_files
from lncscout.models import storage
from lncscout.sequence.batch import batch_of

SEQUENCES = [text.encode() for text in read_sequences(TRANSCRIPTS).values()]


def version_2_file(method, columns, arrays, **changes):
    """Laid out as format 2 is. It must read the same for ever."""
    packed = zlib.compress(save(arrays))
    header = {
        "format_version": 2,
        "method": method,
        "columns": columns,
        "cutoff": 0.4,
        "genetic_code": 1,
        "tracks": [],
        "provenance": {},
    } | changes
    header["checksum"] = zlib.crc32(json.dumps(header, sort_keys=True).encode() + packed)
    return save({"packed": np.frombuffer(packed, np.uint8)}, {"lncscout": json.dumps(header)})


def cpat_file(table_shape=(2, 4096), coefficients=(-1e-4, 0.01, 1, 4, -5), **changes):
    names = [f"orf{n}_{what}" for n in range(1, 6) for what in ("length", "fickett", "hexamer")]
    arrays = {
        "table.hexamers": np.random.RandomState(0).rand(*table_shape).astype(np.float32),
        "learner.coefficients": np.array(coefficients, float),
    }
    columns = zlib.crc32(" ".join(["length", *names]).encode())
    return version_2_file(**{"method": "cpat", "columns": columns, "arrays": arrays} | changes)


def probabilities(path, count=4):
    return method_files.load(path).probabilities(Sample(batch_of(SEQUENCES[:count])))


def test_a_version_2_model_keeps_its_results(write):
    path = write(cpat_file())
    assert method_files.load(path).cutoff == 0.4
    assert probabilities(path) == pytest.approx([0.430021, 0.143929, 0.999482, 0.036384], abs=1e-5)
    copy = write(method_files.serialise(method_files.load(path)), "copy")
    assert probabilities(copy).tolist() == probabilities(path).tolist()


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (cpat_file()[:-9], "damaged"),
        (cpat_file()[:-9] + bytes(9), "damaged"),
        (cpat_file().replace(b"0.4", b"0.9", 1), "damaged"),
        (cpat_file(table_shape=(2, 100)), "damaged"),
        (cpat_file(coefficients=(1, 2)), "damaged"),
        (cpat_file(coefficients=[np.nan] * 5), "damaged"),
        (cpat_file(cutoff=7), "damaged"),
        (cpat_file(genetic_code=99), "damaged"),
        (cpat_file(columns=1), "had other features"),
        (cpat_file(method="mine"), "--plugin"),
        (cpat_file(format_version=3), "needs a newer lncscout"),
    ],
    ids=range(11),
)
def test_a_bad_file_is_refused(write, data, message):
    with pytest.raises(ModelError, match=message):
        probabilities(write(data))


def test_each_kind_of_model_is_told_from_the_other(write):
    with pytest.raises(ModelError, match="a model of the method cpat"):
        storage.load(write(cpat_file()))
    with pytest.raises(ModelError, match="not one of a method"):
        method_files.load(storage.DEFAULT_MODEL)
