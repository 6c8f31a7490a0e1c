"""Fills `fn` and `ops`, with their submodules, from the engine's declarations."""

import importlib.machinery
import importlib.util
import sys
from typing import Any, Callable

from ._declarations import DECLARATIONS, Declaration


def _submodule(parent: Any, name: str) -> Any:
    if not hasattr(parent, name):
        spec = importlib.machinery.ModuleSpec(f"{parent.__name__}.{name}", None, is_package=True)
        sys.modules[spec.name] = importlib.util.module_from_spec(spec)
        setattr(parent, name, sys.modules[spec.name])
    return getattr(parent, name)


def populate(
    module_name: str, spell: Callable[[str], str], make: Callable[[Declaration], Any]
) -> None:
    """Puts what `make` returns under each name of each operator, unless the module has its own."""
    for declaration in DECLARATIONS.values():
        for dotted in declaration.names:
            *folders, leaf = dotted.split(".")
            module = sys.modules[module_name]
            for folder in folders:
                module = _submodule(module, folder)
            name = spell(leaf)
            if not hasattr(module, name):
                made = make(declaration)
                made.__name__ = made.__qualname__ = name
                made.__module__ = module.__name__
                made.__doc__ = declaration.docstring()
                setattr(module, name, made)
