"""A script that renders a chat template, with the settings and the names of `transformers`.

It reads a request as JSON from its input, and writes a reply as JSON. Jinja's sandbox keeps the
template from files and from Python. `chat_template.py` starts it, and limits its time and memory.
"""

import json
import sys
from datetime import date
from typing import Any, ClassVar, NoReturn

from jinja2 import TemplateError, nodes
from jinja2.ext import Extension, loopcontrols
from jinja2.parser import Parser
from jinja2.sandbox import ImmutableSandboxedEnvironment

_MOST_CHARACTERS = 20_000
_TODAY = date(2024, 7, 26)  # a run may not depend on the day on which it is trained


class _Generation(Extension):
    """The tag only marks what the assistant says, and changes no text."""

    tags: ClassVar[set[str]] = {"generation"}  # type: ignore[misc]

    def parse(self, parser: Parser) -> nodes.Scope:
        next(parser.stream)
        return nodes.Scope(parser.parse_statements(("name:endgeneration",), drop_needle=True))


def _raise_exception(message: str) -> NoReturn:
    raise TemplateError(message)


def _to_json(value: Any, ensure_ascii: bool = False, **options: Any) -> str:
    return json.dumps(value, ensure_ascii=ensure_ascii, **options)


def _rendered(source: str, contexts: list[dict[str, Any]]) -> list[str]:
    environment = ImmutableSandboxedEnvironment(
        trim_blocks=True, lstrip_blocks=True, extensions=[_Generation, loopcontrols]
    )
    environment.filters["tojson"] = _to_json
    environment.globals |= {"raise_exception": _raise_exception, "strftime_now": _TODAY.strftime}
    template = environment.from_string(source)
    texts = [template.render(context) for context in contexts]
    if max(map(len, texts)) > _MOST_CHARACTERS:
        raise TemplateError(f"it makes more than {_MOST_CHARACTERS:,} characters")
    return texts


if __name__ == "__main__":
    reply: list[str] | str
    try:
        reply = _rendered(*json.load(sys.stdin))
    except Exception as error:  # a template can raise anything
        reply = str(error)[:200].encode(errors="replace").decode() or type(error).__name__
    json.dump(reply, sys.stdout)
