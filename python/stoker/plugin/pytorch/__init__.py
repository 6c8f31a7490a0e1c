"""Batches as PyTorch tensors, without a copy."""

from ..base_iterator import LastBatchPolicy
from ._image_loader import ImageLoader
from ._iterators import DALIClassificationIterator, DALIGenericIterator
from ._tensors import feed_ndarray

__all__ = [
    "DALIClassificationIterator",
    "DALIGenericIterator",
    "ImageLoader",
    "LastBatchPolicy",
    "feed_ndarray",
]
