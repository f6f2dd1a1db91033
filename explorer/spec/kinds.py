"""Finding the kinds of layer and of task, so that adding one needs no list to be edited."""

import pkgutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cached_property
from importlib import import_module
from typing import Any, ClassVar, Self, TypeVar

from explorer.spec.fields import (
    Frozen,
    canonical_word,
    did_you_mean,
    key_error,
    with_canonical_keys,
)


class KindSpec(Frozen):
    """The settings of one kind of layer or task. A file names the kind, and so picks the class."""

    title: ClassVar[str]
    rank: ClassVar[int] = 100  # its place in menus and in the reference
    version: ClassVar[str] = ""  # of a user's code, which decides a run's numbers too
    is_offered: ClassVar[bool] = True  # false for one whose plug-in is missing
    kind: str

    @classmethod
    def class_for(cls, data: Mapping[str, Any]) -> type[Self]:
        """The class that reads these settings."""
        return cls


Spec = TypeVar("Spec", bound=KindSpec)


class Kinds(Mapping[str, type[Spec]]):
    """The spec classes in a package, by their `kind`. They are imported on first use.

    Users' `own` kinds follow them.

    The package is given by name because it depends on this one, and not the other way round.
    """

    def __init__(self, parent: type[Spec], package: str, within: str = "") -> None:
        """With `within`, each kind is a folder, whose spec is in the module of that name."""
        self._parent, self._package, self._within = parent, package, within
        self.own: dict[str, type[Spec]] = {}
        self._preferred: ContextVar[dict[str, type[Spec]] | None] = ContextVar(
            package, default=None
        )

    @cached_property
    def built_in(self) -> dict[str, type[Spec]]:
        found = []
        for entry in pkgutil.iter_modules(import_module(self._package).__path__):
            if entry.ispkg or not self._within:
                name = ".".join(filter(None, (self._package, entry.name, self._within)))
                classes = (x for x in vars(import_module(name)).values() if isinstance(x, type))
                found += [x for x in classes if issubclass(x, self._parent)]
        named = {x.model_fields["kind"].default: x for x in found}
        kinds = (kind for kind in named if isinstance(kind, str))  # a shared parent has none
        return {kind: named[kind] for kind in sorted(kinds, key=lambda k: (named[k].rank, k))}

    def __getitem__(self, kind: str) -> type[Spec]:
        return self.built_in.get(kind) or (self._preferred.get() or {}).get(kind) or self.own[kind]

    def __iter__(self) -> Iterator[str]:
        return iter([*self.built_in, *(kind for kind, x in self.own.items() if x.is_offered)])

    def __len__(self) -> int:
        return sum(1 for _ in self)

    @contextmanager
    def preferring(self, own: dict[str, type[Spec]]) -> Iterator[None]:
        """While a recording is read, its kinds mean what they meant when it was made."""
        token = self._preferred.set(own)
        try:
            yield
        finally:
            self._preferred.reset(token)

    def read(self, data: Any) -> Any:
        """A table as the spec that its `kind` names. Anything else is left to be refused."""
        if not isinstance(data, Mapping):
            return data
        if (given := with_canonical_keys(data).get("kind")) is None:
            raise key_error("kind", '"kind" is missing. Add kind = "…".')
        if (kind := canonical_word(str(given))[:60]) not in self:
            plugin = "For a plug-in's kind, use --plugin FILE.py or the plug-in folder."
            raise key_error("kind", f'unknown kind "{kind}". {did_you_mean(kind, self)} {plugin}')
        return self[kind].class_for(data).model_validate(data)
