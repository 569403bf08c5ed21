"""A digest of a Python model that survives comments, layout, restarts and Python upgrades.

It covers the syntax of the user's own functions and classes, as far as the model reaches them, and
the data they refer to. Libraries count by name only. What it cannot see, such as a file read during
a replication, is left to `sampling.recheck`.
"""

import ast
import dataclasses
import datetime
import dis
import hashlib
import importlib.util
import inspect
import linecache
import sys
from argparse import Namespace
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from enum import Enum
from functools import lru_cache
from numbers import Number
from pathlib import PurePath
from types import CodeType, FunctionType, MappingProxyType, ModuleType, SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd

from rsfeas.models.user_code import is_own

_ATOMS = (str, bytes, Number, range, datetime.date, datetime.time, datetime.timedelta, type(None))
# Where methods, partials, properties and decorators keep their parts, and SciPy's distributions.
_PARTS = ("__func__", "__self__", "__wrapped__", "func", "fget", "args", "keywords")
_FROZEN = ("dist", "kwds")


def fingerprint(*roots: Any) -> str:
    digest = hashlib.blake2b(digest_size=16)
    # Holding each object keeps its id from being reused.
    seen: dict[int, tuple[int, Any]] = {}
    waiting = list(roots)
    while waiting:
        item = waiting.pop()
        if isinstance(item, np.generic):
            item = item.item()
        if isinstance(item, _ATOMS) and not isinstance(item, Enum):
            text = repr(item)
        elif id(item) in seen:
            text = f"@{seen[id(item)][0]}"
        else:
            # Whether equal tuples are one object is up to the compiler.
            if not isinstance(item, tuple | frozenset):
                seen[id(item)] = len(seen), item
            parts = _parts(item)
            waiting += parts
            text = f"[{len(parts)}"
        digest.update(text.encode() + b"\n")
    return digest.hexdigest()


def _parts(item: Any) -> list[Any]:
    if isinstance(item, FunctionType) and _owns(item):
        return _function_parts(item)
    if isinstance(item, type):
        return _class_parts(item) if _owns(item) else [item.__name__]
    if isinstance(item, Enum):
        return [item.name, item.value]
    if isinstance(item, CodeType):
        return [item.co_code, item.co_consts, item.co_names]
    if isinstance(item, ModuleType | PurePath):
        return [item.__name__ if isinstance(item, ModuleType) else item.name]
    if isinstance(item, pd.DataFrame):
        return [item.index, *item.items()]
    if isinstance(item, pd.Series):
        return [item.index, item.to_numpy()]
    if isinstance(item, np.ndarray | pd.Index):
        array = np.asarray(item)
        if array.dtype.kind not in "biuf":
            return [array.tolist()]
        return [array.shape, hashlib.blake2b(array.astype("<f8").tobytes()).digest()]
    own = _owns(type(item))
    parts: list[Any] = [type(item)] if own else []
    if isinstance(item, dict | MappingProxyType):
        return [*parts, *item.items()]
    if isinstance(item, list | tuple | deque):
        return [*parts, *item]
    if isinstance(item, set | frozenset):
        return sorted(repr(one) if isinstance(one, _ATOMS) else fingerprint(one) for one in item)
    if own or isinstance(item, SimpleNamespace | Namespace):
        return [*parts, object.__getstate__(item)]
    names = [
        name
        for name in ("__name__",) * callable(item) + _PARTS + _FROZEN
        if inspect.getattr_static(item, name, None) is not None
    ]
    return [type(item).__name__, *(getattr(item, name, None) for name in names)]


def _owns(item: Any) -> bool:
    if isinstance(item, FunctionType):
        filename = item.__code__.co_filename
        # A model file is the user's wherever it is kept, and is not among the imported modules.
        unlisted = str(item.__globals__.get("__name__")) not in sys.modules
        return unlisted or is_own(item.__globals__.get("__file__") or filename)
    module = item if isinstance(item, ModuleType) else sys.modules.get(item.__module__)
    if module is None or module.__name__ == "__main__":
        return True
    filename = vars(module).get("__file__") or next(iter(vars(module).get("__path__", ())), "")
    return bool(filename) and is_own(filename)


def _class_parts(kind: type) -> list[Any]:
    parts: list[Any] = [kind.__name__, [base for base in kind.__bases__ if _owns(base)]]
    for name, member in sorted(vars(kind).items()):
        # What dataclasses, enums and Python itself add to a class varies between versions.
        added = name.startswith(("_abc_", "__")) or (name[0] == name[-1] == "_")
        if not added or (isinstance(member, FunctionType) and _owns(member) and _source(member)):
            parts += [name, member]
    if dataclasses.is_dataclass(kind):
        parts += [(one.name, one.default, one.default_factory) for one in dataclasses.fields(kind)]
    return parts


def _function_parts(function: FunctionType) -> list[Any]:
    code, scope = function.__code__, function.__globals__
    steps = list(_instructions(code))
    read = {step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")}
    reached = {name: scope[name] for name in read & scope.keys() if not name.startswith("__")}
    for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # the cell is still empty
            reached[name] = cell.cell_contents
    # Of the user's own modules, only the attributes that this function names count.
    named = {step.argval for step in steps if step.opname in ("LOAD_ATTR", "LOAD_METHOD")}
    modules = [item for item in reached.values() if isinstance(item, ModuleType)]
    for module in filter(_owns, modules):
        for name in named & vars(module).keys():
            member = reached[f"{module.__name__}.{name}"] = vars(module)[name]
            if isinstance(member, ModuleType) and member not in modules:
                modules.append(member)
    imported = sorted({step.argval for step in steps if step.opname == "IMPORT_NAME"})
    return [
        _source(function) or code,
        function.__defaults__,
        function.__kwdefaults__,
        sorted(reached.items()),
        [_module_source(name.partition(".")[0]) for name in imported],
    ]


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)


def _source(function: FunctionType) -> list[str]:
    """The syntax of the definitions that start on the function's first line."""
    code = function.__code__
    linecache.checkcache(code.co_filename)
    nodes = _definitions("".join(linecache.getlines(code.co_filename)))
    found = nodes.get((code.co_name, code.co_firstlineno), [])
    # Lambdas that share a line are told apart by where their bodies lie.
    spots = [(line, column) for line, _, column, end in code.co_positions() if column and end]
    if len(found) > 1 and spots:
        last = max(spots)
        found = [
            node
            for node in found
            if (node.lineno, node.col_offset) <= last <= (node.end_lineno, node.end_col_offset)
        ]
    return [_syntax(node) for node in found]


def _module_source(name: str) -> str:
    """The syntax of the user's module that a function imports as it runs."""
    with suppress(ImportError, ValueError, SyntaxError):
        spec = importlib.util.find_spec(name)
        if spec and spec.has_location and spec.origin and is_own(spec.origin):
            linecache.checkcache(spec.origin)
            return _syntax(ast.parse("".join(linecache.getlines(spec.origin))))
    return ""


@lru_cache(maxsize=16)
def _definitions(source: str) -> dict[tuple[str, int], list[Any]]:
    found: dict[tuple[str, int], list[Any]] = {}
    with suppress(SyntaxError):
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.FunctionDef | ast.Lambda):
                line = min(part.lineno for part in [node, *getattr(node, "decorator_list", [])])
                found.setdefault((getattr(node, "name", "<lambda>"), line), []).append(node)
    return found


def _syntax(node: Any) -> str:
    """Like ast.dump, without docstrings or the empty fields that new Python versions add."""
    if isinstance(node, list):
        return ",".join(filter(None, map(_syntax, node)))
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
        return ""
    if isinstance(node, ast.JoinedStr):
        # Some versions pad format specifications with empty strings.
        return "+".join(text for text in map(_syntax, node.values) if text != "''")
    if isinstance(node, ast.Constant) or not isinstance(node, ast.AST):
        return repr(getattr(node, "value", node))
    fields = [(name, value) for name, value in ast.iter_fields(node) if value not in (None, [])]
    inside = ";".join(f"{name}={_syntax(value)}" for name, value in fields)
    return f"{type(node).__name__}({inside})"
