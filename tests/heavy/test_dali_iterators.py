"""Epoch lengths and sample order, against real DALI."""

import itertools

import numpy as np
import nvidia.dali
import nvidia.dali.plugin.pytorch
import pytest

import stoker
import stoker.plugin.pytorch
from support import make_pipeline, numbered_files

pytestmark = pytest.mark.filterwarnings("ignore:Please set `reader_name`")

POLICIES = ["FILL", "DROP", "PARTIAL"]


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    return [str(path) for path in numbered_files(tmp_path_factory.mktemp("numbers"), 17)]


def three_epochs(library, graphs, batch_size, policy, manual_reset=False, **arguments):
    plugin = library.plugin.pytorch
    pipes = [make_pipeline(graph, batch_size, library, num_threads=1) for graph in graphs]
    policy = plugin.LastBatchPolicy[policy]
    try:
        iterator = plugin.DALIGenericIterator(pipes, ["x"], last_batch_policy=policy, **arguments)
    except RuntimeError:
        return "no batch"
    epochs = []
    for _ in range(3):
        length, size = len(iterator), iterator.size
        batches = [[part["x"].flatten().tolist() for part in batch] for batch in iterator]
        epochs.append((length, size, batches))
        if manual_reset:
            iterator.reset()
    return epochs


@pytest.mark.parametrize("policy", POLICIES)
@pytest.mark.parametrize(("pad", "stick"), list(itertools.product([False, True], repeat=2)))
def test_readers(files, policy, pad, stick):
    resets = itertools.cycle([{"auto_reset": True}, {"manual_reset": True}, {}, {}])
    for count, batch_size, shards in itertools.product(
        [5, 8, 12, 17], [1, 2, 3, 4, 7], [1, 2, 3, 5]
    ):
        # All shards in one iterator, and the last on its own as one rank would have it.
        for ids in {tuple(range(shards)), (shards - 1,)}:
            common = {"files": files[:count], "num_shards": shards, "name": "R"}
            common.update(pad_last_batch=pad, stick_to_shard=stick)
            reset = next(resets)

            def epochs(library, common=common, ids=ids, batch_size=batch_size, reset=reset):
                read = library.fn.readers.file
                graphs = [lambda i=i: read(shard_id=i, **common)[1] for i in ids]
                return three_epochs(library, graphs, batch_size, policy, reader_name="R", **reset)

            assert epochs(stoker) == epochs(nvidia.dali), (count, batch_size, shards, ids, reset)


@pytest.mark.parametrize("policy", POLICIES)
@pytest.mark.parametrize("padded", [False, True])
def test_explicit_sizes(files, policy, padded):
    for size, batch_size, shards in itertools.product([5, 12, 17], [2, 3, 7], [1, 2]):

        def epochs(library, size=size, batch_size=batch_size, shards=shards):
            common = {"files": files[:size], "num_shards": shards, "pad_last_batch": padded}
            read = library.fn.readers.file
            graphs = [lambda i=i: read(shard_id=i, **common)[1] for i in range(shards)]
            arguments = {"size": size, "last_batch_padded": padded, "auto_reset": True}
            return three_epochs(library, graphs, batch_size, policy, **arguments)

        assert epochs(stoker) == epochs(nvidia.dali), (size, batch_size, shards)


@pytest.mark.parametrize("auto_reset", [False, True])
def test_an_external_source_ends_the_epoch(auto_reset):
    batches = [np.int32([1, 2]), np.int32([3, 4]), np.int32([5])]

    def epochs(library):
        pipe = make_pipeline(lambda: library.fn.external_source(batches, cycle="raise"), 2, library)
        iterator = library.plugin.pytorch.DALIGenericIterator(pipe, ["x"], auto_reset=auto_reset)
        return [[batch[0]["x"].tolist() for batch in iterator] for _ in range(3)]

    assert epochs(stoker) == epochs(nvidia.dali) == [[[1, 2], [3, 4], [5]]] * 3
