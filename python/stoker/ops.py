"""The operators as classes, such as `ops.Resize(size=[224, 224])(images)`."""

import typing as _typing

from . import _declarations, _graph, _namespaces
from .external_source import ExternalSource as ExternalSource

# Makes the submodules, such as `ops.readers`, importable.
__path__: _typing.List[str] = []


class _Operator:
    """Holds arguments. Each call adds a node to the graph, with these and any further ones."""

    _declaration: _declarations.Declaration

    def __init__(self, **arguments: _typing.Any) -> None:
        self._declaration.check_names(arguments)
        self._arguments = {name: value for name, value in arguments.items() if value is not None}

    @property
    def device(self) -> str:
        return str(self._arguments.get("device", "cpu"))

    def __call__(self, *inputs: _typing.Any, **arguments: _typing.Any) -> _typing.Any:
        given = {name: value for name, value in arguments.items() if value is not None}
        for name in (given.keys() & self._arguments.keys()) - {"name", "device"}:
            raise ValueError(f"{self._declaration.name}: argument '{name}' is given twice")
        return _graph.Node(self._declaration, inputs, {**self._arguments, **given}).outputs()


def _make_class(declaration: _declarations.Declaration) -> type:
    return type("", (_Operator,), {"_declaration": declaration})


def _camel_case(name: str) -> str:
    spelt = name.title().replace("_", "") if name.islower() else name
    return spelt.replace("Tfrecord", "TFRecord").replace("Mxnet", "MXNet")


_namespaces.populate(__name__, _camel_case, _make_class)

if _typing.TYPE_CHECKING:

    def __getattr__(name: str) -> _typing.Any: ...
