"""Fetches batches from the `source` of an external source."""

import functools
import inspect
from typing import Any, Callable, Iterator, List, Optional

from . import types

_CYCLES = {None: "no", False: "no", True: "quiet", "no": "no", "quiet": "quiet", "raise": "raise"}


def _is_generator_function(source: Any) -> bool:
    while isinstance(source, functools.partial):
        source = source.func
    return inspect.isgeneratorfunction(source) or (
        callable(source) and inspect.isgeneratorfunction(type(source).__call__)
    )


class _Cycle:
    """Gives one item a call. At the end it starts over, silently or after one StopIteration."""

    def __init__(self, start: Callable[[], Iterator[Any]], mode: str) -> None:
        self._start = start
        self._mode = mode
        self._items = start()

    def __call__(self, position: Any) -> Any:
        try:
            return next(self._items)
        except StopIteration:
            if self._mode != "no":
                self._items = self._start()
            if self._mode != "quiet":
                raise
        return next(self._items)


def _make_fetch(source: Any, cycle: Any) -> Callable[[Any], Any]:
    if cycle not in _CYCLES:
        raise ValueError(
            f"external_source: 'cycle' must be 'no', 'quiet' or 'raise', not {cycle!r}"
        )
    mode = _CYCLES[cycle]
    if _is_generator_function(source):
        return _Cycle(source, mode)
    if inspect.isgenerator(source) and mode != "no":
        raise TypeError("external_source: a generator cannot start over; pass its function")
    if hasattr(source, "__iter__") or hasattr(source, "__getitem__"):
        return _Cycle(lambda: iter(source), mode)
    if not callable(source):
        raise TypeError("external_source: 'source' must be callable or iterable")
    if mode != "no":
        raise ValueError("external_source: 'cycle' needs an iterable or a generator function")
    if inspect.signature(source).parameters:
        return lambda position: source(position)
    return lambda position: source()


class Feeder:
    def __init__(
        self, source: Any, cycle: Any, outputs: Optional[int], batch: bool, batch_info: bool
    ) -> None:
        self._fetch = _make_fetch(source, cycle)
        self._outputs = outputs
        self._whole_batches = batch
        self._batch_info = batch_info
        self.names: List[str] = []  # of its nodes, one for each output
        self.cuda_stream: Any = None

    def _split(self, item: Any) -> List[Any]:
        if self._outputs is None:
            return [item]
        if len(item) != self._outputs:
            raise ValueError(
                f"external_source: the source gave {len(item)} outputs, not {self._outputs}"
            )
        return list(item)

    def fetch(self, batch_size: int, iteration: int, epoch: int) -> List[Any]:
        """One batch for each output. Raises StopIteration at the end of an epoch."""
        if self._whole_batches:
            position = types.BatchInfo(iteration, epoch) if self._batch_info else iteration
            return self._split(self._fetch(position))
        first = iteration * batch_size
        samples = [
            self._split(self._fetch(types.SampleInfo(first + i, i, iteration, epoch)))
            for i in range(batch_size)
        ]
        return [list(column) for column in zip(*samples)]
