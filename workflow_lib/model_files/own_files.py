"""The files that LightGBM and XGBoost write themselves."""

from dataclasses import dataclass

from workflow_lib.core.errors import UserError
from workflow_lib.model_files.round_trip import checked_content, storing
from workflow_lib.trees.form import Model, Table


@dataclass(frozen=True)
class OwnFile:
    """`kind` is what the library's `own_file` calls the format."""

    name: str
    family: str
    kind: str

    @property
    def endings(self) -> tuple[str, ...]:
        return (f".{self.name}",)

    def check_can_hold(self, model: Model, X: Table) -> None:
        self._saved(model)

    def size(self, model: Model, X: Table) -> int:
        return len(self._saved(model))

    def content(self, model: Model, X: Table, stem: str = "model") -> bytes:
        from workflow_lib.model_files.loading import from_own_format

        content = self._saved(model)
        return checked_content(content, from_own_format, model, X, self.kind, keeps_labels=False)

    def _saved(self, model: Model) -> bytes:
        from workflow_lib.model_files.tree_models import bare_library
        from workflow_lib.trees.students import family_name

        library, steps = bare_library(model, self.kind)
        if family_name(model) != self.family:
            raise UserError(
                f"a {type(library.model).__name__} cannot be written as {self.kind}. Choose "
                f'another format, or shrink it with into="{self.family}" (--into {self.family}).'
            )
        if steps:
            raise UserError(
                f"{self.kind} cannot hold a pipeline's steps. Write .skops, .joblib or .onnx."
            )
        with storing(self.kind):
            return library.own_file(self.kind)
