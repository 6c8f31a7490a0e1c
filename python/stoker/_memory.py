"""Dense memory on either device, whether the engine's or another library's."""

import ctypes
import functools
import sys
from typing import Any, NamedTuple, Optional, Tuple

import numpy as np

from . import _dlpack, _native, types

dali_type = functools.lru_cache(maxsize=None)(types.to_dali_type)


class OwnedBatch:
    """Gives a batch back to the engine when the last tensor that shows it is gone."""

    def __init__(self, pointer: Any) -> None:
        self.pointer = pointer
        # The module may be gone by the time __del__ runs.
        self._release = _native.batch_release

    def __del__(self) -> None:
        self._release(self.pointer)

    def __reduce__(self) -> Any:
        raise TypeError("a batch cannot be copied or pickled; convert it to an array first")


class Memory(NamedTuple):
    owner: Any
    address: int
    dtype: types.DALIDataType
    gpu_id: int  # -1 on the host

    @property
    def numpy_dtype(self) -> Any:
        return np.dtype(types.to_numpy_type(self.dtype))

    def read_on(self, stream: Optional[int]) -> None:
        """Keeps the engine from reusing the memory before what `stream` has queued is done."""
        # 1 and 2 are the default streams, which the engine always waits for.
        if stream is not None and stream > 2 and isinstance(self.owner, OwnedBatch):
            _native.batch_use_on_stream(self.owner.pointer, stream)

    def copy_to(self, address: Any, size: int, stream: Optional[int], wait: bool) -> None:
        if self.gpu_id < 0:
            ctypes.memmove(address, self.address, size)
        else:
            self.read_on(stream)
            _native.gpu_copy(self.gpu_id, address, self.address, size, stream, wait)

    def on_host(self, size: int) -> "Memory":
        if self.gpu_id < 0:
            return self
        copy = np.empty(size, np.uint8)
        self.copy_to(copy.ctypes.data, size, None, wait=True)
        return Memory(copy, copy.ctypes.data, self.dtype, -1)


def current_gpu() -> int:
    """The GPU that PyTorch works on, if the program has chosen one there."""
    torch = sys.modules.get("torch")
    return int(torch.cuda.current_device()) if torch and torch.cuda.is_initialized() else 0


def stream_handle(stream: Any) -> Optional[int]:
    """The CUstream in a number, a c_void_p, or a stream of PyTorch or CuPy."""
    for attribute in ("cuda_stream", "ptr", "value"):
        stream = getattr(stream, attribute, stream)
    return None if stream is None else int(stream)


def writing_stream(source: Any) -> Optional[int]:
    """The stream on which a GPU array may still be being written."""
    torch = sys.modules.get("torch")
    if torch and isinstance(source, torch.Tensor):
        return stream_handle(torch.cuda.current_stream(source.device))
    return stream_handle(getattr(source, "__cuda_array_interface__", {}).get("stream"))


def is_on_gpu(source: Any) -> bool:
    return hasattr(source, "__cuda_array_interface__")


def borrow(source: Any) -> Tuple[Memory, Tuple[int, ...]]:
    """The memory and shape of an array. One on the host is copied if it is not dense."""
    if isinstance(getattr(source, "_memory", None), Memory) and hasattr(source, "_shape"):
        return source._memory, source._shape
    source = _dlpack.as_array(source)
    if not is_on_gpu(source):
        array = np.frombuffer(source, np.uint8) if isinstance(source, bytes) else np.asarray(source)
        array = np.asarray(array, array.dtype.newbyteorder("="), order="C")
        array = array if array.flags.aligned else array.copy()
        return Memory(array, array.ctypes.data, dali_type(array.dtype), -1), array.shape

    interface = source.__cuda_array_interface__
    shape, dtype = tuple(interface["shape"]), np.dtype(interface["typestr"])
    dense = dtype.itemsize
    for extent, stride in reversed(list(zip(shape, interface.get("strides") or ()))):
        if extent > 1 and stride != dense:
            raise ValueError("an array on the GPU must be contiguous")
        dense *= extent
    return Memory(source, interface["data"][0], dali_type(dtype), current_gpu()), shape
