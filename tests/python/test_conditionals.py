"""`if`, `and`, `or` and `not` on DataNodes."""

import functools
import traceback

import numpy as np
import pytest

import stoker
from stoker import fn, pipeline_def
from stoker.pipeline import do_not_convert
from support import arrays, photo

VALUES = list(range(-3, 5))


def results(function, device="cpu"):
    @pipeline_def(batch_size=len(VALUES), num_threads=2, enable_conditionals=True)
    def graph():
        x = fn.external_source([np.int32(VALUES)], cycle=True)
        return function(x.gpu() if device == "gpu" else x)

    return [int(sample) for sample in arrays(graph().run()[0])]


def chain(x):
    if x < -1:
        y = x * 10
    elif x < 2:
        y = x + 100
        if x == 0:
            y += 1000
    else:
        y = 7
    return y


def early_returns(x):
    if x > 0:
        if x > 2:
            return x * 2
        x = x + 50
    if x == -2:
        return 0
    return -x


def expressions(x):
    return x if (x > -3 and not x & 2) or x == 4 else x - 20


def loop_with_plain_jumps(x):
    for i in range(9):
        if i == 1:
            continue
        if x > i:
            x = x - 1
        if i == 3:
            break
    return x


def containers(x):
    box = {"a": x, "b": (x, 1)}
    if x > 1:
        box["a"] = x * x
        box["b"] = (x + 1, 2)
        only_here = "text"  # noqa: F841
    return box["a"] + box["b"][0] * box["b"][1]


def closures(x):
    total = x

    def add(amount):
        nonlocal total
        if total > 0:
            total = total + amount

    for each in (add, functools.partial(add), lambda n: add(n) if n else None):
        each(3)
    return total


class Base:
    def __call__(self, x):
        return x if x > 0 else -x


class Methods(Base):
    __private = 5

    def __call__(self, x):
        self.value = super().__call__(x)
        if self.value > 2:
            self.value = self.value + self.__private
        return self.value


def recursion(x, depth=3):
    if depth == 0:
        return x
    return recursion(x - 2, depth - 1) if x > 0 else x


@pytest.mark.parametrize(
    "function",
    [
        chain,
        early_returns,
        expressions,
        loop_with_plain_jumps,
        containers,
        closures,
        Methods(),
        recursion,
    ],
)
def test_each_sample_gets_what_python_would_give_it(function, device):
    assert results(function, device) == [function(value) for value in VALUES]


def test_a_branch_sees_only_its_own_samples(device):
    @pipeline_def(batch_size=3, num_threads=2, enable_conditionals=True)
    def graph():
        samples = [photo(side, side) for side in (30, 8, 20)]
        images = fn.external_source([samples], cycle=True, layout="HWC")
        images = images.gpu() if device == "gpu" else images
        if images.shape()[0] >= 16:
            images = fn.crop(images, crop=(16, 16))
        return images

    assert [sample.shape[0] for sample in arrays(graph().run()[0])] == [16, 8, 16]


def one_sided(x):
    if x > 0:
        y = x
    return y + 1


def leaks(x):
    found = []
    if x > 0:
        found.append(x + 1)
    return found[0] + 1


def breaks(x):
    for _ in range(2):
        if x > 0:
            break
    return x


def unlike(x):
    y = (x, x) if x > 0 else "text"
    return y[0]


@pytest.mark.parametrize(
    ("function", "complaint"),
    [
        (one_sided, "y must be assigned in both branches"),
        (leaks, "used outside of it"),
        (breaks, "cannot hold this `break`"),
        (unlike, "cannot be merged"),
        (do_not_convert(lambda x: x if x > 0 else -x), "enable_conditionals"),
    ],
)
def test_mistakes_are_explained_at_their_line(function, complaint):
    with pytest.raises((RuntimeError, TypeError), match=complaint) as caught:
        results(function)
    frames = traceback.extract_tb(caught.tb)
    assert [f.line for f in frames if f.name == function.__name__ and f.filename == __file__]
    assert results(chain) == [chain(value) for value in VALUES]


def test_a_predicate_must_be_one_value():
    with pytest.raises(stoker.StokerError, match="predicate"):
        results(lambda x: x if fn.random.coin_flip(shape=[2]) else -x)
