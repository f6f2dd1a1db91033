"""Finding the kinds of layer and of task, so that adding one needs no list to be edited."""

import pkgutil
from collections.abc import Iterator, Mapping
from functools import cached_property
from importlib import import_module
from typing import Any, ClassVar, TypeVar

from explorer.spec.fields import Frozen, nearest, plain_keys, plain_word, refuse


class KindSpec(Frozen):
    """The settings of one kind of layer or task. A file names the kind, and so picks the class."""

    title: ClassVar[str]
    rank: ClassVar[int] = 100  # its place in menus and in the reference
    kind: str


Spec = TypeVar("Spec", bound=KindSpec)


class Kinds(Mapping[str, type[Spec]]):
    """The spec classes in a package, by their `kind`. They are imported on first use.

    The package is given by name because it depends on this one, and not the other way round.
    """

    def __init__(self, parent: type[Spec], package: str, within: str = "") -> None:
        """With `within`, each kind is a folder, whose spec is in the module of that name."""
        self._parent, self._package, self._within = parent, package, within

    @cached_property
    def _specs(self) -> dict[str, type[Spec]]:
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
        return self._specs[kind]

    def __iter__(self) -> Iterator[str]:
        return iter(self._specs)

    def __len__(self) -> int:
        return len(self._specs)

    def read(self, data: Any) -> Any:
        """A table as the spec that its `kind` names. Anything else is left to be refused."""
        if not isinstance(data, Mapping):
            return data
        if (given := plain_keys(data).get("kind")) is None:
            raise refuse("kind", '"kind" is missing. Add kind = "…".')
        if (kind := plain_word(str(given))[:60]) not in self:
            raise refuse("kind", f'unknown kind "{kind}". {nearest(kind, self)}')
        return self[kind].model_validate(data)
