"""Affine matrices, and the operators that read their input at computed positions."""

import operator

import numpy as np

from cases import case, images, tensors


def floats(*shape, low=-3, high=3):
    return tensors(*[shape] * 3, dtype=np.float32, low=low, high=high)


def transform(name, *inputs, layout=None, **arguments):
    """Arguments that are strings name an input by its number."""

    def graph(d, *nodes):
        given = {k: nodes[int(v)] if isinstance(v, str) else v for k, v in arguments.items()}
        chained = [node for i, node in enumerate(nodes) if str(i) not in arguments.values()]
        return getattr(d.fn.transforms, name)(*chained, **given)

    label = f"transforms.{name}: {len(inputs)} inputs {layout} {arguments}"
    case(label, graph, *inputs, layout=layout, moved=0, atol=1e-5, rtol=1e-5)


transform("translation", offset=[1.5, -2])
transform("translation", floats(3, 4), floats(3), offset="1")
transform("translation", floats(2, 3), offset=[4, 5], reverse_order=True)
transform("translation", floats(2, 3), floats(4, 2), layout=(None, "F*"), offset="1")
transform("scale", scale=2, ndim=3, center=[1, 2, 3])
transform("scale", floats(2, 3), scale=0.5)
transform("scale", floats(5, 2), floats(5, 2), layout=("F*", "F*"), scale="0", center="1")
transform("rotation", angle=30, center=[4, 5])
transform("rotation", floats(3, 4), floats(3), angle=-100, axis="1", center=[1, 2, 3])
transform("rotation", floats(4, 2, 3), floats(4, high=360), layout=("F**", "F"), angle="1")
transform("shear", shear=[0.25, -0.5], center=[3, 1])
transform("shear", floats(3, 2), shear="0")
transform("shear", floats(2, 3), angles=[20, -45], reverse_order=True)
transform("crop", from_start=[1, 2], from_end=[5, -6], to_end=[10, 20])
transform("crop", floats(3), floats(3, low=4, high=9), from_end="0", from_start="1", absolute=True)
transform("crop", floats(2, 3), to_start=[3, -1], to_end=2, absolute=True)
transform("combine", floats(2, 3), floats(2, 3, low=0), floats(2, 3, low=1))
transform("combine", floats(3, 4), floats(2, 3, 4), layout=(None, "F**"), reverse_order=True)
case("transform_translation", lambda d: d.fn.transform_translation(offset=[1, 2]))


def call(d, name, *nodes, **arguments):
    """Capital strings among the arguments stand for the library's own types."""
    given = {k: getattr(d.types, v, v) if isinstance(v, str) else v for k, v in arguments.items()}
    return operator.attrgetter(name)(d.fn)(*nodes, **given)


def title(name, inputs, layout, arguments):
    words = (
        f"{k}={str(v).replace('INTERP_', '').replace(' ', '')[:14]}" for k, v in arguments.items()
    )
    return f"{name}: {layout} {inputs[0].dtype} x {inputs[0].shape[-1]} {' '.join(words)}"


def warp(name, inputs, layout="HWC", exact=False, **arguments):
    """DALI's CPU adds up positions along a row, so a few nearest pixels are others than ours."""
    sample, nearest = inputs[0], arguments.get("interp_type") == "INTERP_NN"
    gives_floats = arguments.get("dtype", "FLOAT" if sample.dtype == np.float32 else "") == "FLOAT"
    case(
        title(name, inputs, layout, arguments),
        lambda d, x: call(d, name, x, **arguments),
        inputs,
        layout=layout,
        atol=0 if exact or nearest else 0.1 if gives_floats else 1,
        outliers=0.002 if nearest and not exact else 0,
    )


SKEW = [0.913, 0.317, -6.21, -0.274, 1.131, 3.77]
SKEW_3D = [0.913, 0.317, 0.05, -2.21, -0.274, 1.131, -0.11, 3.77, 0.021, -0.033, 0.87, 0.3]
FILTERS = ("INTERP_NN", "INTERP_LINEAR")

for interp in FILTERS:
    for channels in (1, 2, 3, 4, 5):
        warp("warp_affine", images(channels), matrix=SKEW, interp_type=interp, fill_value=77.6)
        warp("rotate", images(channels), angle=-31.3, interp_type=interp)
    for dtype in (np.int16, np.int32, np.float32):
        warp("warp_affine", images(dtype=dtype), matrix=SKEW, interp_type=interp, fill_value=-5)
        warp("rotate", images(1, dtype), angle=200.7, interp_type=interp, dtype="FLOAT")
    warp("warp_affine", images(), matrix=SKEW, interp_type=interp, dtype="FLOAT", fill_value=300)
    warp("warp_affine", images(dtype=np.float32), matrix=SKEW, interp_type=interp, dtype="UINT8")
    warp("warp_affine", images(lead=(2,)), "FHWC", matrix=SKEW, interp_type=interp, size=[9.5, 263])
    warp("warp_affine", images(lead=(4,)), "DHWC", matrix=SKEW_3D, interp_type=interp, fill_value=9)
    warp("rotate", images(1, lead=(2, 3)), "FDHWC", angle=21, axis=[1, -2, 3], interp_type=interp)
    warp("warp_affine", images(), exact=True, matrix=[1, 0, 7, 0, 1, -3], interp_type=interp)
    warp("rotate", images(), exact=True, angle=90, interp_type=interp, fill_value=0)
    warp(
        "rotate",
        tensors((1, 1, 3), (2, 9, 3), (9, 2, 3)),
        angle=10,
        interp_type=interp,
        size=[9, 9],
    )
warp("warp_affine", images(), None, exact=True, matrix=[1, 0, 0.5, 0, 1, -0.25], fill_value=255)
warp("warp_affine", images(), matrix=SKEW, inverse_map=False, fill_value=128)
warp("warp_affine", images(1, np.float32, (4,)), "DHWC", matrix=SKEW_3D, inverse_map=False)
warp("rotate", images(), angle=17, keep_size=True, fill_value=128)
warp("rotate", images(2, np.int16, (6,)), "DHWC", angle=45, axis=[0, -1, 0], fill_value=3)
for angle in (0, 45, -135, 180, 315):
    warp("rotate", images(), angle=angle, fill_value=0)


def matrices(values, *lead):
    rows = 2 if len(values) == 6 else 3
    noise = floats(*lead, rows, rows + 1, low=-0.1, high=0.1)
    return [np.float32(np.reshape(values, (rows, -1))) + each for each in noise]


for moved in (1, 2):
    for inverse in (True, False):
        for layouts, lead, given in (
            (("HWC",), (), matrices(SKEW)),
            (("DHWC",), (3,), matrices(SKEW_3D)),
            (("FHWC", "F**"), (3,), matrices(SKEW, 3)),
        ):
            case(
                f"warp_affine: matrix as an input {layouts[0]} {moved} {inverse}",
                lambda d, x, m, i=inverse: d.fn.warp_affine(x, m, inverse_map=i, fill_value=1),
                images(lead=lead),
                given,
                layout=layouts,
                moved=moved,
                atol=1,
            )
case(
    "warp_affine: a matrix for each frame, a size for each sample",
    lambda d, x, m, size: d.fn.warp_affine(x, matrix=m, size=size),
    images(lead=(3,)),
    matrices(SKEW, 3),
    floats(2, low=5, high=60),
    layout=("FHWC", "F**"),
    atol=1,
)
case(
    "warp_affine: after transforms",
    lambda d, x, shear: d.fn.warp_affine(
        x, matrix=d.fn.transforms.shear(shear=shear), fill_value=128, inverse_map=False
    ),
    images(),
    floats(2, low=-0.3, high=0.3),
    atol=1,
)
case(
    "rotate: an angle for each frame",
    lambda d, x, angle: d.fn.rotate(x, angle=angle, fill_value=0),
    images(lead=(4,)),
    floats(4, low=-180, high=180),
    layout=("FHWC", "F"),
    atol=1,
)
case(
    "rotate: an axis for each frame",
    lambda d, x, axis: d.fn.rotate(x, angle=70, axis=axis),
    tensors((2, 5, 8, 11, 1), (2, 6, 7, 3, 1), (2, 1, 9, 4, 1)),
    floats(2, 3),
    layout=("FDHWC", "F*"),
    atol=1,
)

for interp in FILTERS:
    for inputs in (images(), images(1), images(4, np.float32)):
        warp("sphere", inputs, interp_type=interp, fill_value=10.7)
        warp("water", inputs, interp_type=interp)
    warp("water", images(2), interp_type=interp, ampl_x=3, ampl_y=-7.5, freq_x=0.4, phase_y=2)
    warp("water", images(), None, interp_type=interp, freq_y=0.2, phase_x=-1, fill_value=200)
MASKS = [np.array(mask, np.int32) for mask in (1, 0, 1)]
case("sphere: mask", lambda d, x, m: d.fn.sphere(x, mask=m), images(), MASKS, outliers=0.002)
for inputs, degree in ((images(), 2), (images(2, np.float32), 7)):
    case(
        f"jitter: {degree}",
        lambda d, x, m, n=degree: d.fn.jitter(x, nDegree=n, mask=m),
        inputs,
        MASKS,
        dali=None,
    )
case("jitter: 1", lambda d, x: d.fn.jitter(x, nDegree=1), images(), layout="HWC", dali="gpu")


def maps(inputs, axis, margin):
    """A position for each pixel, at least `margin` from the ends of the axis."""
    return [
        tensors(x.shape[:-1], dtype=np.float32, low=margin, high=x.shape[axis] - margin)[0]
        for x in inputs
    ]


for interp in FILTERS:
    for origin, inputs, layouts, margin in (
        ("corner", images(), ("HWC",), 1),
        ("center", images(1, np.int16), ("HWC",), 1),
        ("center", images(3, np.float32, (2,)), ("FHWC", "FHW", "FHW"), 1),
        ("corner", images(4), ("HWC",), -3),
    ):
        case(
            f"remap: {interp} {origin} {inputs[0].dtype} {margin}",
            # DALI drops the layout.
            lambda d, *nodes, i=interp, o=origin, layout=layouts[0]: d.fn.reshape(
                call(d, "experimental.remap", *nodes, interp=i, pixel_origin=o), layout=layout
            ),
            inputs,
            maps(inputs, -2, margin),
            maps(inputs, -3, margin),
            layout=layouts,
            moved=3,
            atol=1,
            outliers=0.002,
            dali="gpu" if margin > 0 else None,
        )
