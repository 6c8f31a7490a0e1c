"""What DALI scripts import from its backend: the tensor classes, and knobs for its memory pools.

The knobs have no effect. Each pipeline here has pools of its own, which go when it does.
"""

from typing import Any

from .tensors import TensorCPU, TensorGPU, TensorListCPU, TensorListGPU

__all__ = [
    "PreallocateDeviceMemory",
    "PreallocatePinnedMemory",
    "ReleaseUnusedMemory",
    "SetBufferGrowthFactor",
    "SetDeviceBufferGrowthFactor",
    "SetHostBufferGrowthFactor",
    "SetHostBufferShrinkThreshold",
    "TensorCPU",
    "TensorGPU",
    "TensorListCPU",
    "TensorListGPU",
]


def _tune(*arguments: Any, **named: Any) -> None:
    """Tunes DALI's memory pools, and has no effect here."""


PreallocateDeviceMemory = PreallocatePinnedMemory = ReleaseUnusedMemory = _tune
SetBufferGrowthFactor = SetDeviceBufferGrowthFactor = SetHostBufferGrowthFactor = _tune
SetHostBufferShrinkThreshold = _tune
