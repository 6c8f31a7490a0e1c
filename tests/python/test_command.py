import re
import shutil

import numpy as np
import pytest
from PIL import Image

import stoker
from support import gpu_variables, python


def command(*arguments):
    return python("-m", "stoker", *arguments, **gpu_variables())


def test_version():
    assert command("--version").stdout == f"stoker {stoker.__version__}\n"


@pytest.mark.parametrize("job", ["train", "val"])
def test_bench_prints_the_rate_the_device_and_the_kernels(photo_root, device, job):
    options = ["--seconds", 0.1, "--batch", 4, "--job", job, "--device", device]
    result = command("bench", photo_root, *options)
    assert (result.returncode, result.stderr) == (0, "")
    assert re.search(
        f"device: {device.upper()}.*\nkernels: .*[1-9]\\d* images/s", result.stdout, re.S
    )


def test_preview_draws_the_same_sheet_on_both_devices(photo_root, tmp_path):
    flat = shutil.copytree(photo_root / "a", tmp_path / "flat")
    sheets = []
    for device in ("cpu", "gpu"):
        command("preview", flat, "-o", tmp_path / device, "--count", 6, "--device", device)
        sheets.append(np.asarray(Image.open(tmp_path / device)))
    assert sheets[0].shape == (2 * 228 + 4, 3 * 228 + 4, 3) and sheets[0].std() > 30
    np.testing.assert_array_equal(*sheets)


def test_verify_compares_both_devices_with_plain_c(photo_root):
    result = command("verify", photo_root, "--count", 16)
    assert (result.returncode, result.stderr) == (0, "")
    assert re.findall(r"(\w+), (\w+) job: 16 of 16", result.stdout) == [
        (device, job) for device in ("CPU", "GPU") for job in ("train", "val")
    ]


@pytest.mark.parametrize(
    ("arguments", "status", "complaint"),
    [
        (["bench", "/no/such/folder"], 1, "the folder '/no/such/folder' does not exist"),
        (["bench"], 2, "takes one folder"),
        (["bench", ".", "--batch", "0"], 2, "--batch must be a whole number"),
        (["preview", ".", "--seconds", "1"], 2, "unrecognized option"),
    ],
)
def test_mistakes_get_one_line(arguments, status, complaint):
    result = command(*arguments)
    assert result.returncode == status and complaint in result.stderr
    assert result.stderr.count("\n") == 1
