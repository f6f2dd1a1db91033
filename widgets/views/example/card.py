"""The large canvas beside the models' cards."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSizePolicy

from explorer.session.canvas import Canvas
from widgets.kit.controls import ElidedLabel
from widgets.kit.layouts import STRETCH, Box, column, row
from widgets.views.example.canvas import PictureCanvas
from widgets.views.example.tools import CanvasTools, hint_for


class ExampleCard(Box):
    def __init__(self, canvas: Canvas) -> None:
        super().__init__(role="card")
        self.canvas = canvas
        self.picture, self.tools = PictureCanvas(canvas), CanvasTools(canvas)
        self.answer, self.hint = ElidedLabel("", "strong"), ElidedLabel("", "small")
        self.shuffled = ElidedLabel("The models get its pixels shuffled.", "small")
        for label in (self.answer, self.hint, self.shuffled):
            label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.hint.setProperty("control", True)
        tools = row(STRETCH, self.tools, STRETCH, spacing=0)
        layout = column(self.answer, self.shuffled, (self.picture, 1), tools, self.hint, spacing=4)
        layout.setContentsMargins(10, 9, 10, 8)
        self.setLayout(layout)
        self.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Ignored)

    def refresh(self) -> None:
        self.picture.refresh()
        self.tools.refresh()
        if example := self.picture.example:
            self.answer.setText(example.right_answer)
            self.shuffled.setVisible(example.task.is_shuffled)
            self.hint.setText(hint_for(self.canvas))
