import io

import numpy as np

from cases import case, images, tensors


def saved(arrays):
    files = [io.BytesIO() for _ in arrays]
    for file, array in zip(files, arrays):
        np.save(file, array)
    return [np.frombuffer(file.getvalue(), np.uint8) for file in files]


def decode(to):
    return lambda d, x: d.fn.decoders.numpy(x, dtype=getattr(d.types, to, None))


for kind, to in [("u1", ""), ("f4", ""), ("i8", ""), ("f4", "UINT8"), ("i2", "FLOAT")]:
    arrays = tensors((3, 5, 7), (33, 2, 19), (1, 1, 1), dtype=kind)
    case(f"decoders.numpy: {kind} {to}", decode(to), saved(arrays), moved=0)

for layout in ("HWC", None):
    case(
        f"get_property: {layout}",
        lambda d, x: d.fn.get_property(x, key="layout"),
        images(),
        layout=layout,
    )
