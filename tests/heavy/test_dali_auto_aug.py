"""The schemes' suites and policies have DALI's operations, ranges and probabilities."""

import importlib
from itertools import zip_longest

import numpy as np
import pytest

TRANSLATIONS = [(), (True,), (False, (10, 20)), (True, None, 0.5)]


def from_both(module, getter, arguments):
    modules = [importlib.import_module(f"{p}.auto_aug.{module}") for p in ("stoker", "nvidia.dali")]
    return [getattr(each, getter)(*arguments) for each in modules]


def parameters(augmentation):
    magnitudes = np.linspace(*(augmentation.mag_range or (0, 0)), 11, dtype=np.float32)
    return np.array([augmentation.mag_to_param(magnitude) for magnitude in magnitudes])


def assert_alike(ours, theirs):
    assert (ours.name, ours.randomly_negate) == (theirs.name, theirs.randomly_negate)
    np.testing.assert_allclose(parameters(ours), parameters(theirs), atol=1e-6, strict=True)


@pytest.mark.parametrize("arguments", TRANSLATIONS)
@pytest.mark.parametrize(
    ("module", "suite"),
    [
        ("rand_augment", "rand_augment"),
        ("rand_augment", "rand_augment_non_monotonic"),
        ("trivial_augment", "trivial_augment_wide"),
    ],
)
def test_suites(module, suite, arguments):
    for pair in zip_longest(*from_both(module, f"get_{suite}_suite", arguments)):
        assert_alike(*pair)


@pytest.mark.parametrize("name", ["image_net", "reduced_image_net", "svhn", "reduced_cifar10"])
def test_policies(name):
    ours, theirs = from_both("auto_augment", f"get_{name}_policy", ())
    assert (ours.name, list(ours.augmentations)) == (theirs.name, list(theirs.augmentations))
    for steps in zip_longest(ours.sub_policies, theirs.sub_policies):
        for own, other in zip_longest(*steps):
            assert own[1:] == other[1:]
            assert_alike(own[0], other[0])
