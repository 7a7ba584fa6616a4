"""How Triton passes a call's arguments as the parameters of its PTX."""

import struct
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from .errors import Error

# In the order in which Triton's metadata numbers them.
MAP_TYPES = "u8 u16 u32 s32 u64 s64 f16 f32 f32-ftz f64 bf16 tf32 tf32-ftz u4-align8 u4-align16 u6-align16".split()  # noqa: SIM905
SWIZZLES = ["none", "32B", "64B", "128B"]
FLOAT_FORMATS = {"fp16": "<e", "fp32": "<f", "f32": "<f", "fp64": "<d"}


@dataclass(frozen=True)
class Scalar:
    size: int
    bits: int


@dataclass(frozen=True)
class Pointer:
    name: str
    tensor: Any


@dataclass(frozen=True)
class TensorMap:
    base: Pointer
    attributes: dict[str, str]  # of a launch file's tensor-map


Parameter = Scalar | Pointer | TensorMap


def integer(size: int, value: int) -> Scalar:
    return Scalar(size, int(value) % 256**size)


def scalar(name: str, kind: str, value: Any) -> Scalar:
    if kind == "bf16":
        return Scalar(2, scalar(name, "fp32", value).bits >> 16)
    if kind in FLOAT_FORMATS:
        try:
            packed = struct.pack(FLOAT_FORMATS[kind], value)
        except OverflowError:
            packed = struct.pack(FLOAT_FORMATS[kind], value * float("inf"))
        return Scalar(len(packed), int.from_bytes(packed, "little"))
    if kind[0] in "iu" and kind[1:].isdigit():
        return integer(max(int(kind[1:]) // 8, 1), value)
    raise Error(f"cannot record the argument {name}, which has the type {kind}")


def innermost_first(numbers: Iterable[int]) -> str:
    return ",".join(str(number) for number in reversed(list(numbers)))


def descriptor_parameters(name: str, descriptor: Any, layout: Mapping[str, Any] | None) -> list[Parameter]:
    """`layout` is what the compiler chose for the tensor map, or None on a device without TMA."""
    base, shape, strides = Pointer(name, descriptor.base), list(descriptor.shape), list(descriptor.strides)
    fills_nan = descriptor.padding == "nan"
    head: list[Parameter]
    if layout is None:
        head = [base, *(integer(8, number) for number in shape + strides), integer(1, fills_nan)]
    else:
        if layout["fp4_padded"]:
            shape[-1] *= 2
        attributes = {
            "type": MAP_TYPES[layout["elem_type"]],
            "sizes": innermost_first(shape),
            "strides": innermost_first(stride * layout["elem_size"] for stride in strides[:-1]),
            "box": innermost_first(layout["block_size"]),
            "swizzle": SWIZZLES[layout["swizzle"]],
            "fill": "nan" if fills_nan else "zero",
        }
        head = [TensorMap(base, {key: value for key, value in attributes.items() if value})]
    return [*head, *(integer(4, size) for size in shape), *(integer(8, stride) for stride in strides)]


def flatten(
    signature: Iterable[tuple[str, Any]], values: Iterable[Any], layouts: Iterator[Mapping[str, Any]]
) -> Iterator[Parameter]:
    """`signature` has each argument's name and Triton's name for its type. Constants are not passed."""
    for (name, kind), value in zip(signature, values, strict=True):
        if isinstance(kind, tuple):
            yield from flatten(((f"{name}.{index}", part) for index, part in enumerate(kind)), value, layouts)
        elif kind.startswith("tensordesc"):
            yield from descriptor_parameters(name, value, next(layouts, None))
        elif kind.startswith("*"):
            yield integer(8, value or 0) if value is None or isinstance(value, int) else Pointer(name, value)
        elif kind != "constexpr":
            yield scalar(name, kind, value)
