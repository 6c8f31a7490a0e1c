"""Counts the instructions that each kernel executes for one ImageNet image under qemu-aarch64, and
has llvm-mca estimate their cycles on a Cortex-A57. Needs Debian's qemu-user and llvm."""

import argparse
import os
import re
import subprocess
from collections import defaultdict
from pathlib import Path

KERNELS = [
    "huffman_skip",
    "huffman_read",
    "idct",
    "upsample",
    "color",
    "vertical",
    "horizontal",
    "pixel_copy",
]
LLVM_MCA = ["llvm-mca", "-mtriple=aarch64", "-mcpu=cortex-a57"]
SAMPLES, SAMPLE_LENGTH = 16, 4000


def for_llvm(instruction):
    """The trace is a straight line already. Calls, which would cost 100 cycles, become jumps."""
    if re.match(r"(b|bl|b\.\w+|[ct]bn?z|adrp?) ", instruction):
        instruction = re.sub(r"#0x\w+$", "elsewhere", instruction)
    return re.sub(r"^bl(r?) ", r"b\1 ", re.sub(r"^ret$", "br x30", instruction))


def trace(build, tier):
    """Each kernel's instructions as they were executed, with those of the functions it calls."""
    command = ["qemu-aarch64", "-cpu", "cortex-a57", "-d", "in_asm,exec,nochain"]
    command += [str(build / "tests/test_kernels"), "--once"]
    variables = dict(os.environ, STOKER_SIMD=tier, LD_LIBRARY_PATH=str(build / "standin"))
    entries = {f"sk_{name}_{variant}": name for name in KERNELS for variant in ("scalar", tier)}
    blocks, executed, block, kernel = {}, defaultdict(list), None, None
    with subprocess.Popen(
        command, env=variables, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    ) as qemu:
        for line in qemu.stderr:
            if line.startswith("Trace"):
                place, _, function = line.rstrip().partition("] ")
                kernel = None if function.startswith("time_") else kernel or entries.get(function)
                if kernel:
                    executed[kernel] += blocks[int(place.split("/")[1], 16)]
            elif line.startswith("IN:"):
                block = None
            elif line.startswith("0x"):
                address, _, instruction = line.rstrip().split(None, 2)
                if block is None:
                    block = blocks[int(address.rstrip(":"), 16)] = []
                block.append(for_llvm(instruction))
    if qemu.returncode or len(executed) < len(KERNELS):
        raise SystemExit(f"{build} must hold an aarch64 build of the tests, with its symbols")
    return executed


def cycles(instructions):
    """Scaled up from evenly spaced samples, since llvm-mca is slow."""
    starts = range(0, len(instructions), max(len(instructions) // SAMPLES, SAMPLE_LENGTH))
    sample = [line for start in starts for line in instructions[start : start + SAMPLE_LENGTH]]
    report = subprocess.check_output(
        [*LLVM_MCA, "-iterations=1", "-instruction-info=0", "-resource-pressure=0"],
        input="\n".join(sample),
        text=True,
    )
    return int(re.search(r"Total Cycles: +(\d+)", report)[1]) * len(instructions) / len(sample)


def compared(scalar, neon):
    return f"{scalar / 1000:,.0f} | {neon / 1000:,.0f} | {scalar / neon:.1f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a CMake build for aarch64, with STOKER_TESTS")
    build = parser.parse_args().build
    traces = [trace(build, tier) for tier in ("scalar", "neon")]
    rows = {
        name: [measure(each[name]) for measure in (len, cycles) for each in traces]
        for name in KERNELS
    }
    rows["all"] = [sum(column) for column in zip(*rows.values())]
    print("| kernel | scalar instructions | NEON | ratio | scalar cycles | NEON | ratio |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for name, row in rows.items():
        print(f"| {name} | {compared(*row[:2])} | {compared(*row[2:])} |")


if __name__ == "__main__":
    main()
