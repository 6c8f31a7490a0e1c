from support import python

IMPORTS = """
import nvidia.dali as dali
import nvidia.dali.fn.readers
import nvidia.dali.ops as ops
from nvidia.dali import Pipeline, fn, pipeline_def, types
from nvidia.dali.backend import TensorListCPU
from nvidia.dali.fn.decoders import image
from nvidia.dali.pipeline import Pipeline as SamePipeline
from nvidia.dali.plugin.base_iterator import LastBatchPolicy
import stoker.plugin.base_iterator
assert Pipeline is SamePipeline is stoker.Pipeline and image is stoker.fn.decoders.image
assert LastBatchPolicy is stoker.plugin.base_iterator.LastBatchPolicy and ops is stoker.ops
assert nvidia.dali.plugin.base_iterator is stoker.plugin.base_iterator
assert dali.__version__ == "1.53.0" != stoker.__version__ and fn.__spec__.name == "stoker.fn"
"""


def test_the_import_redirects_every_module():
    result = python("-c", "import stoker.as_dali" + IMPORTS)
    assert (result.returncode, result.stderr) == (0, "")


def test_what_stoker_lacks_cannot_be_imported():
    result = python("-c", "import stoker.as_dali, nvidia.dali.plugin.mxnet")
    assert "No module named 'nvidia.dali.plugin.mxnet'" in result.stderr


def test_other_nvidia_packages_still_import(tmp_path):
    (tmp_path / "nvidia" / "other").mkdir(parents=True)
    (tmp_path / "nvidia" / "other" / "__init__.py").write_text("value = 3")
    script = f"import sys, stoker.as_dali; sys.path.append({str(tmp_path)!r}){IMPORTS}"
    assert python("-c", script + "import nvidia.other; print(nvidia.other.value)").stdout == "3\n"


def test_a_script_runs_with_its_arguments_its_folder_and_its_children(tmp_path):
    (tmp_path / "sibling.py").write_text(IMPORTS)
    (tmp_path / "train.py").write_text(
        """
import multiprocessing, sys
import sibling

def child():
    print(sibling.Pipeline.__module__, flush=True)

if __name__ == "__main__":
    process = multiprocessing.get_context("spawn").Process(target=child)
    process.start()
    process.join()
    print(sys.argv[1:])
    sys.exit(7)
"""
    )
    result = python("-m", "stoker.as_dali", tmp_path / "train.py", "--epochs", "2")
    assert (result.returncode, result.stdout) == (7, "stoker.pipeline\n['--epochs', '2']\n")
