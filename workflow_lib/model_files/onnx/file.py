"""The ONNX format. Its libraries are an extra, and are imported only when it is used."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from workflow_lib.core.errors import UserError
from workflow_lib.trees.form import Model, Table


@dataclass(frozen=True)
class OnnxFile:
    name = "onnx"
    endings = (".onnx",)

    def check_can_hold(self, model: Model, X: Table) -> None:
        from workflow_lib.trees.models import first_rounds

        self.content(first_rounds(model, 1), X)

    def size(self, model: Model, X: Table) -> int:
        return len(self.content(model, X))

    def content(self, model: Model, X: Table, stem: str = "model") -> bytes:
        from workflow_lib.model_files.tree_models import bare_library
        from workflow_lib.trees.models import rows_of

        bare_library(model, self.name)
        rows_of(model, X)
        with _extra_named():
            from workflow_lib.model_files.onnx.checking import checked_onnx

            return checked_onnx(model, X)


@contextmanager
def _extra_named() -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise UserError(f"ONNX needs {error.name}: pip install 'ensprune[onnx]'") from None
