"""`python -m cases` compares the cases that DALI runs only on a GPU, without needing pytest."""

import sys

import nvidia.dali

import stoker
from cases import CASES, assert_like_dali

names = [name for name, own in CASES.items() if own.dali == "gpu"]
failures = 0
for name in names:
    try:
        assert_like_dali(name, stoker, nvidia.dali)
    except (AssertionError, RuntimeError) as failure:
        failures += 1
        print(f"{name}: {failure!r:.600}")
print(f"{len(names) - failures} of {len(names)} cases agree with DALI")
sys.exit(failures > 0)
