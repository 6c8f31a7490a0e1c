"""A built pipeline: the engine's object, with Python's types."""

import ctypes
import sys
import warnings
from typing import Any, Dict, Optional, Sequence, Tuple

from . import _graph, _memory, _native, _samples, tensors
from ._caller import Caller
from .data_node import DataNode

# Python only handles Ctrl-C between calls into C.
_WAIT_SLICE_MS = 100


def _depth_of_callers_code() -> int:
    """The `stacklevel` that pins a warning on the first frame outside this package."""
    frame, depth = sys._getframe(1), 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("stoker."):
        frame, depth = frame.f_back, depth + 1
    return depth


class Engine:
    def __init__(
        self,
        nodes: Sequence[_graph.Node],
        outputs: Sequence[DataNode],
        batch_size: int,
        threads: int,
        gpu_id: int,
        seed: int,
        memory_limit: int,
        pipeline: Any,
    ) -> None:
        self._handle = _native.Handle()
        self._output_count = len(outputs)
        options = _native.Options(
            ctypes.sizeof(_native.Options), batch_size, threads, gpu_id, seed, memory_limit
        )
        graph = _graph.translate(nodes, outputs)
        _native.pipeline_create(graph, options, self._handle._as_parameter_)
        self._sources = {n.name: n for n in nodes if n.declaration.name == "external_source"}
        functions = {node.name: node.function for node in nodes if node.function}
        self._caller = Caller(self._handle, functions, pipeline) if functions else None
        self._delivered = 0
        self._pass_on_warnings()

    def __reduce__(self) -> Any:
        raise TypeError("a built pipeline cannot be copied or pickled")

    def _pass_on_warnings(self) -> None:
        for message in iter(lambda: _native.pipeline_take_warning(self._handle), None):
            text = message.decode("utf-8", "replace")
            warnings.warn(text, _native.StokerWarning, stacklevel=_depth_of_callers_code())

    def schedule(self, count: int = 0) -> None:
        _native.pipeline_schedule(self._handle, count)

    def start_epoch(self, epoch: int) -> None:
        _native.pipeline_start_epoch(self._handle, epoch)

    def next(self) -> Tuple[Any, ...]:
        pointers = (ctypes.POINTER(_native.Batch) * self._output_count)()
        try:
            while not _native.pipeline_next(self._handle, _WAIT_SLICE_MS, pointers):
                if self._caller:
                    self._caller.check_waiting_can_end()
        except _native.StokerError as error:
            raise error from self._count_delivery()
        self._count_delivery()
        batches = tuple(tensors._adopt(pointer) for pointer in pointers)
        self._pass_on_warnings()
        return batches

    def _count_delivery(self) -> Optional[BaseException]:
        """Returns what a Python function raised in that run."""
        self._handle.forget_returned_loans()
        self._delivered += 1
        return self._caller.failures.pop(self._delivered - 1, None) if self._caller else None

    def feed(self, name: str, data: Any, layout: Optional[str], stream: Any) -> None:
        try:
            samples = data if isinstance(data, _samples.Samples) else _samples.gather(data)
        except (TypeError, ValueError) as error:
            raise type(error)(f"external_source '{name}': {error}") from None
        if stream is None and samples.gpu_id >= 0:
            stream = _memory.writing_stream(samples.owners[0])
        stream = _memory.stream_handle(stream)
        # DALI's -1 asks for a stream of its own.
        stream = None if stream == -1 else stream
        node = self._sources.get(name)
        if node and node.device == "cpu":
            samples = samples.on_host(stream)
        batch = samples._replace(layout=layout or samples.layout).as_input(stream)
        if not (node and node.lends):
            _native.pipeline_feed(self._handle, name.encode(), batch)
            return
        loan = (ctypes.c_int(), samples.owners)
        self._handle.loans.append(loan)
        try:
            _native.pipeline_lend(self._handle, name.encode(), batch, loan[0])
        except _native.StokerError:
            self._handle.loans.remove(loan)
            raise

    def reader_meta(self, name: str) -> Optional[Dict[str, int]]:
        pointer = _native.pipeline_reader(self._handle, name.encode())
        if not pointer:
            return None
        reader = pointer.contents
        padding = -reader.samples % reader.num_shards if reader.pad_last_batch else 0
        return {
            "epoch_size": reader.samples,
            "epoch_size_padded": reader.samples + padding,
            "number_of_shards": reader.num_shards,
            "shard_id": reader.shard_id,
            "pad_last_batch": reader.pad_last_batch,
            "stick_to_shard": reader.stick_to_shard,
        }

    def explain(self) -> str:
        return str(_native.pipeline_explain(self._handle).decode("utf-8", "replace"))
