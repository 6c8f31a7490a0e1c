import itertools
from typing import Any, Dict, List, Optional, Sequence, Union

from ..._native import StokerError
from ...pipeline import Pipeline
from ..base_iterator import LastBatchPolicy, _DaliBaseIterator
from .torch_utils import declare_current_stream, to_sparse, to_torch


class DALIGenericIterator(_DaliBaseIterator):
    """Yields, for each pipeline, a dict of PyTorch tensors with the names in `output_map`.

    size: the samples in an epoch; by default it lasts until an external source ends it.
    reader_name: the reader from which to take the size, the sharding and the padding instead.
    auto_reset: begin the next epoch without a call of `reset`.
    last_batch_padded: with `size`, says that the data is padded to whole batches.
    last_batch_policy: what becomes of a batch that reaches past the epoch's end.
    prepare_first_batch: fetch the first batch now.
    """

    def __init__(
        self,
        pipelines: Union[Pipeline, Sequence[Pipeline]],
        output_map: Sequence[str],
        size: int = -1,
        reader_name: Optional[str] = None,
        auto_reset: Union[str, bool, None] = False,
        fill_last_batch: Optional[bool] = None,
        dynamic_shape: Optional[bool] = False,
        last_batch_padded: bool = False,
        last_batch_policy: LastBatchPolicy = LastBatchPolicy.FILL,
        prepare_first_batch: bool = True,
    ) -> None:
        if len(set(output_map)) != len(output_map):
            raise ValueError(f"the names in output_map must differ: {output_map}")
        self.output_map = output_map
        self._output_categories = set(output_map)
        _DaliBaseIterator.__init__(
            self,
            pipelines,
            size,
            reader_name,
            auto_reset,
            fill_last_batch,
            last_batch_padded,
            last_batch_policy,
            prepare_first_batch,
        )
        self._first_batch: Optional[List[Dict[str, Any]]] = None
        self._first_outputs: Sequence[Any] = ()
        if prepare_first_batch:
            try:
                self._first_outputs = self._next_outputs()
            except StopIteration:
                raise StokerError(
                    "the first epoch has no batch: the source is empty, or LastBatchPolicy.DROP "
                    "meets a shard that is smaller than the batch size"
                ) from None
            self._first_batch = self._name_all(self._first_outputs)

    def _name_outputs(self, outputs: Sequence[Any], limit: Optional[int]) -> Dict[str, Any]:
        if len(outputs) != len(self.output_map):
            raise ValueError(
                f"the pipeline has {len(outputs)} outputs, but output_map is {self.output_map}"
            )
        limit = None if limit is None or limit >= self.batch_size else limit
        return {
            name: self._convert_output(index, outputs[index], limit)
            for index, name in enumerate(self.output_map)
        }

    def _convert_output(self, index: int, batch: Any, limit: Optional[int]) -> Any:
        return to_torch(batch) if limit is None else to_torch(batch)[:limit]

    def _name_all(self, outputs: Sequence[Any]) -> List[Dict[str, Any]]:
        return [self._name_outputs(*each) for each in zip(outputs, self._sample_limits())]

    def __next__(self) -> List[Dict[str, Any]]:
        self._ever_consumed = True
        first, self._first_batch = self._first_batch, None
        outputs, self._first_outputs = self._first_outputs, ()
        if first is None:
            return self._name_all(self._next_outputs())
        # It was fetched earlier, perhaps under another stream.
        for batch in itertools.chain(*outputs):
            declare_current_stream(batch)
        return first


class DALIClassificationIterator(DALIGenericIterator):
    """A DALIGenericIterator for pipelines whose two outputs are "data" and "label"."""

    def __init__(
        self, pipelines: Union[Pipeline, Sequence[Pipeline]], *args: Any, **kwargs: Any
    ) -> None:
        super().__init__(pipelines, ["data", "label"], *args, **kwargs)


class DALIRaggedIterator(DALIGenericIterator):
    """A DALIGenericIterator for outputs whose samples differ in shape.

    output_types: for each output DENSE_TAG (one tensor, the default), SPARSE_LIST_TAG (a list of
        tensors) or SPARSE_COO_TAG (a sparse tensor, with a row for each sample).
    """

    DENSE_TAG = "dense"
    SPARSE_LIST_TAG = "sparse_list"
    SPARSE_COO_TAG = "sparse_coo"

    def __init__(
        self,
        pipelines: Union[Pipeline, Sequence[Pipeline]],
        output_map: Sequence[str],
        size: int = -1,
        reader_name: Optional[str] = None,
        output_types: Optional[Sequence[str]] = None,
        *args: Any,
        **kwargs: Any,
    ) -> None:
        tags = [self.DENSE_TAG, self.SPARSE_LIST_TAG, self.SPARSE_COO_TAG]
        self._outputs_types = output_types or [self.DENSE_TAG] * len(output_map)
        if len(self._outputs_types) != len(output_map) or set(self._outputs_types) - set(tags):
            raise ValueError(f"output_types must have one of {tags} for each output")
        super().__init__(pipelines, output_map, size, reader_name, *args, **kwargs)

    def _convert_output(self, index: int, batch: Any, limit: Optional[int]) -> Any:
        if self._outputs_types[index] == self.DENSE_TAG:
            return super()._convert_output(index, batch, limit)
        samples = [to_torch(sample) for sample in batch][:limit]
        return samples if self._outputs_types[index] == self.SPARSE_LIST_TAG else to_sparse(samples)
