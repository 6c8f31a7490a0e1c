"""A DALI script that saves a batch of both ImageNet jobs, in each type. It must run on Python 3.6.

imagenet_jobs.py FOLDER OUT.npz numpy|torch
"""

import importlib
import pkgutil
import sys

import numpy as np

import stoker.as_dali

# isort: split
from nvidia.dali import fn, pipeline_def, types

folder, out, framework = sys.argv[1:]


@pipeline_def(batch_size=18, num_threads=2, device_id=0, seed=1, prefetch_queue_depth=1)
def job(train, dtype):
    files, labels = fn.readers.file(file_root=folder, random_shuffle=train, name="reader")
    if train:
        images = fn.resize(fn.decoders.image_random_crop(files, device="mixed"), size=[224, 224])
    else:
        images = fn.resize(fn.decoders.image(files, device="mixed"), resize_shorter=256)
    values = {} if dtype == types.UINT8 else {"mean": [124, 116, 104], "std": [58, 57, 57]}
    mirror = fn.random.coin_flip() if train else 0
    images = fn.crop_mirror_normalize(images, crop=(224, 224), mirror=mirror, dtype=dtype, **values)
    return images, labels


def first_batch(pipe):
    if framework == "numpy":
        return [batch.as_cpu().as_array() for batch in pipe.run()]
    from nvidia.dali.plugin.pytorch import DALIClassificationIterator

    (batch,) = next(DALIClassificationIterator(pipe, reader_name="reader"))
    return batch["data"].numpy(), batch["label"].numpy()


for module in pkgutil.iter_modules(stoker.__path__, "stoker."):
    importlib.import_module(module.name)

arrays = {}
for name in ("train", "val"):
    for dtype in (types.UINT8, types.FLOAT16, types.FLOAT):
        pipe = job(name == "train", dtype)
        arrays[f"{name} {dtype.name}"], arrays[f"{name} labels"] = first_batch(pipe)
np.savez(out, **arrays)
print(stoker.__file__)
pipe.explain()
