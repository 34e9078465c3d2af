"""Pickles and joblib files, which hold any model and can run code when they are loaded."""

import io
import pickle
from dataclasses import dataclass

from workflow_lib.model_files.round_trip import checked_content, storing
from workflow_lib.trees.form import Model, Table

PROTOCOL = 5
COMPRESSORS = {".z": "zlib", ".gz": "gzip", ".bz2": "bz2", ".xz": "xz", ".lzma": "lzma"}
COMPRESSION_LEVEL = 6


def pickled_bytes(model: Model) -> int:
    return len(pickle.dumps(model, protocol=PROTOCOL))


def longest_pickle_bytes(model: Model) -> int:
    """For a budget that must also hold with protocol 4, the default up to Python 3.13."""
    return max(pickled_bytes(model), len(pickle.dumps(model, protocol=4)))


@dataclass(frozen=True)
class PickleFile:
    """A plain pickle, which `pickle.load` and `joblib.load` both read."""

    name = "pickle"
    endings = (".pkl", ".pickle")

    def check_can_hold(self, model: Model, X: Table) -> None:
        self.size(model, X)

    def size(self, model: Model, X: Table) -> int:
        with storing(self.name):
            return longest_pickle_bytes(model)

    def content(self, model: Model, X: Table, stem: str = "model") -> bytes:
        with storing(self.name):
            content = pickle.dumps(model, protocol=PROTOCOL)
        return checked_content(content, pickle.loads, model, X, self.name)


@dataclass(frozen=True)
class JoblibFile:
    """What `joblib.dump` writes. `compression` is an ending in `COMPRESSORS`, or empty."""

    compression: str = ""

    @property
    def name(self) -> str:
        return f"joblib{self.compression}"

    @property
    def endings(self) -> tuple[str, ...]:
        inner = (".joblib", *PickleFile.endings, "") if self.compression else (".joblib",)
        return tuple(ending + self.compression for ending in inner)

    def check_can_hold(self, model: Model, X: Table) -> None:
        with storing(self.name):
            pickled_bytes(model)

    def size(self, model: Model, X: Table) -> int:
        return len(self._dumped(model))

    def content(self, model: Model, X: Table, stem: str = "model") -> bytes:
        import joblib

        def load(content: bytes) -> Model:
            return joblib.load(io.BytesIO(content))

        return checked_content(self._dumped(model), load, model, X, self.name)

    def _dumped(self, model: Model) -> bytes:
        import joblib

        file = io.BytesIO()
        compress = (COMPRESSORS[self.compression], COMPRESSION_LEVEL) if self.compression else 0
        with storing(self.name):
            joblib.dump(model, file, compress=compress)
        return file.getvalue()
