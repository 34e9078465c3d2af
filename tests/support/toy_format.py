"""A format that is of no use, but is whole: each leaf's value as eight bytes."""

from workflow_lib.trees.models import library_of, read


class LeafList:
    name = "leaves"
    endings = (".leaves",)

    def check_can_hold(self, model, X):
        library_of(model)

    def size(self, model, X):
        return len(self.content(model, X))

    def content(self, model, X, stem="model"):
        return b"".join(tree.values.tobytes() for tree in read(model).trees)
