"""A user's own task, from a plug-in: the examples that its function has made."""

from typing import Any

from explorer.plugins.findings import TaskFindings
from explorer.plugins.own_spec import OwnSpec
from explorer.spec import limits
from explorer.spec.prepared import Prepared
from explorer.spec.problems import BadInputError
from explorer.spec.task import TaskSpec
from explorer.tasks.likeness import likeness_for
from explorer.tasks.listed import ExampleListTask
from explorer.tasks.registry import task_of
from explorer.tasks.rows import NumberedExamples, PreparedRows, split_examples
from explorer.tasks.task import PAD, UNSCORED


class OwnTaskSpec(OwnSpec, TaskSpec):
    """Each plug-in's task has a subclass."""

    def data_as_prepared(self, tested: TaskSpec | None = None) -> Prepared | None:
        return self.data_as_recorded(tested) if tested else task_of(self.with_own_tokens()).prepared

    def likely_tests(self) -> list[tuple[str, dict[str, Any]]]:
        length = self.keywords.get("length")
        if type(length) is int and 0 < 2 * length <= limits.LENGTH:
            return [("Longer", {"length": 2 * length})]
        return []


class OwnTask(ExampleListTask[OwnTaskSpec]):
    """The task of a plug-in, whose examples the examiner has made by calling its function."""

    def __init__(self, spec: OwnTaskSpec) -> None:
        super().__init__(spec)
        self._findings: TaskFindings = spec.findings_at((0, 0))
        if self._findings.fault:
            raise BadInputError(self._findings.fault)
        prepared = spec.data_as_recorded()
        if not isinstance(prepared, PreparedRows):
            prepared = split_examples(
                self.numbered_examples(), next_token=_predicts_next_token(self._findings)
            )
        self._use_prepared(prepared, spec.start_names)

    def numbered_examples(self) -> NumberedExamples:
        """The examples that the examiner has made, before they are split."""
        findings = self._findings
        inputs, targets = findings.table(findings.inputs), findings.table(findings.targets)
        lengths = (inputs != PAD).sum(axis=1)
        counts = lengths if findings.form == "per_position" else (targets != UNSCORED).sum(axis=1)
        rows = zip(inputs.tolist(), targets.tolist(), lengths, counts, strict=True)
        answers = {tuple(x[:length]): y[:count] for x, y, length, count in rows}
        texts = {given: [" ".join([findings.tokens[x] for x in given])] for given in answers}
        likeness = likeness_for([text for (text,) in texts.values()], ())
        return NumberedExamples(
            findings.form, findings.tokens, findings.classes, answers, texts, likeness
        )

    @property
    def notes(self) -> list[str]:
        return [*self._findings.notes, *self.spec.name_clash_notes()]


def _predicts_next_token(findings: TaskFindings) -> bool:
    """Whether every target is the input's next token."""
    if findings.form != "per_position":
        return False
    inputs, targets = (
        findings.table(findings.inputs)[:, 1:],
        findings.table(findings.targets)[:, :-1],
    )
    told = (inputs != PAD) & (targets != UNSCORED)
    pairs = set(zip(inputs[told].tolist(), targets[told].tolist(), strict=True))
    return bool(pairs) and all(findings.tokens[a] == findings.classes[b] for a, b in pairs)
