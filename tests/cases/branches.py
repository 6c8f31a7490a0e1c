import numpy as np

from cases import case, images

CHOICES = [np.array(choice) for choice in (True, False, True)]


def flip_some(d, x, chosen):
    taken, passed = d.fn._conditional.split(x, predicate=chosen)
    return d.fn._conditional.merge(d.fn.flip(taken), passed, predicate=chosen)


def pad_some(d, x, chosen):
    taken, passed = d.fn._conditional.split(x, predicate=chosen)
    merged = d.fn._conditional.merge(d.fn.pad(taken), d.fn.flip(passed), predicate=chosen)
    return d.fn.pad(merged, axes=[0])


case("branches: flip some", flip_some, images(), CHOICES, layout="HWC")
case("branches: flip none", flip_some, images(), [np.array(0)] * 3, layout="HWC")
case("branches: pad within one", pad_some, images(), CHOICES, layout="HWC")
