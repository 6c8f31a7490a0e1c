"""Enumerations and small value types, with DALI's names and numbers."""

import enum
from typing import Any, NamedTuple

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
RGB, BGR, GRAY, YCbCr, ANY_DATA = DALIImageType
INTERP_NN, INTERP_LINEAR, INTERP_CUBIC, INTERP_LANCZOS3, INTERP_TRIANGULAR, INTERP_GAUSSIAN = (
    DALIInterpType
)

NCHW, NHWC, NFCHW, NFHWC, SAME = "CHW", "HWC", "FCHW", "FHWC", ""

CPU_ONLY_DEVICE_ID = -99999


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
