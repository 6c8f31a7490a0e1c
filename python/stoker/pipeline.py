"""Pipelines: a graph, the settings to run it with, and the batches under way."""

import functools
import inspect
import operator
import re
from typing import Any, Callable, Dict, List, Optional, Sequence, Tuple, Union

from . import _graph, _memory, types
from ._conditionals.conversion import do_not_convert, with_conditionals
from ._engine import Engine
from ._native import StokerError
from .data_node import DataNode

__all__ = ["DataNode", "Pipeline", "do_not_convert", "pipeline_def"]


def _whole_number(name: str, value: Any) -> int:
    if not hasattr(value, "__index__") or abs(operator.index(value)) >= 2**31:
        raise ValueError(f"the pipeline's {name} must be a whole number of 32 bits, not {value!r}")
    return operator.index(value)


def _bytes(limit: Union[float, str, None]) -> int:
    """0 stands for none."""
    if limit is None:
        return 0
    written = re.fullmatch(r"(\d+\.?\d*) *(?:([KMGT])(I?))?B?", str(limit).strip().upper())
    if written:
        number, prefix, binary = written.groups()
        count = int(float(number) * (1024 if binary else 1000) ** " KMGT".index(prefix or " "))
        if 0 < count < 2**63:
            return count
    raise ValueError(f"memory_limit must be a number of bytes or such as '512MB', not {limit!r}")


class Pipeline:
    """Runs a graph of operators, ahead of the program that takes its batches.

    Define the graph with `pipeline_def`, inside `with pipe:` followed by `set_outputs`, or in a
    subclass's `define_graph`.

    batch_size: the most samples in a batch.
    num_threads: worker threads; by default one for each core.
    device_id: the GPU for operators that ask for one; by default PyTorch's current one, or else 0.
    seed: makes random operators repeatable.
    prefetch_queue_depth: how many batches are scheduled ahead.
    output_dtype, output_ndim, output_layout: what the outputs are checked against.
    memory_limit: the most host and GPU memory together, as bytes or such as "512MB" or "1GiB".

    The other arguments tune DALI's executor, and are accepted without effect.
    """

    def __init__(
        self,
        batch_size: Optional[int] = None,
        num_threads: Optional[int] = None,
        device_id: Optional[int] = None,
        seed: Optional[int] = None,
        exec_pipelined: bool = True,
        prefetch_queue_depth: Union[int, Dict[str, int]] = 2,
        exec_async: bool = True,
        bytes_per_sample: int = 0,
        set_affinity: bool = False,
        max_streams: Optional[int] = None,
        default_cuda_stream_priority: Optional[int] = None,
        *,
        enable_memory_stats: bool = False,
        enable_checkpointing: bool = False,
        checkpoint: Any = None,
        py_num_workers: int = 1,
        py_start_method: str = "fork",
        py_callback_pickler: Any = None,
        output_dtype: Any = None,
        output_ndim: Any = None,
        output_layout: Any = None,
        exec_dynamic: Optional[bool] = None,
        experimental_exec_dynamic: Optional[bool] = None,
        stream_policy: Any = None,
        concurrency: Any = None,
        memory_limit: Union[float, str, None] = None,
    ) -> None:
        if enable_checkpointing or checkpoint is not None:
            raise NotImplementedError("Stoker cannot save or restore checkpoints")
        depth = prefetch_queue_depth
        self._depth = max(depth.values()) if isinstance(depth, dict) else depth
        if _whole_number("prefetch_queue_depth", self._depth) < 1:
            raise ValueError("the pipeline's prefetch_queue_depth must be at least 1")
        self._max_batch_size = batch_size
        self._num_threads = num_threads
        self._device_id = None if device_id == types.CPU_ONLY_DEVICE_ID else device_id
        self._seed = None if seed is None or seed < 0 else seed
        self._memory_limit = _bytes(memory_limit)
        self._exec_pipelined = exec_pipelined
        self._exec_async = exec_async
        self._prefetch_queue_depth = prefetch_queue_depth
        self._expectations = {"dtype": output_dtype, "ndim": output_ndim, "layout": output_layout}

        self._graph_outputs: Optional[Sequence[Any]] = None
        self._sinks: List[DataNode] = []
        self._nodes: List[_graph.Node] = []
        self._engine: Optional[Engine] = None
        self._scheduled = 0
        self._filled_queue = False
        self._exhausted = False
        self._source_epoch = 0
        self._source_iteration = 0

    batch_size = max_batch_size = property(lambda self: self._max_batch_size)
    num_threads = property(lambda self: self._num_threads)
    device_id = property(lambda self: self._device_id)
    seed = property(lambda self: self._seed)
    exec_pipelined = property(lambda self: self._exec_pipelined)
    exec_async = property(lambda self: self._exec_async)
    prefetch_queue_depth = property(lambda self: self._prefetch_queue_depth)

    # Defining the graph

    @staticmethod
    def current() -> Optional["Pipeline"]:
        """The pipeline whose graph is being defined in this thread."""
        stack = _graph.open_pipelines.stack
        return stack[-1] if stack else None

    @staticmethod
    def push_current(pipeline: Optional["Pipeline"]) -> Optional["Pipeline"]:
        previous = Pipeline.current()
        _graph.open_pipelines.stack.append(pipeline)
        return previous

    @staticmethod
    def pop_current() -> None:
        _graph.open_pipelines.stack.pop()

    def __enter__(self) -> "Pipeline":
        Pipeline.push_current(self)
        return self

    def __exit__(self, *exception: object) -> None:
        Pipeline.pop_current()

    def set_outputs(self, *output_data_nodes: DataNode) -> None:
        self._graph_outputs = output_data_nodes

    def add_sink(self, edge: DataNode) -> None:
        """Keeps an operator in the graph although no output needs it."""
        self._sinks.append(edge)

    def define_graph(self) -> Any:
        """A subclass returns the outputs from this."""
        raise NotImplementedError("the pipeline has no graph: set_outputs was not called")

    def iter_setup(self) -> None:
        """A subclass may call `feed_input` here; it runs once for each batch that is scheduled."""

    def _defined_outputs(self) -> Sequence[DataNode]:
        if self._graph_outputs is None:
            with self:
                defined = self.define_graph()
            self._graph_outputs = defined if isinstance(defined, (list, tuple)) else (defined,)
        self._graph_outputs = [
            _graph.as_node(output, f"output {i}") for i, output in enumerate(self._graph_outputs)
        ]
        return self._graph_outputs

    def _built(self) -> Engine:
        if self._engine is None:
            outputs = self._defined_outputs()
            self._nodes = _graph.nodes_behind([*outputs, *self._sinks])
            threads, gpu_id = self._num_threads, self._device_id
            self._engine = Engine(
                self._nodes,
                outputs,
                _whole_number("batch_size", self._max_batch_size),
                0 if threads in (None, -1) else _whole_number("num_threads", threads),
                _memory.current_gpu()
                if gpu_id in (None, -1)
                else _whole_number("device_id", gpu_id),
                -1 if self._seed is None else operator.index(self._seed) % 2**63,
                self._memory_limit,
            )
        return self._engine

    def build(self) -> None:
        """Plans the graph and starts the threads. Whatever needs that does it by itself."""
        self._built()

    def explain(self) -> None:
        """Prints the plan: the device, the kernels, the segments and what is fused."""
        print(self._built().explain(), end="")

    def reader_meta(self, name: Optional[str] = None) -> Any:
        """The size and sharding of the reader `name`, or of every reader by name."""
        engine = self._built()
        found = {node.name: engine.reader_meta(node.name) for node in self._nodes}
        readers = {key: meta for key, meta in found.items() if meta}
        if name is not None and name not in readers:
            named = [key for key in readers if not key.startswith("__")]
            raise StokerError(f"there is no reader named {name!r}; the named ones are {named}")
        return readers if name is None else readers[name]

    def epoch_size(self, name: Optional[str] = None) -> Any:
        """The number of samples, padding included, of the reader `name` or of every reader."""
        if name is not None:
            return self.reader_meta(name)["epoch_size_padded"]
        return {key: meta["epoch_size_padded"] for key, meta in self.reader_meta().items()}

    # Running it

    def feed_input(
        self,
        data_node: Union[DataNode, str],
        data: Any,
        layout: Optional[str] = None,
        cuda_stream: Any = None,
        use_copy_kernel: bool = False,
    ) -> None:
        """Queues a copy of one batch at an external source, given by its node or its name."""
        engine = self._built()
        name = data_node if isinstance(data_node, str) else data_node.name
        if any(node.feeder and node.name == name for node in self._nodes):
            raise StokerError(f"the external source {name!r} has a 'source', so it cannot be fed")
        engine.feed(name, data, layout, cuda_stream)

    def _feed_from_sources(self) -> None:
        feeders = dict.fromkeys(node.feeder for node in self._nodes if node.feeder)
        place = (self.max_batch_size, self._source_iteration, self._source_epoch)
        # All are asked before any is fed, so that the end of one leaves none ahead.
        fetched = [(feeder, feeder.fetch(*place)) for feeder in feeders]
        self.iter_setup()
        used = {node.name for node in self._nodes}
        for feeder, batches in fetched:
            for name, batch in zip(feeder.names, batches):
                if name in used:
                    self._built().feed(name, batch, None, feeder.cuda_stream)
        self._source_iteration += 1

    def _schedule(self, count: int) -> None:
        engine = self._built()
        for _ in range(0 if self._exhausted else count):
            try:
                self._feed_from_sources()
            except StopIteration:
                self._exhausted = True
                return
            engine.schedule()
            self._scheduled += 1

    def _prefetch(self) -> None:
        self._filled_queue = True
        self._schedule(self._depth if self._exec_pipelined else 1)

    def schedule_run(self) -> None:
        """Starts one more batch; the first call of an epoch fills the prefetch queue."""
        if self._filled_queue:
            self._schedule(1)
        else:
            self._prefetch()

    def _check_outputs(self, batches: Sequence[Any]) -> None:
        for what, expected in self._expectations.items():
            wanted = expected if isinstance(expected, (list, tuple)) else [expected] * len(batches)
            if len(wanted) != len(batches):
                raise StokerError(f"output_{what} must have one entry for each output")
            for index, batch in enumerate(batches):
                found = batch.dtype if what == "dtype" else getattr(batch, what)()
                if wanted[index] not in (None, "", found):
                    raise StokerError(f"output {index} has the {what} {found}, not {wanted[index]}")

    def outputs(self, cuda_stream: Any = None) -> Tuple[Any, ...]:
        """Waits for the oldest scheduled batch, and returns a tensor list for each output.

        They stay valid for as long as they are held. `cuda_stream` is a stream that will read them.
        """
        if not self._scheduled:
            raise StopIteration
        self._scheduled -= 1
        try:
            batches = self._built().next()
        except KeyboardInterrupt:
            self._scheduled += 1
            raise
        self._check_outputs(batches)
        for batch in batches:
            batch._memory.read_on(_memory.stream_handle(cuda_stream))
        return batches

    share_outputs = outputs

    def release_outputs(self) -> None:
        """Does nothing: a batch's memory is reused once nothing holds it."""

    def _feeds_itself(self) -> bool:
        """Whether running further ahead goes unnoticed by the program."""
        self.build()
        has_source = any(node.declaration.name == "external_source" for node in self._nodes)
        return not has_source and type(self).iter_setup is Pipeline.iter_setup

    def run(self, cuda_stream: Any = None, **pipeline_inputs: Any) -> Tuple[Any, ...]:
        """Schedules a batch and returns the oldest. Keywords feed the external sources so named."""
        for name, data in pipeline_inputs.items():
            self.feed_input(name, data)
        if pipeline_inputs:
            self._schedule(1)
            return self.outputs(cuda_stream)
        if not self._filled_queue and self._depth > 1 and self._feeds_itself():
            # The batch that is waited for comes on top of those that are prefetched.
            self._prefetch()
        self.schedule_run()
        return self.outputs(cuda_stream)

    def empty(self) -> bool:
        """Whether no batch is scheduled."""
        return not self._scheduled

    def reset(self) -> None:
        """Begins the external sources' next epoch, if they have ended the present one."""
        if self._exhausted:
            self._exhausted = self._filled_queue = False
            self._source_epoch += 1
            self._source_iteration = 0


def pipeline_def(
    fn: Optional[Callable[..., Any]] = None,
    *,
    enable_conditionals: bool = False,
    **pipeline_kwargs: Any,
) -> Any:
    """Turns a function that returns DataNodes into one that returns a Pipeline.

    The new function also takes Pipeline's arguments, which override those given here.
    With `enable_conditionals`, it and what it calls may decide on DataNodes, for each sample.
    """

    def decorate(define: Callable[..., Any]) -> Callable[..., Pipeline]:
        settings = set(inspect.signature(Pipeline).parameters) | {"enable_conditionals"}
        settings -= set(inspect.signature(define).parameters)

        @functools.wraps(define)
        def create(*args: Any, **kwargs: Any) -> Pipeline:
            overrides = {name: kwargs.pop(name) for name in settings & kwargs.keys()}
            converts = overrides.pop("enable_conditionals", enable_conditionals)
            pipe = Pipeline(**{**pipeline_kwargs, **overrides})
            with pipe:
                outputs = (with_conditionals(define) if converts else define)(*args, **kwargs)
            pipe.set_outputs(*(outputs if isinstance(outputs, (list, tuple)) else (outputs,)))
            return pipe

        return create

    return decorate(fn) if fn else decorate
