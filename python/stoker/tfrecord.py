"""What `fn.readers.tfrecord` is to take from each record."""

import numbers
import operator
from typing import Any, Sequence

__all__ = ["Feature", "FixedLenFeature", "VarLenFeature", "float32", "int64", "string"]

int64, string, float32 = range(3)

_TYPE_NAMES = {int64: "int64", string: "string", float32: "float32"}


class Feature:
    """Made by `FixedLenFeature` and `VarLenFeature`."""

    def __init__(self, shape: Sequence[int], varies: bool, dtype: int, default_value: Any) -> None:
        if dtype not in _TYPE_NAMES:
            raise TypeError(f"a feature's type is tfrecord.int64, string or float32, not {dtype!r}")
        extents = [operator.index(extent) for extent in shape]
        if min(extents, default=0) < 0:
            raise ValueError(f"the shape {extents} has a negative extent; use VarLenFeature")
        if dtype != string and not isinstance(default_value, numbers.Real):
            raise TypeError(f"the default value must be a number, not {default_value!r}")
        self._form = f"{_TYPE_NAMES[dtype]}[{','.join(map(str, [-1] * varies + extents))}]"
        self._default = 0 if dtype == string else default_value

    def __repr__(self) -> str:
        return f"<Feature {self._form}>"


def FixedLenFeature(shape: Sequence[int], dtype: int, default_value: Any) -> Feature:
    """Numbers of this shape, filled up with the default value, or the bytes of one string."""
    return Feature(shape, False, dtype, default_value)


def VarLenFeature(*arguments: Any) -> Feature:
    """`VarLenFeature([partial_shape,] dtype, default_value)`: any number of numbers, or of blocks
    of the partial shape."""
    if len(arguments) not in (2, 3):
        raise TypeError("VarLenFeature takes an optional partial shape, a type and a default value")
    return Feature(arguments[0] if len(arguments) == 3 else (), True, *arguments[-2:])
