"""What `make wheels` leaves in dist/, and ways to run it far from the checkout."""

import os
import subprocess

from support import ROOT

ARCHS = ["x86_64", "aarch64"]


def wheel(arch):
    (path,) = (ROOT / "dist").glob(f"stoker-*manylinux2014_{arch}*.whl")
    return path


def tarball(arch):
    (path,) = (ROOT / "dist").glob(f"libstoker-*-linux-{arch}.tar.gz")
    return path


def sysroot(arch):
    """Has glibc 2.17."""
    return ROOT / "build" / arch / "prefix" / f"{arch}-conda-linux-gnu" / "sysroot"


def on_oldest_system(arch):
    """A prefix for commands: glibc 2.17, on a Jetson Nano's processor or on one without AVX."""
    processor = {"aarch64": "cortex-a57", "x86_64": "Nehalem"}[arch]
    root = sysroot(arch)
    return [f"qemu-{arch}", "-cpu", processor, "-L", root, "-E", f"LD_LIBRARY_PATH={root}/lib64"]


def attempt(*command, **variables):
    environment = {**os.environ, "PYTHONPATH": "", "STOKER_DEVICE": "cpu", **variables}
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=600)


def output_of(*command, **variables):
    result = attempt(*command, **variables)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout
