"""The canvas's buttons."""

from functools import partial

from PySide6.QtCore import Qt

from explorer.session.canvas import Canvas, Tool
from widgets.kit import theme
from widgets.kit.controls import Button
from widgets.kit.keys import modifier_name
from widgets.kit.layouts import Box, row

_TOOLS: dict[Tool, tuple[str, str]] = {  # each with its icon and its tip
    "move": ("cursor-move", "Move: drag what is in the picture"),
    "draw": ("pencil-outline", "Draw"),
    "erase": ("eraser", "Erase"),
    "cover": ("square-off-outline", "Cover a patch, or uncover it"),
}


def hint_for(canvas: Canvas) -> str:
    """What the tool in hand does."""
    if canvas.tool == "move" and canvas.tool_grid:
        return f"Drag to another cell. {modifier_name('Ctrl')} copies."
    effect = "the model answers" if canvas.task.spec.own_model else "all models answer"
    return {
        "move": f"Drag it, and {effect}.",
        "draw": f"Draw, and {effect}.",
        "erase": "Rub out a part of it.",
        "cover": "Click a patch to cover or uncover it.",
    }[canvas.tool]


class CanvasTools(Box):
    def __init__(self, canvas: Canvas) -> None:
        super().__init__()
        self.canvas = canvas
        self.tools = {
            tool: Button("", partial(self._choose, tool), "link", icon=icon, tip=tip)
            for tool, (icon, tip) in _TOOLS.items()
        }
        for button in self.tools.values():
            button.setCheckable(True)
        self.shuffle = Button(
            "", canvas.shuffle, "link", icon="shuffle-variant", tip="Shuffle the patches"
        )
        self.clear = Button(
            "", canvas.clear, "link", icon="trash-can-outline", tip="Clear it, to draw your own"
        )
        self.undo = Button("", canvas.undo, "link", icon="undo", tip="Undo the last stroke")
        self.restore = Button(
            "", canvas.restore, "link", icon="restore", tip="Back to the untouched picture"
        )
        buttons = *self.tools.values(), self.shuffle, self.clear, self.undo, self.restore
        layout = row(*buttons, spacing=0)
        layout.insertSpacing(len(self.tools), 8)
        self.setLayout(layout)
        self.setProperty("control", True)
        self.setCursor(Qt.CursorShape.ArrowCursor)  # a slide hides the pointer

    def _choose(self, tool: Tool) -> None:
        self.canvas.choose_tool(tool)
        self.refresh()

    def refresh(self) -> None:
        canvas = self.canvas
        self.setEnabled(canvas.is_in_use)
        for button in self.findChildren(Button):  # all must fit under a small picture
            button.setFixedSize(theme.px(25), theme.px(24))
        for tool, button in self.tools.items():
            button.setChecked(tool == canvas.tool)
        self.undo.setEnabled(canvas.can_undo)
        self.restore.setEnabled(canvas.is_touched)
