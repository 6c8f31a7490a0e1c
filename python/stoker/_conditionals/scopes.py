"""The branch that is being defined, and bringing values from outside into it."""

import threading
from typing import Any, Callable, Dict, Tuple, TypeVar

from .._declarations import DECLARATIONS

Result = TypeVar("Result")

_SPLIT, _MERGE = DECLARATIONS["_conditional.split"], DECLARATIONS["_conditional.merge"]


class Condition:
    def __init__(self, predicate: Any) -> None:
        self.outer: Scope = current()
        self.predicate = narrowed(predicate)
        self._splits: Dict[Tuple[Any, int], Any] = {}

    def scope(self, side: bool) -> "Scope":
        return (*self.outer, (self, side))

    def part(self, value: Any, side: bool) -> Any:
        """The samples of a value from the outer scope that go to one side."""
        from .._graph import Node

        key = (value._source, value._output)
        if key not in self._splits:
            # Where it was made, so that only one side's samples cross to another device.
            made = value.cpu() if value._source.device == "cpu" else value.gpu()
            parts = within(
                self.outer, lambda: Node(_SPLIT, [made], {"predicate": self.predicate}).outputs()
            )
            parts[0]._source.scopes = {0: self.scope(True), 1: self.scope(False)}
            self._splits[key] = parts
        part = self._splits[key][not side]
        return part.gpu() if value.device == "gpu" else part.cpu()

    def merge(self, if_true: Any, if_false: Any) -> Any:
        from .._graph import Node

        parts = [
            within(self.scope(True), lambda: narrowed(if_true)),
            within(self.scope(False), lambda: narrowed(if_false)),
        ]
        _state.merging = True
        try:
            return within(
                self.outer, lambda: Node(_MERGE, parts, {"predicate": self.predicate}).outputs()
            )
        finally:
            _state.merging = False


Scope = Tuple[Tuple[Condition, bool], ...]


class _State(threading.local):
    scope: Scope = ()
    merging = False


_state = _State()


def current() -> Scope:
    return _state.scope


def enter(scope: Scope) -> None:
    _state.scope = scope


def within(scope: Scope, action: Callable[[], Result]) -> Result:
    previous, _state.scope = _state.scope, scope
    try:
        return action()
    finally:
        _state.scope = previous


def narrowed(value: Any) -> Any:
    """A DataNode with only the samples of the present branch."""
    if _state.merging:
        return value
    scopes = value._source.scopes
    own, wanted = scopes.get(value._output, scopes.get(0, ())), current()
    if own != wanted[: len(own)]:
        raise RuntimeError(
            f"{value!r} was made in a branch of a condition, and is used outside of it; to take it "
            "out, assign it to a variable in both branches"
        )
    for condition, side in wanted[len(own) :]:
        value = condition.part(value, side)
    return value
