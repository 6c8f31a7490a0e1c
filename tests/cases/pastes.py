"""Operators that move or hide whole pixels."""

import numpy as np

from cases import case, images, tensors
from cases.geometry import call, floats, title


def exact(name, inputs, layout="HWC", outliers=0, **arguments):
    label = title(name, inputs, layout, arguments)
    case(
        label, lambda d, x: call(d, name, x, **arguments), inputs, layout=layout, outliers=outliers
    )


exact("paste", images(), ratio=1, fill_value=0)
exact("paste", images(), None, ratio=2.3, fill_value=[1, 128, 255], paste_x=0.1, paste_y=1)
exact("paste", images(1), ratio=1.1, fill_value=9, n_channels=1, min_canvas_size=70.9)
exact("paste", images(4), ratio=1.5, fill_value=[1, 2, 3, 4], n_channels=4, paste_x=0)
case(
    "paste: by sample, after a flip",
    lambda d, x, ratio, at: d.fn.paste(d.fn.flip(x), ratio=ratio, paste_y=at, fill_value=7),
    images(),
    floats(low=1, high=4),
    floats(low=0, high=1),
    layout="HWC",
)

exact("grid_mask", images(), tile=16)
exact("grid_mask", images(), tile=10, ratio=0.3, shift_x=3, shift_y=-14)
exact("grid_mask", images(1), tile=7, ratio=0.63, angle=0.4, shift_x=1.3)
exact("grid_mask", images(4, np.int16), None, tile=13, angle=-2.1, shift_y=100.5)
exact("grid_mask", images(3, np.float32), tile=5, ratio=0.8, angle=1)
exact("grid_mask", tensors((3, 1100, 2), (9, 9, 2), (1, 1, 2)))
case(
    "grid_mask: by sample",
    lambda d, x, tile, angle: d.fn.grid_mask(x, tile=tile, angle=angle),
    images(),
    tensors((), (), (), dtype=np.int32, low=3, high=30),
    floats(),
)


def integers(*samples):
    return [np.array(sample, np.int32) for sample in samples]


IDS = integers([2, 1, 0], [1], [0, 0])
ANCHORS = integers([[0, 100], [30, 2], [1, 1]], [[9, 0]], [[0, 0], [20, 30]])
SHAPES = integers([[5, 31], [20, 30], [7, 0]], [[40, 32]], [[37, 53], [17, 23]])
PLACES = integers([[3, 9], [0, 20], [5, 5]], [[1, 28]], [[2, 3], [24, 0]])

for source, dtype in (
    (np.uint8, None),
    (np.uint8, "FLOAT"),
    (np.float32, "UINT8"),
    (np.int32, "INT16"),
    (np.int16, None),
):
    case(
        f"multi_paste: from other samples, {source.__name__} to {dtype}",
        lambda d, x, ids, anchors, shapes, places, t=dtype: call(
            d,
            "multi_paste",
            d.fn.flip(x),
            in_ids=ids,
            in_anchors=anchors,
            shapes=shapes,
            out_anchors=places,
            output_size=[41, 60],
            dtype=t,
        ),
        images(dtype=source),
        IDS,
        ANCHORS,
        SHAPES,
        PLACES,
        layout="HWC",
    )
case(
    "multi_paste: whole samples",
    lambda d, x, ids: d.fn.multi_paste(x, in_ids=ids),
    tensors(*[(9, 400, 3)] * 3),
    integers([1], [], [0, 2]),
)


def paste_fractions(d, x, y, anchors, shapes, places):
    return d.fn.multi_paste(
        x,
        y,
        in_anchors_rel=anchors,
        shapes_rel=shapes,
        out_anchors_rel=places,
        output_size=[70, 140],
    )


def paste_frames(d, *nodes):
    """DALI's CPU fails on sequences, so it gets one frame at a time."""
    if d.library.__name__ == "stoker":
        return paste_fractions(d, *nodes)
    frames = [paste_fractions(d, *(node[i] for node in nodes)) for i in range(3)]
    return d.fn.stack(*frames, axis_name="F")


for lead, layouts in (((), ("HWC",) * 2), ((3,), ("FHWC", "FHWC", "F**", "F**", "F**"))):
    case(
        f"multi_paste: two inputs, in fractions, {layouts[0]}",
        paste_frames if lead else paste_fractions,
        images(lead=lead),
        images(lead=lead)[::-1],
        floats(*lead, 2, 2, low=0, high=0.5),
        floats(*lead, 2, 2, low=0.1, high=0.5),
        floats(*lead, 2, 2, low=0.01, high=0.5),
        layout=layouts,
        moved=2,
    )
