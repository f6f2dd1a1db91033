"""A user's own task, from a plug-in: the examples that its function has made."""

from typing import Any

from explorer.plugins.findings import TaskFindings
from explorer.plugins.own_spec import OwnSpec
from explorer.spec import limits
from explorer.spec.problems import BadInputError
from explorer.spec.task import TaskSpec
from explorer.tasks.listed import Listed
from explorer.tasks.task import PAD, UNSCORED


class OwnTaskSpec(OwnSpec, TaskSpec):
    """Each plug-in's task has a subclass."""

    def likely_tests(self) -> list[tuple[str, dict[str, Any]]]:
        length = self.keywords.get("length")
        if type(length) is int and 0 < 2 * length <= limits.LENGTH:
            return [("Longer", {"length": 2 * length})]
        return []


class OwnTask(Listed[OwnTaskSpec]):
    def __init__(self, spec: OwnTaskSpec) -> None:
        super().__init__(spec)
        found: TaskFindings = spec.findings_at((0, 0))
        if found.fault:
            raise BadInputError(found.fault)
        self.fields, self.classes, self._notes = (found.tokens,), found.classes, found.notes
        inputs, targets = found.table(found.inputs), found.table(found.targets)
        lengths = (inputs != PAD).sum(axis=1)
        counts = lengths if found.form == "per_position" else (targets != UNSCORED).sum(axis=1)
        rows = zip(inputs.tolist(), targets.tolist(), lengths, counts, strict=True)
        self._take({tuple(x[:length]): y[:count] for x, y, length, count in rows}, found.form)
        if found.form == "per_position":
            told = (inputs[:, 1:] != PAD) & (targets[:, :-1] != UNSCORED)
            pairs = set(
                zip(inputs[:, 1:][told].tolist(), targets[:, :-1][told].tolist(), strict=True)
            )
            self.next_token = bool(pairs) and all(
                found.tokens[a] == found.classes[b] for a, b in pairs
            )

    @property
    def notes(self) -> list[str]:
        return [*self._notes, *self.spec.naming_notes()]
