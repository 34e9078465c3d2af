"""skops files, which hold any model and load without running code."""

import io
import re
import zipfile
from dataclasses import dataclass

from workflow_lib.model_files.round_trip import checked_content, storing
from workflow_lib.trees.form import Model, Table

SCHEMA = "schema.json"


@dataclass(frozen=True)
class SkopsFile:
    name = "skops"
    endings = (".skops",)

    def check_can_hold(self, model: Model, X: Table) -> None:
        from workflow_lib.trees.wrappers import unwrapped

        # A large model takes seconds to dump, and only its steps can be of the user's own making.
        self._dumped(unwrapped(model)[1])

    def size(self, model: Model, X: Table) -> int:
        return len(self._dumped(model))

    def content(self, model: Model, X: Table, stem: str = "model") -> bytes:
        import skops.io

        def load(content: bytes) -> Model:
            """These bytes are our own, so loading them trusts nothing new."""
            return skops.io.loads(content, trusted=skops.io.get_untrusted_types(data=content))

        return checked_content(self._dumped(model), load, model, X, self.name)

    def _dumped(self, model: Model) -> bytes:
        import skops.io

        with storing(self.name):
            return _renumbered(skops.io.dumps(model))


def _renumbered(content: bytes) -> bytes:
    """The archive compressed, with its objects and files numbered in order.

    skops names them by memory addresses and random numbers, which compress differently each time.
    A model that was weighed within a budget could then exceed it.
    """
    numbers: dict[str, int] = {}
    names: dict[str, str] = {}

    def number(found: re.Match[str]) -> str:
        return f'"__id__": {numbers.setdefault(found[1], len(numbers) + 1)}'

    def name(found: re.Match[str]) -> str:
        new = names.setdefault(found[1] + found[2], f"{len(names)}{found[2]}")
        return f'"file": "{new}"'

    file = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as source, zipfile.ZipFile(file, "w") as archive:
        schema = re.sub(r'"__id__": (\d+)', number, source.read(SCHEMA).decode())
        schema = re.sub(r'"file": "([\w-]+)(\.\w+)"', name, schema)
        for old in source.namelist():
            part = schema if old == SCHEMA else source.read(old)
            archive.writestr(zipfile.ZipInfo(names.get(old, old)), part, zipfile.ZIP_DEFLATED)
    return file.getvalue()
