"""Has the TFRecord reader take a dict of features, and give a dict of outputs."""

import functools
from typing import Any, Dict, Mapping

from . import fn, ops
from .tfrecord import Feature


def _spell_out(features: Any) -> Dict[str, Any]:
    if not isinstance(features, Mapping) or not features:
        raise TypeError("readers.tfrecord: argument 'features' must be a dict of some features")
    for name, feature in features.items():
        if not isinstance(name, str) or not isinstance(feature, Feature):
            raise TypeError(
                "readers.tfrecord: argument 'features' must map names to tfrecord.FixedLenFeature "
                f"or VarLenFeature, but maps {name!r} to {feature!r}"
            )
    return {
        "features": [f"{name}:{feature._form}" for name, feature in features.items()],
        "feature_defaults": [feature._default for feature in features.values()],
    }


def _by_name(names: Any, outputs: Any) -> Dict[str, Any]:
    return dict(zip(names, outputs if isinstance(outputs, list) else [outputs]))


def _adapt_function(plain: Any) -> Any:
    @functools.wraps(plain)
    def function(*inputs: Any, features: Any = None, **arguments: Any) -> Dict[str, Any]:
        return _by_name(features, plain(*inputs, **_spell_out(features), **arguments))

    return function


def _adapt_class(plain: Any) -> None:
    initialize, call = plain.__init__, plain.__call__

    def __init__(
        self: Any, path: Any = None, index_path: Any = None, features: Any = None, **arguments: Any
    ) -> None:
        initialize(self, path=path, index_path=index_path, **_spell_out(features), **arguments)
        self._feature_names = list(features)

    def __call__(self: Any, *inputs: Any, **arguments: Any) -> Dict[str, Any]:
        return _by_name(self._feature_names, call(self, *inputs, **arguments))

    plain.__init__, plain.__call__ = __init__, __call__


for _module, _name in ((fn.readers, "tfrecord"), (fn, "tfrecord_reader")):
    setattr(_module, _name, _adapt_function(getattr(_module, _name)))
_adapt_class(ops.readers.TFRecord)
_adapt_class(ops.TFRecordReader)
