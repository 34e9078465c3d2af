"""The ONNX format. Its libraries are an extra, and are imported only when it is used."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from workflow_lib.core.errors import UserError
from workflow_lib.trees.form import Model, Table

TRIAL_ROWS = 200


@dataclass(frozen=True)
class OnnxFile:
    name = "onnx"
    endings = (".onnx",)

    def check_can_hold(self, model: Model, X: Table) -> None:
        """Only the runtime can tell whether a step's form is faithful, so one round is written."""
        from workflow_lib.model_files.tree_models import as_table, bare_library
        from workflow_lib.trees.models import first_rounds

        bare_library(model, self.name)
        self.content(first_rounds(model, 1), as_table(X)[:TRIAL_ROWS])

    def size(self, model: Model, X: Table) -> int:
        with _extra_named():
            from workflow_lib.model_files.onnx.checking import OnnxSource, most_bytes

            return most_bytes(OnnxSource(model, X))

    def content(self, model: Model, X: Table, stem: str = "model") -> bytes:
        with _extra_named():
            from workflow_lib.model_files.onnx.checking import OnnxSource, checked_onnx

            return checked_onnx(OnnxSource(model, X))


@contextmanager
def _extra_named() -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise UserError(f"ONNX needs {error.name}: pip install 'ensprune[onnx]'") from None
