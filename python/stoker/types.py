"""Enumerations and small value types, with DALI's names and numbers."""

import builtins as _builtins
import enum
from typing import Any, NamedTuple, Optional, Union

import numpy as np


class _Named(enum.IntEnum):
    def __str__(self) -> str:
        return f"{type(self).__name__}.{self.name}"

    def __format__(self, spec: str) -> str:
        return format(str(self), spec)

    def __bool__(self) -> bool:
        # Scripts write `dtype or types.FLOAT`, and UINT8 is 0.
        return True


class DALIDataType(_Named):
    NO_TYPE = -1
    UINT8 = 0
    UINT16 = 1
    UINT32 = 2
    UINT64 = 3
    INT8 = 4
    INT16 = 5
    INT32 = 6
    INT64 = 7
    FLOAT16 = 8
    FLOAT = 9
    FLOAT64 = 10
    BOOL = 11


class _ArgumentType(_Named):
    """DALI's names for types that no tensor has here."""

    STRING = 12
    FEATURE = 17
    IMAGE_TYPE = 20
    DATA_TYPE = 21
    INTERP_TYPE = 22
    TENSOR_LAYOUT = 23
    PYTHON_OBJECT = 24


class DALIImageType(_Named):
    RGB = 0
    BGR = 1
    GRAY = 2
    YCbCr = 3
    ANY_DATA = 4


class DALIInterpType(_Named):
    INTERP_NN = 0
    INTERP_LINEAR = 1
    INTERP_CUBIC = 2
    INTERP_LANCZOS3 = 3
    INTERP_TRIANGULAR = 4
    INTERP_GAUSSIAN = 5


NO_TYPE, UINT8, UINT16, UINT32, UINT64, INT8, INT16, INT32, INT64 = list(DALIDataType)[:9]
FLOAT16, FLOAT, FLOAT64, BOOL = list(DALIDataType)[9:]
STRING, FEATURE, IMAGE_TYPE, DATA_TYPE, INTERP_TYPE, TENSOR_LAYOUT, PYTHON_OBJECT = _ArgumentType
RGB, BGR, GRAY, YCbCr, ANY_DATA = DALIImageType
INTERP_NN, INTERP_LINEAR, INTERP_CUBIC, INTERP_LANCZOS3, INTERP_TRIANGULAR, INTERP_GAUSSIAN = (
    DALIInterpType
)

NCHW, NHWC, NFCHW, NFHWC, SAME = "CHW", "HWC", "FCHW", "FHWC", ""

TensorLayout = str

CPU_ONLY_DEVICE_ID = -99999


@enum.unique
class PipelineAPIType(enum.Enum):
    """The ways to run a pipeline."""

    BASIC = 0
    ITERATOR = 1
    SCHEDULED = 2


class CUDAStream:
    """A CUDA stream, by its handle `ptr`."""

    def __init__(self, ptr: int = 0) -> None:
        self.ptr = ptr


class SampleInfo(NamedTuple):
    """Tells an external source which sample to give."""

    idx_in_epoch: int
    idx_in_batch: int
    iteration: int
    epoch_idx: int


class BatchInfo(NamedTuple):
    """Tells an external source which batch to give."""

    iteration: int
    epoch_idx: int


# By DALIDataType.
_NUMPY_TYPES = [
    np.dtype(code)
    for code in ["u1", "u2", "u4", "u8", "i1", "i2", "i4", "i8", "f2", "f4", "f8", "?"]
]


def to_numpy_type(dali_type: DALIDataType) -> Any:
    """The NumPy scalar type for a DALIDataType."""
    if dali_type == NO_TYPE:
        raise TypeError("NO_TYPE has no NumPy counterpart")
    return _NUMPY_TYPES[dali_type].type


def to_dali_type(framework_type: Any) -> DALIDataType:
    """The DALIDataType for a NumPy or PyTorch type."""
    name = str(framework_type)
    dtype = np.dtype(name[len("torch.") :] if name.startswith("torch.") else framework_type)
    if dtype not in _NUMPY_TYPES:
        raise TypeError(f"data of type {dtype} is not supported; it must be numeric")
    return DALIDataType(_NUMPY_TYPES.index(dtype))


class ScalarConstant:
    """A number with the type that it counts as in arithmetic. `Constant` makes these."""

    def __init__(self, value: Any, dtype: Optional[DALIDataType] = None) -> None:
        if hasattr(value, "dtype"):
            dtype, value = dtype or to_dali_type(value.dtype), value.item()
        if not isinstance(value, (int, float)):
            raise TypeError(f"a scalar must be a bool, int or float, not a {type(value).__name__}")
        if dtype is None and isinstance(value, (bool, float)):
            dtype = BOOL if isinstance(value, bool) else FLOAT
        elif dtype is None:
            dtype = INT32 if -(2**31) <= value < 2**31 else INT64 if value < 2**63 else UINT64
        self.dtype = DALIDataType(dtype)
        convert = {"b": bool, "f": float}.get(np.dtype(to_numpy_type(self.dtype)).kind, int)
        self.value: Union[int, float] = convert(value)
        self.shape: Any = []

    def _expect(self, kind: type) -> Any:
        if isinstance(self.value, float) != (kind is float):
            raise TypeError(f"{self} must first be converted, as by .{kind.__name__}32()")
        return self.value

    def __bool__(self) -> _builtins.bool:
        return bool(self._expect(int))

    def __int__(self) -> int:
        return int(self._expect(int))

    def __float__(self) -> float:
        return float(self._expect(float))

    def __eq__(self, other: object) -> Any:
        if not isinstance(other, ScalarConstant):
            return NotImplemented
        return (self.value, self.dtype) == (other.value, other.dtype)

    def __ne__(self, other: object) -> Any:
        # Negating a DataNode's answer to == would ask for its truth.
        return not self == other if isinstance(other, ScalarConstant) else NotImplemented

    def __hash__(self) -> int:
        return hash((self.value, self.dtype))

    def __str__(self) -> str:
        return f"{self.value}:{self.dtype}"

    def __repr__(self) -> str:
        return str(self.value)

    def bool(self) -> "ScalarConstant":
        return ScalarConstant(self.value, BOOL)

    def int8(self) -> "ScalarConstant":
        return ScalarConstant(self.value, INT8)

    def int16(self) -> "ScalarConstant":
        return ScalarConstant(self.value, INT16)

    def int32(self) -> "ScalarConstant":
        return ScalarConstant(self.value, INT32)

    def int64(self) -> "ScalarConstant":
        return ScalarConstant(self.value, INT64)

    def uint8(self) -> "ScalarConstant":
        return ScalarConstant(self.value, UINT8)

    def uint16(self) -> "ScalarConstant":
        return ScalarConstant(self.value, UINT16)

    def uint32(self) -> "ScalarConstant":
        return ScalarConstant(self.value, UINT32)

    def uint64(self) -> "ScalarConstant":
        return ScalarConstant(self.value, UINT64)

    def float16(self) -> "ScalarConstant":
        return ScalarConstant(self.value, FLOAT16)

    def float32(self) -> "ScalarConstant":
        return ScalarConstant(self.value, FLOAT)

    def float64(self) -> "ScalarConstant":
        return ScalarConstant(self.value, FLOAT64)


def ConstantNode(
    device: Any, value: Any, dtype: Any, shape: Any, layout: Any, **kwargs: Any
) -> Any:
    """As `Constant`, but always a DataNode."""
    from . import _constants, _graph

    arguments = _constants.arguments_for(value, dtype, shape)
    return _graph.call("constant", device=device, layout=layout, **arguments, **kwargs)


def Constant(
    value: Any,
    dtype: Optional[DALIDataType] = None,
    shape: Any = None,
    layout: Optional[str] = None,
    device: Optional[str] = None,
    **kwargs: Any,
) -> Any:
    """A number, a list, or a NumPy or PyTorch array, as a value that is the same for every sample.

    A lone number gives a ScalarConstant. Anything else, or a number with a shape, layout or device,
    gives a DataNode. Without `dtype`, lists and NumPy arrays of 64-bit types become FLOAT, or
    integers of 32 bits if they fit.
    """
    is_number = not isinstance(value, (list, tuple, _Named)) and not getattr(value, "shape", ())
    is_plain = device is None and layout is None and not kwargs
    has_one_element = shape is None or np.ravel(shape).tolist() in ([], [1])
    if is_number and is_plain and has_one_element and not isinstance(dtype, _ArgumentType):
        return ScalarConstant(value, dtype)
    return ConstantNode(device, value, dtype, shape, layout, **kwargs)
