"""Finds a function's source, and compiles its rewritten form with the same globals and closure."""

import ast
import copy
import functools
import inspect
import linecache
import sysconfig
import types
from typing import Any, Callable, Optional, TypeVar

from . import rewriting, scopes, tracing

Function = TypeVar("Function")

_LIBRARIES = ("stoker", "numpy", "scipy", "torch", "torchvision", "tensorflow", "jax", "pandas")
_STANDARD_LIBRARY = sysconfig.get_paths()["stdlib"]
_RESUMABLE = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR


def do_not_convert(func: Optional[Function] = None) -> Any:
    """Keeps a function, and all that it calls, as it is in a pipeline with conditionals."""
    if func is None:
        return do_not_convert
    func._stoker_keeps = True  # type: ignore[attr-defined]
    return func


@functools.lru_cache(maxsize=8)
def _parse(source: str) -> ast.AST:
    return ast.parse(source)


def _is_source_of(node: Any, code: types.CodeType) -> bool:
    if not isinstance(node, (ast.FunctionDef, ast.Lambda)):
        return False
    first_line = min(part.lineno for part in [node, *getattr(node, "decorator_list", [])])
    return (getattr(node, "name", "<lambda>"), first_line) == (code.co_name, code.co_firstlineno)


def _inner_code(code: types.CodeType) -> types.CodeType:
    return [constant for constant in code.co_consts if isinstance(constant, types.CodeType)][-1]


@functools.lru_cache(maxsize=1024)
def _rewritten(code: types.CodeType, source: str) -> Optional[types.CodeType]:
    try:
        tree = _parse(source)
    except SyntaxError:
        return None
    found = [node for node in ast.walk(tree) if _is_source_of(node, code)]
    if len(found) != 1:
        return None
    # Private names are mangled by the innermost class around the function; "_" mangles none.
    classes = [n for n in ast.walk(tree) if isinstance(n, ast.ClassDef) and found[0] in ast.walk(n)]
    owner = classes[-1].name if classes else "_"
    function: Any = copy.deepcopy(found[0])
    function.decorator_list = []
    rewriting.rewrite(function)

    free = [*code.co_freevars, rewriting.TRACING, rewriting.CALLEE]
    binding = "pass" if owner in free else f"global {owner}"
    module: Any = ast.parse(f"def outer({', '.join(free)}):\n {binding}\n class {owner}: pass")
    is_lambda = isinstance(function, ast.Lambda)
    module.body[0].body[1].body = [
        ast.copy_location(ast.Expr(function), function) if is_lambda else function
    ]
    compiled = compile(module, code.co_filename, "exec", dont_inherit=True)
    return _inner_code(_inner_code(_inner_code(compiled)))


def _cell(value: Any) -> Any:
    return (lambda: value).__closure__[0]  # type: ignore[index]


def _is_users_own(function: types.FunctionType) -> bool:
    path = function.__code__.co_filename
    return not (
        getattr(function, "_stoker_keeps", False)
        or function.__code__.co_flags & _RESUMABLE
        or rewriting.TRACING in function.__code__.co_freevars
        or function.__globals__.get("__name__", "").split(".")[0] in _LIBRARIES
        or (path.startswith(_STANDARD_LIBRARY) and "-packages" not in path)
    )


def _converted(function: types.FunctionType) -> Any:
    old = function.__code__
    code = _rewritten(old, "".join(linecache.getlines(old.co_filename, function.__globals__)))
    cells = dict(zip(old.co_freevars, function.__closure__ or ()))
    cells.update({rewriting.TRACING: _cell(tracing), rewriting.CALLEE: _cell(callee)})
    if not code or not cells.keys() >= set(code.co_freevars):
        return function
    closure = tuple(cells[name] for name in code.co_freevars)
    made = types.FunctionType(
        code, function.__globals__, function.__name__, function.__defaults__, closure
    )
    made.__kwdefaults__ = function.__kwdefaults__
    return made


def callee(target: Any) -> Any:
    """What to call in place of `target`: the same, but able to decide on DataNodes."""
    if isinstance(target, types.FunctionType):
        return _converted(target) if _is_users_own(target) else target
    if isinstance(target, types.MethodType):
        return types.MethodType(callee(target.__func__), target.__self__)
    if isinstance(target, functools.partial):
        return functools.partial(callee(target.func), *target.args, **target.keywords)
    call = inspect.getattr_static(type(target), "__call__", None)
    if isinstance(call, types.FunctionType) and not hasattr(type(target), "_stoker_keeps"):
        return types.MethodType(callee(call), target)
    return target


def with_conditionals(define: Callable[..., Any]) -> Callable[..., Any]:
    """An exception within a branch must not leave it open."""
    return lambda *args, **kwargs: scopes.within((), lambda: callee(define)(*args, **kwargs))
