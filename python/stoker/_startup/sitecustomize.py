"""Carries the alias into the processes that a script run by `python -m stoker.as_dali` starts."""

import importlib
import importlib.machinery
import importlib.util
import os
import sys

importlib.import_module("_stoker_alias").install()

# This file hides any other sitecustomize, which must still run.
_here = os.path.dirname(os.path.abspath(__file__))
_elsewhere = [entry for entry in sys.path if os.path.abspath(entry) != _here]
_hidden = importlib.machinery.PathFinder.find_spec("sitecustomize", _elsewhere)
if _hidden and _hidden.loader:
    _hidden.loader.exec_module(importlib.util.module_from_spec(_hidden))
