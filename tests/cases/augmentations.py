import importlib

import numpy as np

from cases import case, tensors

PHOTOS = tensors((37, 53, 3), (64, 32, 3), (20, 31, 3), low=30, high=220)
PHOTOS[2][..., 1] = 99
BINS = [np.array(value, np.int32) for value in (3, 10, 7)]
SIGNS = [np.array(value, np.int32) for value in (1, 0, 0)]


def applying(name):
    def graph(d, x, bins, signs):
        package = f"{d.library.__name__}.auto_aug"
        strength = importlib.import_module(f"{package}.core").signed_bin(bins, signs)
        operation = getattr(importlib.import_module(f"{package}.augmentations"), name)
        shape = d.types.Constant(np.array([9, 14]))
        return operation(x, magnitude_bin=strength, num_magnitude_bins=11, shape=shape)

    return graph


WARPS = ["shear_x", "shear_y", "translate_x", "translate_y", "translate_x_no_shape", "rotate"]
ROUNDED = ["brightness", "contrast", "color", "sharpness", "auto_contrast"]
EXACT = ["posterize", "solarize", "solarize_add", "invert", "equalize", "identity"]
for name in WARPS + ROUNDED + EXACT:
    slack = int(name not in EXACT)
    case(f"auto_aug: {name}", applying(name), PHOTOS, BINS, SIGNS, layout="HWC", atol=slack)
