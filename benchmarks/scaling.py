"""Compares one CPU pipeline on all cores with as many single-threaded processes, and times the
start of a pipeline on a list of ten million files."""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from compare import measure

START = """
import resource, sys, time
started = time.perf_counter()
import stoker
pipe = stoker.Pipeline(64)
pipe.set_outputs(*stoker.fn.readers.file(file_list=sys.argv[1], file_root=sys.argv[2],
                                         random_shuffle=True))
pipe.run()
print(f"first batch after {time.perf_counter() - started:.1f} s,",
      f"peak RSS {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB")
"""


def compare_threads(data, cores, rounds):
    def rate(threads):
        return measure(sys.executable, "stoker", data, "--threads", threads)["images/s"]

    with ThreadPoolExecutor(cores) as pool:
        pairs = [(rate(cores), sum(pool.map(rate, [1] * cores))) for _ in range(rounds)]
    together, apart = map(statistics.median, zip(*pairs))
    print(f"{cores} threads: {together:,} images/s; {cores} processes: {apart:,} images/s")


def start_long_list(data, count=10_000_000):
    names = [path.relative_to(data) for path in sorted(data.glob("*/*"))]
    lines = "".join(f"{name} {label}\n" for label, name in enumerate(names))
    with tempfile.NamedTemporaryFile("w") as listing:
        for _ in range(count // len(names)):
            listing.write(lines)
        listing.flush()
        print(f"a list of {listing.tell() / 2**20:.0f} MB: ", end="", flush=True)
        subprocess.run([sys.executable, "-c", START, listing.name, data], check=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    compare_threads(options.data, len(os.sched_getaffinity(0)), options.rounds)
    start_long_list(options.data)
