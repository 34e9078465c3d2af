"""The C format: one header of constant tables and a small loop."""

from dataclasses import dataclass

from workflow_lib.trees.form import Model, Table


@dataclass(frozen=True)
class CHeader:
    """Its size is that of the compiled code and tables, and not that of the text."""

    name = "c"
    endings = (".h",)

    def check_can_hold(self, model: Model, X: Table) -> None:
        from workflow_lib.model_files.c.inputs import sources_of
        from workflow_lib.model_files.tree_models import as_table

        sources_of(model, as_table(X))

    def size(self, model: Model, X: Table) -> int:
        from workflow_lib.model_files.c.packing import packed_model
        from workflow_lib.model_files.c.sizes import compiled_bytes

        return compiled_bytes(packed_model(model, X)[0])

    def content(self, model: Model, X: Table, stem: str = "model") -> bytes:
        from workflow_lib.model_files.c.checking import check_tables
        from workflow_lib.model_files.c.packing import packed_model
        from workflow_lib.model_files.c.writing import header_text

        tables, inputs = packed_model(model, X)
        check_tables(tables, inputs)
        return header_text(tables, inputs, stem).encode()
