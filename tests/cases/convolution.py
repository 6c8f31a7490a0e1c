import numpy as np

from cases import case, images, tensors
from cases.color import SEQUENCES, by_frame, call, numbers

LAYOUTS = {
    "W": [(70,), (2,), (1,)],
    "HW": [(19, 70), (1, 9), (2, 2)],
    "CHW": [(3, 19, 35), (1, 8, 1), (2, 3, 4)],
    "FHWC": [(2, 9, 14, 3), (1, 20, 7, 1), (3, 5, 33, 6)],
    "FCHW": [(2, 3, 9, 14)],
    "DHWC": [(6, 9, 14, 2), (1, 4, 30, 3), (9, 2, 3, 1)],
    "FCDHW": [(2, 2, 5, 6, 7)],
    None: [(5, 6, 7), (3, 11, 70)],
}
for name, settings in {"gaussian_blur": {"sigma": 1.3}, "laplacian": {"scale": 0.25}}.items():
    for layout, shapes in LAYOUTS.items():
        graph = call(name, **settings)
        case(f"{name}: {layout}", graph, tensors(*shapes), layout=layout, atol=1)
    for dtype in ["int8", "uint16", "int16", "int32", "int64", "float16", "float32"]:
        samples = tensors(
            (9, 45, 3), (20, 3, 1), dtype=dtype, low=-120 * (dtype[0] != "u"), high=120
        )
        atol = {"float16": 0.3, "float32": 1e-3}.get(dtype, 1)
        case(f"{name}: {dtype}", call(name, **settings), samples, layout="HWC", atol=atol)

BLURS = [
    {"window_size": 1},
    {"window_size": [3, 9]},
    {"window_size": 23, "sigma": 0.1},
    {"window_size": 23, "sigma": 2.0},
    {"window_size": 63, "sigma": 50.0},
    {"sigma": [0.4, 12.0]},
    {"window_size": [0, 5], "sigma": [1.0, 0.0]},
]
for settings in BLURS:
    samples = [*images(), *tensors((11, 530, 3), (9, 400, 4)), np.full((9, 9, 2), 255, np.uint8)]
    graph = call("gaussian_blur", **settings)
    case(f"gaussian_blur: {settings}", graph, samples, layout="HWC", atol=1)
    graph = call("gaussian_blur", "FLOAT", **settings)
    case(f"gaussian_blur: {settings} to float", graph, images(), layout="HWC", atol=1e-3)


def blur_by(d, x, sigma):
    return d.fn.gaussian_blur(x, sigma=sigma, window_size=23)


case("gaussian_blur: for each sample", blur_by, images(), numbers(0.1, 2), layout="HWC", atol=1)
case(
    "gaussian_blur: for each frame",
    blur_by,
    SEQUENCES,
    by_frame(0.1, 2),
    layout=("FHWC", "F"),
    atol=1,
)

case("laplacian: by default", call("laplacian"), images(), layout="HWC")
for settings, atol in [
    ({"smoothing_size": 1}, 0),
    ({"window_size": [5, 3], "scale": [2.0, -0.5]}, 0),
    ({"window_size": [3, 9], "smoothing_size": [7, 5]}, 0),
    ({"window_size": 7, "normalized_kernel": True}, 1e-4),
    ({"window_size": 23, "smoothing_size": [1, 11], "normalized_kernel": True}, 1e-3),
]:
    graph = call("laplacian", "FLOAT", **settings)
    case(f"laplacian: {settings}", graph, images(), layout="HWC", atol=atol)
case(
    "laplacian: a wide window in a volume",
    call("laplacian", window_size=[5, 3, 7], normalized_kernel=True),
    tensors(*LAYOUTS["DHWC"], dtype=np.int16),
    layout="DHWC",
    atol=1,
)
case(
    "laplacian: for each frame",
    lambda d, x, scale: d.fn.laplacian(x, scale=scale),
    SEQUENCES,
    by_frame(0, 0.3),
    layout=("FHWC", "F"),
    atol=1,
)


def filters(*shapes):
    return tensors(*shapes, dtype=np.float32, low=-0.2, high=0.4)


def filter_case(name, *inputs, dtype=None, layout="HWC", atol=1, dali="cpu", **arguments):
    def graph(d, *nodes):
        typed = {"dtype": getattr(d.types, dtype)} if dtype else {}
        return d.fn.experimental.filter(*nodes, **arguments, **typed)

    case(f"filter: {name}", graph, *inputs, layout=layout, atol=atol, dali=dali, moved=len(inputs))


FILTERS = filters((3, 3), (2, 5), (4, 1))
BORDERS = ["reflect_101", "reflect_1001", "wrap", "clamp", "constant"]
for border in BORDERS:
    filter_case(border, images(), FILTERS, border=border)
    small = tensors((2, 3), (1, 1), (4, 2))
    wide = filters((7, 9), (3, 3), (2, 8))
    filter_case(f"{border} far out", small, wide, border=border, layout=None)
filter_case("ties", images(), [np.full((2, 2), 0.25, np.float32)] * 3, atol=0)
filter_case("fill", images(), FILTERS, tensors((), (), ()), border="constant")
filter_case("valid", images(), FILTERS, mode="valid")
filter_case("anchor", images(), FILTERS, anchor=[1, 0])
filter_case("to float", images(1), FILTERS, dtype="FLOAT", atol=1e-3)
filter_case("FCHW", tensors((2, 3, 9, 14)), FILTERS[:1], layout="FCHW")
filter_case(
    "for each frame",
    SEQUENCES,
    filters((3, 3, 3), (1, 2, 2), (4, 1, 5)),
    tensors((3,), (1,), (4,)),
    border="constant",
    layout=("FHWC", "FHW", "F"),
)
for dtype, dali in {"int8": "gpu", "uint16": "cpu", "int16": "cpu"}.items():
    filter_case(dtype, tensors((9, 45, 3), (20, 3, 1), dtype=dtype), FILTERS[:2], dali=dali)
filter_case("float16", images(dtype=np.float16), FILTERS, atol=0.5, dali="gpu")
filter_case("float32", images(dtype=np.float32), FILTERS, atol=1e-3)
VOLUMES, CUBES = tensors(*LAYOUTS["DHWC"]), filters((3, 3, 3), (2, 1, 4), (5, 2, 2))
filter_case("volumes", VOLUMES, CUBES, layout="DHWC", dali="gpu")
filter_case("volumes in zeros", VOLUMES, CUBES, layout="DHWC", border="constant", dali="gpu")
