"""The symbolic values from which a graph is built."""

from typing import TYPE_CHECKING, Any, Callable, Optional

import numpy as np

if TYPE_CHECKING:
    from ._graph import Node

__all__ = ["DataNode", "newaxis"]


class _NewAxis:
    """In a subscript, adds an axis of extent 1. `newaxis("C")` also gives it a name."""

    def __init__(self, name: Optional[str] = None) -> None:
        if name is not None and not (isinstance(name, str) and len(name) == 1):
            error = ValueError if isinstance(name, str) else TypeError
            raise error(f"the name of an axis must be one letter, not {name!r}")
        self.name = name

    def __call__(self, name: Optional[str] = None) -> "_NewAxis":
        return _NewAxis(name)


newaxis = _NewAxis()


def _arithm_op(function: str, *operands: Any) -> "DataNode":
    from ._expressions import arithmetic

    return arithmetic(function, *operands)


def _call(operator: str, node: "DataNode", **arguments: Any) -> "DataNode":
    from ._graph import call

    return call(operator, node, **arguments)


def _binary(function: str) -> Callable[["DataNode", Any], "DataNode"]:
    return lambda self, other: _arithm_op(function, self, other)


def _reflected(function: str) -> Callable[["DataNode", Any], "DataNode"]:
    # As in DALI, a NumPy scalar on the left counts as a Python number.
    return lambda self, other: _arithm_op(
        function, other.item() if isinstance(other, np.generic) else other, self
    )


class DataNode:
    """Stands for an operator's output, on the device "cpu" or "gpu".

    Arithmetic, comparisons, bitwise operators and subscripts on it apply to each sample.
    """

    def __init__(self, source: "Node", output: int, device: str) -> None:
        self._source = source
        self._output = output
        self.device = device

    @property
    def name(self) -> str:
        return self._source.name

    def gpu(self) -> "DataNode":
        """The same data on the GPU."""
        return DataNode(self._source, self._output, "gpu")

    def cpu(self) -> "DataNode":
        """The same data on the CPU."""
        return DataNode(self._source, self._output, "cpu")

    def shape(self, *, dtype: Any = None, device: str = "cpu") -> "DataNode":
        """Each sample's shape, by default as INT64."""
        return _call("shapes", self, dtype=dtype, device=device)

    def property(self, key: str, *, device: str = "cpu") -> "DataNode":
        """The bytes of each sample's "source_info" or "layout"."""
        return _call("get_property", self, key=key, device=device)

    def source_info(self, *, device: str = "cpu") -> "DataNode":
        """The bytes of the name of each sample's file."""
        return self.property("source_info", device=device)

    __add__ = _binary("add")
    __radd__ = _reflected("add")
    __sub__ = _binary("sub")
    __rsub__ = _reflected("sub")
    __mul__ = _binary("mul")
    __rmul__ = _reflected("mul")
    __pow__ = _binary("pow")
    __rpow__ = _reflected("pow")
    __truediv__ = _binary("fdiv")
    __rtruediv__ = _reflected("fdiv")
    __floordiv__ = _binary("div")
    __rfloordiv__ = _reflected("div")
    __and__ = _binary("bitand")
    __rand__ = _reflected("bitand")
    __or__ = _binary("bitor")
    __ror__ = _reflected("bitor")
    __xor__ = _binary("bitxor")
    __rxor__ = _reflected("bitxor")
    __lt__ = _binary("lt")
    __le__ = _binary("leq")
    __gt__ = _binary("gt")
    __ge__ = _binary("geq")

    def __eq__(self, other: Any) -> Any:
        return (
            NotImplemented
            if other is None or isinstance(other, str)
            else _arithm_op("eq", self, other)
        )

    def __ne__(self, other: Any) -> Any:
        return (
            NotImplemented
            if other is None or isinstance(other, str)
            else _arithm_op("neq", self, other)
        )

    def __neg__(self) -> "DataNode":
        return _arithm_op("minus", self)

    def __pos__(self) -> "DataNode":
        return self

    def __getitem__(self, key: Any) -> "DataNode":
        from ._expressions import subscript

        return subscript(self, key)

    __hash__ = object.__hash__
    __iter__ = None  # Python would else go through the indices for ever.
    __array_ufunc__ = None  # Has NumPy leave `array * node` to the node.

    def __bool__(self) -> bool:
        raise TypeError(
            "a DataNode has no value while the graph is defined, so it decides an `if` only under "
            "pipeline_def(enable_conditionals=True), in a function whose source file is at hand; "
            "to test whether there is one, write `is not None`"
        )

    def __repr__(self) -> str:
        return f"DataNode({self._source.declaration.name}[{self._output}], device={self.device!r})"
