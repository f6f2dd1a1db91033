"""Choosing a pretrained model, and what it is made of."""

from functools import partial

from PySide6.QtWidgets import QFileDialog, QLineEdit, QWidget

from explorer.hub.architecture import parameters_of
from explorer.hub.catalogue import OFFERED, is_folder, megabytes, resolve_typed_name, title_of
from explorer.session.session import Session
from explorer.session.tuning_commands import begin_tuning
from explorer.spec import edits, size
from explorer.spec.pretrained import PretrainedModel, PretrainedVit
from explorer.spec.problems import BadInputError
from explorer.tasks.kinds.pretrained import PretrainedSpec
from widgets.kit.controls import Button, Dropdown, Label
from widgets.kit.layouts import column
from widgets.kit.plain_text import set_tooltip

_BY_NAME, _FOLDER = "by name", "from a folder"  # neither can be a model's name


class PretrainedSection(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session, self._name = session, ""
        self.choice = Dropdown("Pretrained model")
        self.choice.setStatusTip("Of the GPT-2, Llama or ViT family. Nothing is fetched unasked.")
        self.choice.tips = {name: f"{x.about} {megabytes(x.bytes)}." for name, x in OFFERED.items()}
        self.choice.chosen.connect(self._choose)
        self.field = QLineEdit(placeholderText="owner/model, then Enter")
        self.field.setAccessibleName("A model's name on the hub")
        self.field.returnPressed.connect(self._typed)
        self.error, self.facts = Label("", "bad", wrap=True), Label("", "small", wrap=True)
        tip = "Teach it a habit from examples of your own, with LoRA"
        self.tune = Button("Go on with other data…", partial(begin_tuning, session), tip=tip)
        title = Label("MODEL", "section")
        self.setLayout(column(title, self.choice, self.field, self.error, self.tune, self.facts))
        self.field.hide()
        self.error.hide()

    def show_spec(self, spec: PretrainedSpec) -> None:
        if spec.model != self._name:
            self._name = spec.model
            self.field.hide()
            self.error.show_text("")
        self._mark()
        self.tune.setVisible(not isinstance(spec.own_model, PretrainedVit))
        about = f"{OFFERED[spec.model].about}\n\n" if spec.model in OFFERED else ""
        self.facts.show_text((about + _facts(spec.own_model)).strip())
        set_tooltip(self.facts, spec.own_model.adapter or spec.own_model.folder)

    def _mark(self) -> None:
        models = {name: title_of(name) for name in (*OFFERED, self._name)}
        others = {_BY_NAME: "Another, by its name on the hub…", _FOLDER: "From a folder…"}
        self.choice.set(models | others, self._name)

    def _choose(self, name: str) -> None:
        self._mark()  # until the edit is made
        self.field.setVisible(name == _BY_NAME)
        if name == _BY_NAME:
            self.field.setFocus()
        elif name != _FOLDER:
            self._use(name)
        elif folder := QFileDialog.getExistingDirectory(
            self,
            "The folder of a model, or of a LoRA adapter",
            self._name if is_folder(self._name) else "",
        ):
            self._use(resolve_typed_name(folder))

    def _typed(self) -> None:
        try:
            self._use(resolve_typed_name(self.field.text().strip()))
        except BadInputError as error:
            self.error.show_text(str(error))

    def _use(self, name: str) -> None:
        self.session.edit(partial(edits.put, where=("task", "model"), value=name), ("task",))


def _adapter_facts(model: PretrainedModel) -> list[str]:
    base = title_of(model.hub_name or model.folder)
    return [f"A LoRA adapter, merged into {base}"] if model.adapter else []


def _input_facts(model: PretrainedModel) -> list[str]:
    if not isinstance(model, PretrainedVit):
        return [
            f"{model.vocabulary:,} different tokens",
            f"Trained on up to {model.context:,} tokens at once",
        ]
    grid = model.grid
    return [
        f"Pictures of {grid.width} × {grid.height} pixels",
        f"{grid.length - 1} patches of {grid.side} × {grid.side}, and a class token",
        f"{len(model.labels):,} labels to choose from",
    ]


def _facts(model: PretrainedModel) -> str:
    if model.absence:
        return ""
    attention, count = next(iter(model.attention_layers.values())), parameters_of(model)
    positions = "learned positions" if model.adds_positions else "rotary positions"
    return "\n".join(
        [
            *_adapter_facts(model),
            f"{count:,} parameters",
            f"{len(model.attention_layers)} blocks of attention and an MLP",
            f"{attention.head_count_text} in each, {len(model.heads)} in all",
            f"Width {model.width:,}, with {positions}",
            *_input_facts(model),
            f"Takes {megabytes(size.BYTES * count)} of memory",
            "",
            "Blocks and heads count from 0, as in the papers: head 2.1 is the second head of the "
            "third block.",
        ]
    )
