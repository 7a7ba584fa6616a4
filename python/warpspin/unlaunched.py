"""Finds the kernels that some code could have launched, had it not failed first.

A Python kernel is compiled at its first launch, so capture never sees the others. They are found by following the
names that functions use. Nothing here imports a library: kernels are told by the names of their classes.
"""

import gc
import sys
from collections.abc import Iterable, Iterator
from types import CodeType, FunctionType, TracebackType
from typing import Any

# Their own kernels are not the program's.
LIBRARIES = {"torch", "triton", "cupy", "numba", "numba_cuda", "numpy", "pytest", "_pytest", "pluggy", "warpspin"}


def is_a(thing: object, class_name: str) -> bool:
    return any(each.__name__ == class_name for each in type(thing).__mro__)


def exists(triton_kernel: str) -> bool:
    return any(is_a(thing, "JITFunction") and thing.fn.__name__ == triton_kernel for thing in gc.get_objects())


def is_of_program(module_name: object) -> bool:
    package = str(module_name).partition(".")[0]
    return package not in LIBRARIES and package not in sys.stdlib_module_names


def names_in(code: CodeType) -> set[str]:
    inner = (names_in(constant) for constant in code.co_consts if isinstance(constant, CodeType))
    return set(code.co_names).union(*inner)


def used_by(code: CodeType, variables: dict[str, Any]) -> Iterator[Any]:
    """What the code's names stand for, also as attributes of the modules that it names."""
    names = names_in(code)
    scopes = [variables]
    for scope in scopes:
        for thing in (scope[name] for name in names if name in scope):
            if not is_a(thing, "module"):
                yield thing
            elif is_of_program(thing.__name__) and not any(vars(thing) is each for each in scopes):
                scopes.append(vars(thing))


def parts_of(thing: Any) -> Iterable[Any]:
    kind = type(thing)
    if kind is FunctionType:
        captured = (held for cell in thing.__closure__ or () for held in gc.get_referents(cell))
        named = used_by(thing.__code__, thing.__globals__) if is_of_program(thing.__globals__.get("__name__")) else ()
        return [*captured, *named]
    if issubclass(kind, type):
        return [part for each in thing.__mro__ if is_of_program(each.__module__) for part in vars(each).values()]
    if is_a(thing, "KernelInterface"):  # Triton's autotuner or heuristics
        return [thing.fn]
    if kind.__name__ in {"method", "staticmethod", "classmethod", "partial", "_lru_cache_wrapper", "list", "tuple"}:
        return gc.get_referents(thing)
    if kind is dict:
        return list(thing.values()) if "__builtins__" not in thing else []
    return [kind] if is_of_program(kind.__module__) else []


def source_of(thing: Any) -> Any:
    """The Python function of a kernel of Triton or Numba, or None."""
    if is_a(thing, "JITFunction"):
        return thing.fn
    return thing.py_func if is_a(thing, "CUDADispatcher") else None


def named_by(roots: Iterable[Any]) -> list[str]:
    """The kernels within reach of the roots. Those of Numba are left out if they have been compiled."""
    reached = {id(root): root for root in roots}
    pending = list(reached.values())
    kernels, raw_kernels = [], []
    while pending:
        thing = pending.pop()
        if source_of(thing):
            kernels.append(thing)
        elif is_a(thing, "RawKernel"):
            raw_kernels.append(thing.name)
        else:
            fresh = {id(part): part for part in parts_of(thing) if id(part) not in reached}
            reached |= fresh
            pending += fresh.values()
    called = {id(part) for kernel in kernels for part in parts_of(source_of(kernel))}
    entries = [
        source_of(kernel)
        for kernel in kernels
        if id(kernel) not in called
        and not getattr(kernel, "overloads", None)
        and not getattr(kernel, "targetoptions", {}).get("device")
    ]
    return sorted({*raw_kernels, *(entry.__name__ for entry in entries if is_of_program(entry.__module__))})


def named_in(traceback: TracebackType | None) -> list[str]:
    """The same, for the program's functions that an exception left."""
    roots: list[Any] = []
    while traceback:
        frame, traceback = traceback.tb_frame, traceback.tb_next
        if is_of_program(frame.f_globals.get("__name__")):
            roots += [*used_by(frame.f_code, frame.f_globals), *frame.f_locals.values()]
    return named_by(roots)
