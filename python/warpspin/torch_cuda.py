"""Makes torch answer as it would with the pretended device."""

import contextlib
from collections.abc import Callable, Iterator
from types import SimpleNamespace
from typing import Any
from unittest import mock

import torch
import torch.utils._device

from . import recording, torch_streams
from .torch_tensors import Devices, Operations, means_cuda

MEMORY_BYTES = 80 << 30
STREAM_NAMES = ["Event", "Stream", "current_stream", "default_stream", "set_stream", "stream", "synchronize"]
WITHOUT_EFFECT = ["init", "set_device", "empty_cache", "manual_seed", "manual_seed_all", "reset_peak_memory_stats"]
UNUSED_MEMORY = ["memory_allocated", "max_memory_allocated", "memory_reserved", "max_memory_reserved"]


def get_device_properties(device: object = None) -> Any:
    pretended = recording.current()
    return SimpleNamespace(
        name=f"warpspin sm_{pretended.arch}",
        major=pretended.arch // 10,
        minor=pretended.arch % 10,
        multi_processor_count=pretended.sms,
        total_memory=MEMORY_BYTES,
        warp_size=32,
        regs_per_multiprocessor=1 << 16,
        max_threads_per_multi_processor=pretended.sm_threads,
        shared_memory_per_block=48 << 10,
        shared_memory_per_block_optin=pretended.cta_shared,
        shared_memory_per_multiprocessor=pretended.cta_shared + (1 << 10),
        L2_cache_size=50 << 20,
    )


class DeviceGuard(contextlib.nullcontext[None]):
    """torch.cuda.device: there is only one."""

    def __init__(self, _device: object) -> None:
        super().__init__()


class Graph:
    def __init__(self, *_: object, **_options: object) -> None:
        torch_streams.workload().gap("missing-call", "torch.cuda.CUDAGraph")
        raise recording.current().refuse("the program called torch.cuda.CUDAGraph, which capture cannot follow")


def always(answer: object) -> Callable[..., object]:
    return lambda *_, **_options: answer


def replacements() -> dict[str, Any]:
    return {
        **{name: getattr(torch_streams, name) for name in STREAM_NAMES},
        **{name: always(None) for name in WITHOUT_EFFECT},
        **{name: always(0) for name in UNUSED_MEMORY},
        "is_available": always(True),
        "is_current_stream_capturing": always(False),
        "device_count": always(1),
        "current_device": always(0),
        "mem_get_info": always((MEMORY_BYTES, MEMORY_BYTES)),
        "is_bf16_supported": lambda *_, **_options: recording.current().arch >= 80,
        "get_device_capability": lambda device=None: divmod(recording.current().arch, 10),
        "get_device_name": lambda device=None: get_device_properties().name,
        "get_device_properties": get_device_properties,
        "get_rng_state": lambda device=None: torch.get_rng_state(),
        "set_rng_state": lambda new_state, device=None: torch.set_rng_state(new_state),
        "device": DeviceGuard,
        "device_of": DeviceGuard,
        "CUDAGraph": Graph,
    }


def with_devices(function: Callable[..., Any]) -> Callable[..., Any]:
    """Torch switches a mode off for all of a call that it handles, and so for the program's own backward functions."""

    def call(*args: Any, **kwargs: Any) -> Any:
        with Devices():
            return function(*args, **kwargs)

    return call


def default_device_call(context: Any, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
    """DeviceContext.__torch_function__ comes after every other mode, so the "cuda" that it adds needs ours again."""
    kwargs = kwargs or {}
    if function not in torch.utils._device._device_constructors() or kwargs.get("device") is not None:
        return function(*args, **kwargs)
    return Devices().__torch_function__(function, types, args, kwargs | {"device": context.device})


class GeneratorType(type):
    def __instancecheck__(cls, thing: object) -> bool:
        return isinstance(thing, torch._C.Generator)


class Generator(metaclass=GeneratorType):
    def __new__(cls, device: Any = "cpu") -> Any:
        return torch._C.Generator("cpu" if means_cuda(device) else device)


def is_pretended() -> bool:
    return torch.cuda.Stream is torch_streams.Stream


@contextlib.contextmanager
def pretended_cuda() -> Iterator[None]:
    backward = torch.autograd.function.BackwardCFunction
    with (
        mock.patch.multiple(torch.cuda, **replacements()),
        mock.patch.object(torch, "Generator", Generator),
        mock.patch.object(backward, "apply", with_devices(backward.apply)),
        mock.patch.object(torch.utils._device.DeviceContext, "__torch_function__", default_device_call),
        Devices(),
        Operations(),
    ):
        yield
