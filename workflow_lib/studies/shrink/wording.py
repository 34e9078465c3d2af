"""What the shrink study's page calls its models and targets."""

from dataclasses import dataclass

from workflow_lib.core.words import counted, listed
from workflow_lib.studies.shrink.keys import ShrinkSettings
from workflow_lib.studies.shrink.targets import FULL, BuiltIn, Rival, Target


@dataclass(frozen=True)
class Wording:
    """`over_budget` names the methods that took more bytes than they were allowed."""

    chosen: ShrinkSettings
    over_budget: frozenset[str] = frozenset()

    @property
    def unit(self) -> str:
        return "round" if self.chosen.is_boosted else "tree"

    @property
    def whole(self) -> str:
        """The full model, in a sentence."""
        if self.chosen.members:
            return "the mixed teacher"
        return f"all {self.chosen.trees} {self.unit}s"

    @property
    def weighed_as(self) -> str:
        return f"the format {self.chosen.format}" if self.chosen.format else "a pickle"

    def name(self, kind: str) -> str:
        """A kind of model, in a table or a legend."""
        full = "full model" if self.chosen.is_boosted else "full forest"
        usual: dict[str, str] = {
            BuiltIn.SHRINK: "shrunk",
            BuiltIn.UNLABELLED: "shrunk without labels",
            BuiltIn.OWN_SPLITS: "shrunk with its own splits",
            Rival.RETRAINED: "retrained",
            Rival.BOOSTED: "small boosted",
            Rival.FIRST: f"first {self.unit}s",
            FULL: "teacher" if self.chosen.members else full,
        }
        return self._marked(kind, self._own_name(kind) or usual[kind])

    def phrase(self, kind: str, target: Target) -> str:
        """A kind of model, in a sentence."""
        as_large = "in the same bytes" if self.chosen.format else "with as many nodes"
        usual: dict[str, str] = {
            BuiltIn.SHRINK: "shrinking",
            BuiltIn.UNLABELLED: "shrinking without labels",
            BuiltIn.OWN_SPLITS: "shrinking with the forest's own splits",
            Rival.RETRAINED: "the model retrained at that size",
            Rival.BOOSTED: f"a boosted model {as_large}",
            Rival.FIRST: f"the first {target.size or self.unit + 's'}",
        }
        return self._marked(kind, self._own_name(kind) or usual[kind])

    def column(self, kind: str, target: Target) -> str:
        """A kind of model at one target, in a table."""
        return f"{'first' if kind == Rival.FIRST else self.name(kind)} {target}"

    def size(self, target: Target) -> str:
        if target.size:
            return counted(target.size, self.unit)
        return f"{target} of the bytes" if target.share else str(target)

    def introduction(self) -> str:
        chosen = self.chosen
        family = chosen.forest.replace("_", " ")
        if chosen.members:
            full = f"a mixed teacher, the mean of {listed(chosen.members)},"
        else:
            full = f"{chosen.trees} {self.unit}s ({family})"
        text = (
            f"Each split fits {full} on all its rows but the test rows. Every small model is made "
            "from those same rows."
        )
        if chosen.changes_family:
            text += f" The built-in methods make a model of the family {chosen.student}."
        return text

    def about_rivals(self, rivals: list[str], target: Target) -> str:
        if Rival.RETRAINED not in rivals:
            return (
                "The rival is the forest's first k trees, which is what retraining with k trees "
                "gives. For a tuned forest and a small boosted model as rivals, set shrink.budgets."
            )
        if self.chosen.changes_family:
            return (
                f"The main rival is a model of the family {self.chosen.student}, trained on the "
                "labels within the same bytes. Its parameters are searched on held-out parts of "
                "the training rows, and it is then fitted on all."
            )
        text = (
            "The main rival is the same family retrained within the same bytes"
            f"{' as the first rounds' if target.size else ''}, tuned on a quarter of the training "
            "rows and then fitted on all."
        )
        if Rival.BOOSTED in rivals:
            text += f" Another is {self.phrase(Rival.BOOSTED, target)}, which is tuned too."
        return text

    def _own_name(self, kind: str) -> str | None:
        """None for the study's own models, unless the config names or changes them."""
        spec = (self.chosen.methods or {}).get(kind)
        if spec is None:
            return None
        return spec.display_name or (kind if spec.use else None)

    def _marked(self, kind: str, name: str) -> str:
        return f"{name} (over budget)" if kind in self.over_budget else name
