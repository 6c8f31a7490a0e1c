import numpy as np

from cases import case, images, tensors


def normal(d):
    kinds = (d.types.FLOAT, d.types.FLOAT64, d.types.UINT8, d.types.INT16)
    shared = {"mean": 90.0, "stddev": 70.0, "shape": [3, 1001], "device": d.device}
    return [d.fn.random.normal(dtype=dtype, **shared) for dtype in kinds]


def noises(d, x):
    noise = d.fn.noise
    return [
        noise.gaussian(x, mean=3.0, stddev=d.fn.random.uniform(range=[1, 60])),
        *(noise.shot(x, factor=factor) for factor in (20.0, 0.3, -5.0, 1e-9, 0.0)),
        noise.salt_and_pepper(x),
        noise.salt_and_pepper(x, prob=0.5, salt_val=99.5, per_channel=True),
    ]


def certain(d, x):
    """Noise that leaves nothing to chance."""
    noise = d.fn.noise
    return [
        noise.gaussian(x, mean=7.25, stddev=0.0),
        noise.salt_and_pepper(x, prob=0.0),
        noise.salt_and_pepper(x, prob=1.0, salt_vs_pepper=1.0),
        noise.salt_and_pepper(x, prob=1.0, salt_vs_pepper=0.0),
        noise.salt_and_pepper(x, prob=1.0, salt_val=30.9, pepper_val=30.9),
    ]


def sure_choices(d, x, bound):
    rows = [d.fn.random.choice(x, p=[0.0, 1.0, 0.0], shape=shape) for shape in (None, [4], [2, 3])]
    return [*rows, d.fn.random.choice(bound, x, p=[0.0, 0.0, 0.0, 1.0])]


case("draws: normal", normal, dali=None)
case("draws: normal like", lambda d, x: d.fn.random.normal(x, stddev=0.0), images(), layout="HWC")
case(
    "draws: sure choices",
    sure_choices,
    tensors((3, 5, 2), (3, 1, 7)),
    [np.int16(4)] * 2,
    layout="HWC",
    moved=0,
)
for kind in (np.uint8, np.int16, np.uint32, np.float32):
    name = np.dtype(kind).name
    case(f"draws: noise on {name}", noises, images(dtype=kind), layout="HWC", dali=None)
    case(f"draws: certain noise on {name}", certain, images(dtype=kind), layout="HWC")
case("draws: noise on planes", noises, tensors((3, 40, 51), (3, 0, 2)), layout="CHW", dali=None)
