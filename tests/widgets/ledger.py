"""Marks that the monkey leaves in texts, each of which must stay until it asks for it to go."""

import json
import re
import zipfile

from widgets.views.lessons.text_field import TextField

_MARK = re.compile(r"mark\d+x")


class Ledger:
    def __init__(self, folder):
        self.folder, self.owed, self.made = folder, set(), 0

    def new_mark(self):
        self.made += 1
        self.owed.add(mark := f"mark{self.made}x")
        return mark

    def on_disk(self):
        texts = []
        for path in self.folder.rglob("*"):
            if path.suffix == ".attx":
                with zipfile.ZipFile(path) as archive:
                    texts.append(archive.read("experiment.toml").decode())
            elif path.parent.name == "drafts":
                texts.append(str(json.loads(path.read_bytes())["draft"]))
            elif path.suffix == ".toml" or path.name == "words.csv":
                texts.append(path.read_text(encoding="utf-8"))
        return set(_MARK.findall(" ".join(texts)))

    def in_use(self, window):
        """In the open experiment, or being typed."""
        typed = (
            field.toPlainText() for field in window.findChildren(TextField) if field.hasFocus()
        )
        return _marks(window.session.document.state.draft) | set(_MARK.findall(" ".join(typed)))

    def lost(self, window):
        """Unsaved work counts, since it is on disk a second later."""
        left = (state.draft for state in window.session.document.left.values())
        return self.owed.difference(self.on_disk(), self.in_use(window), *map(_marks, left))


def _marks(experiment):
    return set(_MARK.findall(f"{experiment.description} {experiment.lesson}"))
