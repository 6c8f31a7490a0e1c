import nvidia.dali
import pytest

import stoker
from cases import CASES, assert_like_dali
from support import needs_real_gpu

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=[needs_real_gpu] * (own.dali == "gpu"))
        for name, own in CASES.items()
        if own.dali
    ],
)
def test_results_are_dalis(name):
    assert_like_dali(name, stoker, nvidia.dali)
