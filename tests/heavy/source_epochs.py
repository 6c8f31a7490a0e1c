"""Prints the epochs of several external sources under the library that is named.

This is a script because DALI forks no workers in a process that has loaded a CUDA driver.
"""

import importlib
import json
import sys

import numpy as np

library = importlib.import_module(sys.argv[1])


def by_sample(info):
    if info.idx_in_epoch >= 7:
        raise StopIteration
    return np.int32([info.idx_in_epoch, info.idx_in_batch, info.iteration, info.epoch_idx])


def by_batch(info):
    if info.iteration >= 4:
        raise StopIteration
    return [np.int32([info.iteration, info.epoch_idx])] * 2


def generator():
    for number in range(5):
        yield [np.int32([number]), np.int32([-number])]


SOURCES = {
    "sample": {"source": by_sample, "batch": False},
    "batch": {"source": by_batch, "batch_info": True},
    "once": {"source": generator},
    "raise": {"source": generator, "cycle": "raise"},
    "quiet": {"source": list(generator()), "cycle": "quiet"},
}


def four_epochs(names, **arguments):
    pipe, seen = library.Pipeline(2, 1, None, py_num_workers=2), []
    with pipe:
        sources = [library.fn.external_source(**SOURCES[n], **arguments) for n in names.split()]
        pipe.set_outputs(*sources)
    while seen.count("end") < 4:
        try:
            seen.append([batch.as_array().tolist() for batch in pipe.run()])
        except StopIteration:
            seen.append("end")
            pipe.reset()
    return seen


found = {}
for names in [
    "sample",
    "batch",
    "once",
    "raise raise",
    "sample quiet",
    "raise batch",
    "batch sample",
]:
    found[names] = four_epochs(names)
    found[f"parallel {names}"] = four_epochs(names, parallel=True, prefetch_queue_depth=3)
print(json.dumps(found))
