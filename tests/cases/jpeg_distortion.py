import numpy as np

from cases import case, images, tensors


def distort(d, x, quality):
    return [d.fn.jpeg_compression_distortion(x, quality=q) for q in (None, -3, 95, 300, quality)]


QUALITIES = [np.int32(quality) for quality in (7, 49, 75)]
SMALL = tensors((1, 1, 3), (18, 4, 3), (10, 70, 3))

case("jpeg distortion: images", distort, images(), QUALITIES, layout="HWC")
case("jpeg distortion: small images", distort, SMALL, QUALITIES)
case("jpeg distortion: frames", distort, images(lead=(2,)), QUALITIES, layout="FHWC")
