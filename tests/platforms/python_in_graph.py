"""Prints the sum of an epoch that passes through worker processes and Python functions."""

import numpy as np

from stoker import fn, pipeline_def
from stoker.plugin.pytorch import DALIGenericIterator
from stoker.plugin.pytorch.fn import torch_python_function


@pipeline_def(batch_size=5, num_threads=2, py_num_workers=2)
def job(offset):
    def source(info):
        if info.idx_in_epoch >= 10:
            raise StopIteration
        return np.int32([info.idx_in_epoch + offset])

    numbers = fn.external_source(source, batch=False, parallel=True)
    numbers = fn.dl_tensor_python_function(numbers, function=lambda capsules: capsules)
    return torch_python_function(numbers, function=lambda tensor: 2 * tensor)


if __name__ == "__main__":
    for method in ("fork", "spawn"):
        batches = DALIGenericIterator(job(10, py_start_method=method), ["x"])
        print(method, sum(int(batch["x"].sum()) for (batch,) in batches))
