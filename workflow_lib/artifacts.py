"""The files between steps: versioned `.npz` archives, written atomically, that name their maker."""

import base64
import io
import json
import os
import re
import uuid
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np

from workflow_lib.core.errors import UserError

FORMAT_VERSION = 2  # Format 1 lacks only the small arrays in the header.
SMALL = 8192  # An array of fewer bytes stands in the header: an entry of its own costs more time.
HEADER = "header.json"
NPY_PREFIX = 10  # The bytes of a `.npy` file before its one line of header.


class BadArtifactError(UserError):
    """A file in `results/` is damaged, or was not made by the job whose name it bears."""

    def __init__(self, path: Path, reason: str) -> None:
        super().__init__(f"{path} {reason}, so it was not used.")
        self.path = path


def partial_name() -> str:
    """A new name for what is still being written. The next run removes what bears one."""
    return f".{uuid.uuid4().hex}.partial"


def is_partial(path: Path) -> bool:
    return re.fullmatch(r"\.[0-9a-f]{32}\.partial", path.name) is not None


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Yield a scratch path that replaces `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(partial_name())
    try:
        yield scratch
        os.replace(scratch, path)
    finally:
        scratch.unlink(missing_ok=True)


def identity(path: Path) -> str:
    """Data set, rule, fingerprint and block: the part of the path that says what the file is."""
    return "/".join(path.parts[-4:])


class ArtifactWriter:
    """Adds records to an open archive. See `write_artifact`."""

    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        self.records: dict[str, Any] = {}

    def put(self, name: str | int, record: Mapping[str, Any]) -> None:
        """Store a record of JSON values, arrays, bytes and mappings of those."""
        self.records[str(name)] = self._encode(record)

    def _encode(self, value: Any) -> Any:
        if isinstance(value, Mapping):
            return {"map": {str(key): self._encode(item) for key, item in value.items()}}
        if isinstance(value, bytes):
            return {"bytes": self._write(np.frombuffer(value, dtype=np.uint8))}
        if isinstance(value, np.ndarray) and value.dtype != object:
            if (array := _narrowed(value)).nbytes >= SMALL:
                return {"array": self._write(array), "dtype": value.dtype.str}
            text = base64.b64encode(array.tobytes("A")).decode()
            layout = array.shape, "F" if np.isfortran(array) else "C", array.dtype.str
            return {"small": text, "layout": layout, "dtype": value.dtype.str}
        return {"json": value}

    def _write(self, array: np.ndarray) -> str:
        name = f"{len(self._archive.filelist)}.npy"
        info = zipfile.ZipInfo(name)
        info.compress_type = self._archive.compression
        with self._archive.open(info, "w", force_zip64=True) as entry:
            np.save(entry, array, allow_pickle=False)
        return name


def _narrowed(array: np.ndarray) -> np.ndarray:
    if array.dtype.kind == "i" and array.size and array.min() >= 0:
        return array.astype(np.min_scalar_type(array.max()))
    return array


def _plain(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else repr(value)


@contextmanager
def write_artifact(path: Path, compressed: bool = False) -> Iterator[ArtifactWriter]:
    """Write an artifact record by record. It appears whole, or not at all."""
    compression = zipfile.ZIP_DEFLATED if compressed else zipfile.ZIP_STORED
    with atomic_path(path) as scratch, zipfile.ZipFile(scratch, "w", compression) as archive:
        writer = ArtifactWriter(archive)
        yield writer
        header = {"format": FORMAT_VERSION, "identity": identity(path), "records": writer.records}
        archive.writestr(zipfile.ZipInfo(HEADER), json.dumps(header, default=_plain), compression)


@lru_cache(maxsize=4096)
def _layout(header: bytes) -> tuple[tuple[int, ...], Literal["C", "F"], np.dtype]:
    """An array's shape, order and type. Parsing them takes longer than reading a small array."""
    np.lib.format.read_magic(stream := io.BytesIO(header))
    shape, is_fortran, dtype = np.lib.format.read_array_header_1_0(stream)
    return shape, "F" if is_fortran else "C", dtype


class Artifact:
    """An artifact opened for reading. The archive's checksums guard every part that is read."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with self._reading():
            self._archive = zipfile.ZipFile(path)
            header = json.loads(self._archive.read(HEADER))
            version, maker = header["format"], header["identity"]
            self._records: dict[str, Any] = header["records"]
        if version not in (1, FORMAT_VERSION):
            raise BadArtifactError(path, f"has format {version}, not 1 or {FORMAT_VERSION}")
        if maker != identity(path):
            raise BadArtifactError(path, f"was made as {maker}")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._archive.close()

    @property
    def names(self) -> list[str]:
        return list(self._records)

    def get(self, name: str | int, *, without: tuple[str, ...] = ()) -> dict[str, Any]:
        """One record, less the fields that the caller has no use for."""
        fields = self._records[str(name)]["map"]
        return {key: self._decode(item) for key, item in fields.items() if key not in without}

    def field(self, name: str | int, key: str) -> Any:
        """One field of a record, or None if it has none."""
        return self._decode(self._records[str(name)]["map"].get(key, {"json": None}))

    def _decode(self, stored: dict[str, Any]) -> Any:
        if "map" in stored:
            return {key: self._decode(item) for key, item in stored["map"].items()}
        if "json" in stored:
            return stored["json"]
        with self._reading():
            if "small" in stored:
                content, start = base64.b64decode(stored["small"]), 0
                shape, order, dtype = stored["layout"]
            else:
                content = self._archive.read(stored.get("array") or stored["bytes"])
                start = content.index(b"\n", NPY_PREFIX) + 1
                shape, order, dtype = _layout(content[:start])
            array = np.frombuffer(content, dtype, offset=start).reshape(shape, order=order)
        return array.tobytes() if "bytes" in stored else array.astype(stored["dtype"])

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (MemoryError, FileNotFoundError, PermissionError):
            raise
        except Exception as error:  # A damaged archive can fail in nearly any way.
            raise BadArtifactError(self.path, "is damaged or is not an ensprune result") from error


def records_in(paths: Iterable[Path], *, without: tuple[str, ...] = ()) -> Iterator[dict[str, Any]]:
    """Every record of these artifacts, in order."""
    for path in paths:
        with Artifact(path) as artifact:
            yield from (artifact.get(name, without=without) for name in artifact.names)


def save_record(path: Path, record: Mapping[str, Any]) -> None:
    """Write an artifact of one record."""
    with write_artifact(path) as artifact:
        artifact.put("record", record)


def load_record(path: Path, *, without: tuple[str, ...] = ()) -> dict[str, Any]:
    """Read an artifact of one record."""
    with Artifact(path) as artifact:
        return artifact.get("record", without=without)
