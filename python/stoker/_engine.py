"""A built pipeline: the engine's object, with Python's types."""

import ctypes
import sys
import warnings
from typing import Any, Dict, List, Optional, Sequence, Tuple

from . import _graph, _memory, _native, tensors
from .data_node import DataNode

# Python only handles Ctrl-C between calls into C.
_WAIT_SLICE_MS = 100


def _depth_of_callers_code() -> int:
    """The `stacklevel` that pins a warning on the first frame outside this package."""
    frame, depth = sys._getframe(1), 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("stoker."):
        frame, depth = frame.f_back, depth + 1
    return depth


def _split_samples(data: Any) -> List[Tuple[_memory.Memory, Tuple[int, ...]]]:
    if isinstance(data, (list, tuple, tensors.TensorListCPU, tensors.TensorListGPU)):
        return [_memory.borrow(sample) for sample in data]
    memory, shape = _memory.borrow(data)
    if not shape:
        raise ValueError("a batch must be a list of samples, or an array with the samples first")
    step = tensors._volume(shape[1:]) * memory.numpy_dtype.itemsize
    return [
        (memory._replace(address=memory.address + i * step), shape[1:]) for i in range(shape[0])
    ]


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
    ) -> None:
        self._handle = ctypes.c_void_p()
        self._destroy = _native.pipeline_destroy
        self._output_count = len(outputs)
        options = _native.Options(
            ctypes.sizeof(_native.Options), batch_size, threads, gpu_id, seed, memory_limit
        )
        _native.pipeline_create(_graph.translate(nodes, outputs), options, self._handle)
        self._pass_on_warnings()

    def __del__(self) -> None:
        self._destroy(self._handle)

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
        while not _native.pipeline_next(self._handle, _WAIT_SLICE_MS, pointers):
            pass
        batches = tuple(tensors._adopt(pointer) for pointer in pointers)
        self._pass_on_warnings()
        return batches

    def feed(self, name: str, data: Any, layout: Optional[str], stream: Any) -> None:
        samples = _split_samples(data)
        if len({(memory.dtype, memory.gpu_id, len(shape)) for memory, shape in samples}) != 1:
            raise ValueError(
                f"external_source '{name}': a batch needs at least one sample, and all must agree "
                "in type, device and number of axes"
            )
        first, first_shape = samples[0]
        described = data[0] if isinstance(data, (list, tuple)) else data
        if not layout and isinstance(described, tensors._Dense):
            layout = described.layout()[-len(first_shape) :] if first_shape else ""
        if stream is None and first.gpu_id >= 0:
            stream = _memory.writing_stream(first.owner)
        batch = _native.Input(
            size=ctypes.sizeof(_native.Input),
            count=len(samples),
            samples=_native.array(ctypes.c_void_p, [memory.address for memory, _ in samples]),
            shapes=_native.array(ctypes.c_int64, [n for _, shape in samples for n in shape]),
            layout=(layout or "").encode(),
            stream=_memory.stream_handle(stream),
            ndim=len(first_shape),
            dtype=first.dtype,
            on_gpu=first.gpu_id >= 0,
        )
        _native.pipeline_feed(self._handle, name.encode(), batch)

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
