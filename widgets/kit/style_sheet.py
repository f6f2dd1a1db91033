"""The theme as a Qt style sheet. A widget picks its look with the `role` property."""

from dataclasses import replace

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QGuiApplication, QPalette
from PySide6.QtWidgets import QApplication

from widgets.kit.theme import DARK, LIGHT, Theme, colour, font, now, use


def style_sheet(t: Theme) -> str:
    def px(size: float) -> str:
        return f"{round(size * t.scale)}px"

    return f"""
    QWidget {{ color: {t.text}; font-size: {px(13)}; }}
    QWidget:disabled, QPushButton[role="link"]:disabled {{
        color: {t.border if t.presenting else "#8f99a8"}; }}
    QToolTip {{ background: {t.text}; color: {t.card}; border: none; padding: 4px 6px; }}
    QScrollArea, QScrollArea > QWidget > QWidget[role="clear"] {{
        background: transparent; border: none; }}
    QSplitter::handle {{ background: {t.border}; }}

    [role="page"] {{ background: {t.window}; }}
    [role="side"] {{ background: {t.card}; }}
    [role="bar"] {{ background: {t.card}; border-bottom: 1px solid {t.border}; }}
    [role="foot"] {{ background: {t.inset}; border-top: 1px solid {t.border}; }}
    [role="card"] {{ background: {t.card}; border: 1px solid {t.border}; border-radius: 10px; }}
    [role="inset"] {{ background: {t.inset}; border: 1px solid {t.border}; border-radius: 8px; }}
    [role="sheet"] {{ background: {t.card}; border: 2px solid {t.muted}; border-radius: 10px; }}

    QLabel[role="title"] {{ font-size: {px(21)}; font-weight: 600; }}
    QLabel[role="question"] {{ font-size: {px(27)}; font-weight: 600; }}
    QLabel[role="large"] {{ font-size: {px(16)}; }}
    QLabel[role="lead"] {{ font-size: {px(14)}; }}
    QLabel[role="strong"] {{ font-weight: 600; }}
    QLabel[role="muted"] {{ color: {t.muted}; }}
    QLabel[role="small"] {{ color: {t.muted}; font-size: {px(12)}; }}
    QLabel[role="section"] {{ color: {t.muted}; font-size: {px(11)}; font-weight: 600; }}
    QLabel[role="bad"], QLabel[role="warn"], QLabel[role="good"] {{
        font-size: {px(12)}; border-radius: 6px; padding: 4px 6px; }}
    QLabel[role="strip"] {{ color: {t.muted}; background: {t.chosen}; font-size: {px(11)};
        border-bottom-left-radius: 8px; border-bottom-right-radius: 8px; padding: 2px {px(14)}; }}
    QLabel[role][thin="true"] {{ padding: 1px 6px; }}
    QLabel[role="bad"] {{ color: {t.bad}; background: {t.bad_fill}; }}
    QLabel[role="warn"] {{ color: {t.warn}; background: {t.warn_fill}; }}
    QLabel[role="good"] {{ color: {t.good}; background: {t.good_fill}; }}

    QPushButton {{ background: {t.card}; border: 1px solid {t.border}; border-radius: 7px;
        padding: {px(5)} {px(10)}; outline: none; }}
    QPushButton:hover {{ background: {t.inset}; }}
    QPushButton:pressed, QPushButton:checked {{ background: {t.chosen}; }}
    QPushButton::menu-indicator {{ width: 0; image: none; }}
    QPushButton[role="primary"] {{ background: {t.text}; color: {t.card}; font-weight: 600;
        border-color: {t.text}; }}
    QPushButton[role="primary"]:disabled {{ background: {t.border}; border-color: {t.border};
        color: {t.muted}; }}
    QPushButton[role="tab"], QPushButton[role="quiet"], QPushButton[role="link"],
    QPushButton[role="icon"], QPushButton[role="choice"] {{
        background: transparent; border-color: transparent; }}
    QPushButton[role="tab"] {{ color: {t.muted}; padding: {px(4)} {px(8)}; }}
    QPushButton[role="link"] {{ color: {t.muted}; font-size: {px(12)}; padding: 1px {px(4)}; }}
    QPushButton[role="current"] {{ background: {t.chosen}; border-color: transparent;
        padding: {px(4)} {px(8)}; }}
    QPushButton[role="small"] {{ font-size: {px(12)}; padding: {px(3)} {px(8)}; }}
    QPushButton[role="icon"] {{ padding: 2px; }}
    QPushButton[role="choice"] {{ padding: 1px 2px 1px 6px; text-align: right; }}
    QPushButton[role="quiet"] {{ padding: 3px 2px; text-align: left; }}
    QPushButton[role="quiet"]:checked, QPushButton[heading="true"] {{ font-weight: 600; }}
    QPushButton[role="option"] {{ font-size: {px(17)}; padding: {px(10)} {px(16)};
        text-align: left; }}
    QPushButton[role="option"]:checked {{ border: 2px solid {t.text}; }}
    QPushButton[role="tab"]:hover, QPushButton[role="link"]:hover, QPushButton[role="icon"]:hover,
    QPushButton[role="choice"]:hover {{ background: {t.inset}; color: {t.text}; }}
    QPushButton[role="tab"]:checked, QPushButton[role="link"]:checked {{
        background: {t.chosen}; color: {t.text}; }}
    QPushButton:focus, QPushButton[role]:focus {{ border-color: {t.weight}; }}

    QLineEdit, QPlainTextEdit, QListWidget, QTreeWidget {{ background: {t.card};
        border: 1px solid {t.border}; border-radius: 7px; padding: {px(3)} {px(6)}; }}
    QTreeWidget::item {{ padding: {px(3)} 0; }}
    QLineEdit[role="value"] {{ background: transparent; border-color: transparent;
        border-radius: 4px; padding: 1px 0; }}
    QLineEdit[role="value"]:hover {{ border-color: {t.border}; }}
    QLineEdit[role="example"] {{ font-size: {px(15)}; }}
    QLineEdit:focus, QLineEdit[role]:focus, QPlainTextEdit:focus {{ border-color: {t.weight}; }}
    QTreeView {{ background: {t.card}; border: 1px solid {t.border}; border-radius: 10px;
        padding: 4px; outline: none; }}
    QTreeView:focus {{ border-color: {t.weight}; }}
    QTreeView::item {{ padding: {px(5)} {px(4)}; }}
    QTreeView::item:selected {{ background: {t.chosen}; color: {t.text}; }}
    QHeaderView {{ background: {t.card}; }}
    QHeaderView::section {{ background: {t.card}; color: {t.muted}; font-weight: 600; border: none;
        border-bottom: 1px solid {t.border}; padding: {px(5)} {px(7)}; }}
    QProgressBar {{ background: {t.chosen}; border: none; border-radius: 3px; }}
    QProgressBar::chunk {{ background: {t.weight}; border-radius: 3px; }}
    QPlainTextEdit[role="code"] {{ font-family: "DejaVu Sans Mono", Menlo, Consolas, monospace;
        font-size: {px(12)}; }}

    QSlider {{ min-height: {px(18)}; }}
    QSlider::groove {{ height: 4px; background: {t.border}; border-radius: 2px; }}
    QSlider::sub-page {{ background: {t.text}; border-radius: 2px; }}
    QSlider::handle {{ background: {t.text}; width: 14px; margin: -5px 0; border-radius: 7px; }}
    QSlider::handle:focus {{ background: {t.weight}; }}
    QSlider::handle:disabled, QSlider::sub-page:disabled {{ background: {t.border}; }}

    QMenuBar {{ background: {t.card}; padding: 1px 4px 0; }}
    QMenuBar::item {{ padding: 2px 8px; border-radius: 5px; }}
    QMenuBar::item:selected {{ background: {t.chosen}; color: {t.text}; }}
    QMenu {{ background: {t.card}; border: 1px solid {t.border}; padding: 4px; }}
    QMenu::item {{ padding: {px(5)} {px(18)} {px(5)} {px(10)}; border-radius: 5px; }}
    QMenu::item:selected {{ background: {t.chosen}; color: {t.text}; }}
    QMenu::separator {{ height: 1px; background: {t.border}; margin: 4px; }}

    QScrollBar {{ background: transparent; }}
    QScrollBar:vertical {{ width: 8px; }}
    QScrollBar:horizontal {{ height: 8px; }}
    QScrollBar::handle {{ background: {t.border}; border-radius: 3px; margin: 1px;
        min-height: 24px; min-width: 6px; }}
    QScrollBar::add-line, QScrollBar::sub-line {{ width: 0; height: 0; }}
    QScrollBar::add-page, QScrollBar::sub-page {{ background: transparent; }}
    """


def apply(choice: str = "system", hall: QSize | None = None) -> None:
    """Restyle the whole app; for Present, in proportion to the size of the `hall`'s screen."""
    system_dark = QGuiApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
    theme = DARK if choice == "dark" or (choice == "system" and system_dark) else LIGHT
    if hall:  # a projector washes out greys
        strong = ("#d3dae6", "#5b6678") if theme.dark else ("#2f3846", "#aeb7c6")
        scale = max(1.0, 1.35 * min(hall.height() / 720, hall.width() / 1180))
        theme = replace(theme, presenting=True, scale=scale, muted=strong[0], border=strong[1])
    app = QApplication.instance()
    assert isinstance(app, QApplication)
    if theme == now() and app.styleSheet():
        return
    if not app.styleSheet():
        app.setStyle("Fusion")
    use(theme)
    app.setPalette(_palette())
    app.setFont(font())
    # Qt replaces one sheet by another four times as slowly: each widget again for each ancestor.
    app.setStyleSheet("")
    app.setStyleSheet(style_sheet(theme))


def _palette() -> QPalette:
    role = QPalette.ColorRole
    palette = QPalette(colour("card"), colour("window"))
    for roles, name in (
        ((role.WindowText, role.Text, role.ButtonText, role.ToolTipText), "text"),
        ((role.Base, role.Button, role.ToolTipBase, role.HighlightedText), "card"),
        ((role.Highlight, role.Link, role.Accent), "weight"),
        ((role.PlaceholderText,), "muted"),
        ((role.AlternateBase,), "inset"),
    ):
        for each in roles:
            palette.setColor(each, colour(name))
    return palette
