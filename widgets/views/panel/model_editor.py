"""The settings of the model that is open in the panel."""

from functools import partial

from PySide6.QtWidgets import QWidget

from explorer.analysis.frozen import parameters_in_words
from explorer.layers.own.spec import unexamined_layers
from explorer.session.document import Edit
from explorer.session.draft_shapes import shape_for
from explorer.session.session import Session
from explorer.spec import edits, fit, reach, size
from explorer.spec.experiment import Experiment
from explorer.spec.fields import settings_of
from explorer.spec.lineage import NETWORK_SETTINGS, as_built
from explorer.spec.model import AUGMENTATIONS, Model
from explorer.spec.pretrained import PretrainedModel
from explorer.spec.shape import Shape
from explorer.spec.training import OBJECTIVE_SETTINGS, Change
from explorer.spec.weight_edits import forget_written
from explorer.spec.written import written_tensors
from explorer.tasks.notes import counted
from widgets.kit.controls import Button, Label
from widgets.kit.layouts import Box, clear_layout, column, row
from widgets.views.panel.form import Form, ProblemLabel
from widgets.views.panel.layer_list import LayerList, SizeLabel
from widgets.views.panel.lock_button import LockButton
from widgets.views.panel.objective_rows import ObjectiveForm
from widgets.views.panel.overrides import NameField, Overrides
from widgets.views.panel.start_row import StartRow

_EMBEDDING = ("patch", "width", "position")
_UNEXAMINED = "Its size and reach are not known until your code has been tried out."
_BREAK = "\N{ZERO WIDTH SPACE}"  # lets a long name wrap


def describe_change(model: Model, change: Change) -> str:
    parts = [
        f"{name.replace('_', ' ')} {value:g}"
        for name in ("learning_rate", "output_temperature", "temperature")
        if (value := getattr(change, name)) is not None
    ]
    if change.silence is not None:
        parts.append(f"head {change.silence + 1} silenced")
    layer = f" in {model.label(change.layer)}" if change.layer in model.named_layers else ""
    return f"From step {change.step}: {', '.join(parts)}{layer}"


class ModelEditor(QWidget):
    def __init__(self, session: Session, index: int) -> None:
        super().__init__()
        self.session, self.where = session, ("models", index)
        where = self.where
        self.name = NameField(session, (*where, "name"))
        self.start = StartRow(session, index)
        first = [s for s in settings_of(Model) if s.name in _EMBEDDING or s.display.when]
        self.embedding = Form(session, where, first)
        adapters = [s for s in settings_of(Model) if s.name == "lora"]
        self.adapters = Form(session, where, adapters)
        others = [s for s in settings_of(Model) if s not in first + adapters]
        self.whole = Form(session, where, others)
        self.sizes = {"embedding": SizeLabel(), "readout": SizeLabel()}
        parts = ("embedding", "decoder_embedding", "readout")
        self.locks = {part: LockButton(session, index, part) for part in parts}
        self.embedding.footer.insertWidget(0, self.sizes["embedding"])
        self.whole.footer.insertWidget(0, self.sizes["readout"])
        self.layers = LayerList(session, (*where, "layers"))
        self.decoder = LayerList(session, (*where, "decoder"))
        self.decoder_embedding = self._inset("Decoder embedding", "decoder_embedding")
        self.decoder_title = Label("DECODER", "section")
        self.training = Overrides(
            session, (*where, "training"), "Its own training", OBJECTIVE_SETTINGS
        )
        self.objective = ObjectiveForm(session, index)
        self.summary, self.caution = Label("", "small", wrap=True), Label("", "warn", wrap=True)
        self._extras = column(spacing=1)  # changes, and weights that are written by hand
        self._shown_extras: list[str] = []
        self._inherits_layers = self._takes_decoder = False
        self.whole.more.clicked.connect(self._show_decoder)
        self.network = QWidget()
        network = column(
            self.summary,
            self.caution,
            self._inset("Embedding", "embedding", self.embedding),
            self.layers,
            self.decoder_title,
            self.decoder_embedding,
            self.decoder,
            self._inset("Read-out and wiring", "readout", self.whole),
            spacing=4,
        )
        self.network.setLayout(network)
        name_problem = ProblemLabel((*where, "name"))
        layout = column(
            self.name,
            name_problem,
            self.start,
            self.adapters,
            self.objective,
            self.network,
            self._extras,
            self.training,
            spacing=4,
        )
        layout.setContentsMargins(0, 0, 0, 6)
        self.setLayout(layout)

    def _inset(self, title: str, part: str, *forms: Form) -> Box:
        heading = row((Label(title, "strong"), 1), self.locks[part], spacing=0)
        layout = column(heading, *forms, spacing=0)
        layout.setContentsMargins(9, 3, 6, 4)
        return Box(layout, "inset")

    def show_draft(self, draft: Experiment, race_shape: Shape | None) -> None:
        written = draft.models[self.where[1]]
        model = as_built(draft, written)
        shape = race_shape and shape_for(self.session, model)
        self._inherits_layers = written.takes_layers_from_start
        # Nothing is known of a published model's layers until it is there.
        self.network.setVisible(not (isinstance(model, PretrainedModel) and model.absence))
        parts = {part.name: part for part in size.parts(model, shape)} if shape else {}
        unexamined = unexamined_layers(model)
        parts = {name: part for name, part in parts.items() if name not in unexamined}
        self.name.show_name(model.name)
        self.start.show_draft(draft, race_shape)
        self.adapters.show_spec(model)
        self.adapters.setVisible(bool(model.start or model.lora))
        if shape:
            count, _ = parameters_in_words(model, shape)
            measured = f"{count}. {reach.describe_reach(model, shape)}"
            self.summary.show_text(_UNEXAMINED if unexamined else measured)
            self.whole.omitted = {
                f"augment_{a}" for a in AUGMENTATIONS if a not in shape.augmentations
            }
            if shape.grid:
                self.whole.omitted.add("tied")
            if not size.pools(model, shape):
                self.whole.omitted.add("readout")
        if race_shape and race_shape.grid:
            self.embedding.name_off("patch", f"usual {race_shape.grid.side}")
        self.caution.show_text(
            " ".join(fit.cautions(model, shape)) if shape and not unexamined else ""
        )
        for form in (self.embedding, self.whole):
            form.fixed = NETWORK_SETTINGS if self._inherits_layers else ()
            form.show_spec(model)
        for name, label in self.sizes.items():
            label.show_part(parts.get(name))
        for lock in self.locks.values():
            lock.show_model(model, shape)
        self._takes_decoder = not (self._inherits_layers or (shape and shape.grid))
        for layers in (self.layers, self.decoder):
            layers.show_layers(model, shape, parts, inherited=self._inherits_layers)
        self._show_decoder()
        self.training.show_draft(draft)
        self.objective.show_draft(draft)
        for part in (self.objective, self.training):
            part.setVisible(not (draft.lesson and "training" in draft.lesson.hide))
        self._show_extras(model, has_variants=bool(draft.variants))

    def _show_extras(self, model: Model, *, has_variants: bool) -> None:
        extras: list[tuple[str, str, Edit]] = []
        if model.only_in and has_variants:
            everywhere = partial(edits.put, where=(*self.where, "only_in"), value="")
            races = ", ".join(model.races)
            extras.append((f"Runs only in {races}", "Let it run in every race", everywhere))
        for index, change in enumerate(model.changes):
            remove = partial(edits.remove, where=(*self.where, "changes", index))
            extras.append((describe_change(model, change), "Remove this change", remove))
        if model.votes:
            clear = partial(edits.put, where=(*self.where, "votes"), value=[])
            words = f"{counted(len(model.votes), 'vote')}, which the view Write lists"
            extras.append((words, "Remove all its votes", clear))
        for name in written_tensors(model.weights):
            forget = partial(forget_written, index=self.where[1], name=name)
            words = f"Written by hand: {name.replace('.', '.' + _BREAK)}"
            extras.append((words, "Remove these written weights", forget))
        if (described := [words for words, _, _ in extras]) != self._shown_extras:
            self._shown_extras = described
            clear_layout(self._extras)
            for words, tip, edit in extras:
                button = Button("", partial(self.session.edit, edit), icon="close", tip=tip)
                self._extras.addLayout(row((Label(words, "small", wrap=True), 1), button))

    def _show_decoder(self) -> None:
        has_decoder = bool(self.decoder.cards)
        self.decoder_title.setVisible(has_decoder)
        self.decoder_embedding.setVisible(has_decoder)
        can_add_one = self.whole.more.isChecked() and self._takes_decoder
        self.decoder.setVisible(has_decoder or can_add_one)
