"""The way into a graph for the program's own data."""

import warnings
from typing import Any, Optional

from . import _graph, _native
from ._declarations import DECLARATIONS
from ._feeder import Feeder

__all__ = ["ExternalSource", "external_source"]


def _for_output(value: Any, index: int, count: int) -> Any:
    if not isinstance(value, (list, tuple)):
        return value
    if len(value) > count:
        raise ValueError(f"external_source: {value!r} has more entries than there are outputs")
    return value[index] if index < len(value) else None


def external_source(
    source: Any = None,
    num_outputs: Optional[int] = None,
    *,
    cycle: Any = None,
    name: Optional[str] = None,
    device: str = "cpu",
    layout: Any = None,
    dtype: Any = None,
    ndim: Any = None,
    cuda_stream: Any = None,
    use_copy_kernel: Optional[bool] = None,
    batch: Optional[bool] = True,
    batch_info: Optional[bool] = None,
    parallel: Optional[bool] = None,
    prefetch_queue_depth: Optional[int] = None,
    **arguments: Any,
) -> Any:
    """Brings in data from `source`, or without one from `Pipeline.feed_input`.

    source: a callable, an iterable or a generator function. It gives a batch at a time, or with
        `batch=False` a sample. A callable may take the batch's number (a BatchInfo with
        `batch_info=True`) or a SampleInfo. StopIteration ends the epoch.
    num_outputs: if given, the source yields that many things at once, and a list is returned.
    cycle: at the end of an iterable, "quiet" starts over and "raise" ends the epoch first.
    layout, dtype, ndim: what the samples must be; with `num_outputs`, these may be lists.
    blocking: wait for `feed_input` instead of failing when there is no data.
    repeat_last: give the last batch again when there is no data.

    A batch is a list of arrays, or one array with the samples first. It is copied when it is fed.
    """
    feeder = None
    if source is not None:
        if arguments.get("repeat_last"):
            raise ValueError("external_source: 'repeat_last' cannot be used with 'source'")
        whole_batches = not parallel if batch is None else batch
        feeder = Feeder(source, cycle, num_outputs, whole_batches, bool(batch_info))
        feeder.cuda_stream = cuda_stream
    elif num_outputs is not None or cycle or batch is False:
        raise ValueError("external_source: 'num_outputs', 'cycle' and 'batch' need a 'source'")
    if parallel:
        warnings.warn(
            "external_source: parallel=True has no effect; the source is called in this process",
            _native.StokerWarning,
            stacklevel=2,
        )

    outputs = []
    count = 1 if num_outputs is None else num_outputs
    described = {"layout": layout, "dtype": dtype, "ndim": ndim}
    for index in range(count):
        own = {key: _for_output(value, index, count) for key, value in described.items()}
        own.update(name=f"{name}[{index}]" if name and count > 1 else name, device=device)
        node = _graph.Node(DECLARATIONS["external_source"], (), {**arguments, **own})
        if feeder:
            node.feeder = feeder
            feeder.names.append(node.name)
        outputs.append(node.outputs())
    return outputs[0] if num_outputs is None else outputs


class ExternalSource:
    """`external_source` as a class. Arguments go to the constructor, to the call, or to both."""

    def __init__(
        self, source: Any = None, num_outputs: Optional[int] = None, **arguments: Any
    ) -> None:
        self._arguments = {"source": source, "num_outputs": num_outputs, "batch": None, **arguments}

    def __call__(self, **arguments: Any) -> Any:
        given = {name: value for name, value in arguments.items() if value is not None}
        return external_source(**{**self._arguments, **given})
