"""Makes the import system follow the tables in `moves`. An old name costs nothing until it is used."""

import importlib
import sys
from collections.abc import Sequence
from functools import partial
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pkgutil import resolve_name
from types import ModuleType
from typing import Any

from released.moves import MODULES, NAMES


class Finder(MetaPathFinder):
    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name in MODULES:
            return ModuleSpec(name, _Alias())
        if name in NAMES and (spec := PathFinder.find_spec(name, path)) and spec.origin:
            spec.loader = _WithOldNames(name, spec.origin)
            return spec
        return None


class _Alias(Loader):
    """The old path gives the very module of the new one, so that both see the same state."""

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = importlib.import_module(MODULES[module.__name__])


class _WithOldNames(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        vars(module)["__getattr__"] = partial(_old_name, self.name)
        for name, home in NAMES[self.name].items():
            if "." in name:
                owner, member = name.split(".")
                setattr(getattr(module, owner), member, _Member(home))


class _Member:
    """A method or property that is looked up on use, because its home may be on a higher floor."""

    def __init__(self, home: str) -> None:
        self._home = home

    def __get__(self, instance: object, owner: type) -> Any:
        return resolve_name(self._home).__get__(instance, owner)

    def __set__(self, instance: object, value: object) -> None:
        resolve_name(self._home).__set__(instance, value)


def _old_name(module: str, name: str) -> Any:
    if name not in NAMES[module]:
        raise AttributeError(f"module {module!r} has no attribute {name!r}")
    return resolve_name(NAMES[module][name])
