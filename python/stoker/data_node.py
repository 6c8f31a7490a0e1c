"""The symbolic values from which a graph is built."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ._graph import Node

__all__ = ["DataNode"]


class DataNode:
    """Stands for an operator's output, on the device "cpu" or "gpu"."""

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

    def __bool__(self) -> bool:
        raise TypeError(
            "a DataNode has no value while the graph is defined, so it cannot decide an `if`; "
            "to test whether there is one, write `is not None`"
        )

    def __repr__(self) -> str:
        return f"DataNode({self._source.declaration.name}[{self._output}], device={self.device!r})"
