"""Tensors for "cuda" that live on the CPU, and torch's operations on them as work of the device."""

import inspect
from collections.abc import Iterator
from typing import Any

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode

from . import recording
from .memory import Block, bytes_of
from .storage import place_of
from .torch_streams import current_stream, workload
from .workload import Bytes

CUDA = torch.device("cuda", 0)
# What a program is told of a tensor on the device.
ANSWERS = {"device": CUDA, "is_cuda": True, "is_cpu": False, "get_device": 0}
# The host waits for these, as it does for any operation that returns a number.
SHOWING = {"tolist", "numpy", "__array__", "__repr__", "__format__"}
SIZED_BY_DATA = {"nonzero", "masked_select", "_unique2", "unique_dim", "unique_consecutive", "bincount"}
# These start no kernel.
IDLE = {"empty_like", "new_empty", "new_empty_strided", "empty", "empty_strided", "_unsafe_view", "resize_", "set_"}
# These take only the shape of their argument.
OF_SHAPE = {"zeros_like", "ones_like", "full_like", "rand_like", "randn_like", "randint_like", "new_zeros", "new_full"}
OVERWRITING = {"zero_", "fill_", "copy_"}


def tensors_in(thing: Any) -> Iterator[Any]:
    if isinstance(thing, torch.Tensor):
        if thing.layout == torch.strided and torch._C._has_storage(thing):
            yield thing
    elif isinstance(thing, list | tuple):
        for part in thing:
            yield from tensors_in(part)


def is_on_device(thing: Any) -> bool:
    return any(getattr(each.untyped_storage(), "is_pretended_cuda", False) for each in tensors_in(thing))


def put_on_device(thing: Any, on_device: bool = True) -> Any:
    for tensor in tensors_in(thing):
        tensor.untyped_storage().is_pretended_cuda = on_device and not tensor.is_meta
    return thing


def means_cuda(device: Any) -> bool:
    if isinstance(device, torch.Tensor):
        return is_on_device(device)
    return type(device) is int or (isinstance(device, str | torch.device) and str(device).startswith("cuda"))


def block_of(tensor: Any) -> Block:
    return recording.current().memory.block_of(place_of(tensor), current_stream().cuda_stream)


def ranges_of(tensors: list[Any]) -> list[Bytes]:
    return [each for tensor in tensors for each in bytes_of(tensor, block_of(tensor).address + place_of(tensor).offset)]


def matters(tensor: Any) -> bool:
    """A kernel may be given a CPU tensor too."""
    return tensor.numel() and (is_on_device(tensor) or place_of(tensor).key in recording.current().memory.blocks)


def record_operation(name: str, reads: list[Any], writes: list[Any]) -> None:
    reads, writes = list(filter(matters, reads)), list(filter(matters, writes))
    if not reads and not writes:
        return
    workload().compute(current_stream().cuda_stream, f"torch.{name}", ranges_of(reads), ranges_of(writes))
    if any(block_of(tensor).writer for tensor in reads):
        recording.current().note_results_read(f"torch.{name}")
    elif name in OVERWRITING:
        for tensor in writes:
            if ranges_of([tensor]) == [Bytes(block_of(tensor).address, place_of(tensor).size or 0)]:
                block_of(tensor).writer = None


def makes_host_wait(name: str, arguments: dict[str, Any], result: Any) -> bool:
    if name == "copy_":
        return is_on_device(arguments["self"]) != is_on_device(arguments["src"]) and not arguments.get("non_blocking")
    if name in {"index", "index_put_"}:
        return any(index.dtype == torch.bool for index in tensors_in(arguments["indices"]))
    return name in SIZED_BY_DATA or isinstance(result, int | float | complex)


class Operations(TorchDispatchMode):
    """Sees each operation as torch carries it out, also in a backward pass."""

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        """To skip it, torch would import it, which takes seconds."""
        return False

    def __torch_dispatch__(self, operation: Any, _types: Any, args: Any = (), kwargs: Any = None) -> Any:
        with torch._C.DisableTorchFunction():
            result = operation(*args, **(kwargs or {}))
            if not operation.is_view:
                names = (argument.name for argument in operation._schema.arguments)
                self.record(operation, dict(zip(names, args, strict=False)) | (kwargs or {}), result)
        return result

    def record(self, operation: Any, arguments: dict[str, Any], result: Any) -> None:
        name = operation.overloadpacket.__name__
        changed = [each.name for each in operation._schema.arguments if each.alias_info and each.alias_info.is_write]
        on_device = is_on_device(list(arguments.values()))
        if on_device and not changed:
            put_on_device(result)
        if name in IDLE or (operation.namespace == "aten" and torch.Tag.inplace_view in operation.tags):
            return
        writes = list(tensors_in([arguments.get(each) for each in changed] if changed else result))
        reads = list(tensors_in([value for each, value in arguments.items() if each not in changed]))
        record_operation(name, [] if name in OF_SHAPE else reads, writes)
        if on_device and makes_host_wait(name, arguments, result):
            current_stream().synchronize(f"torch.{name}")


def moved(tensor: Any, to_device: bool, converted: Any, non_blocking: bool) -> Any:
    """`converted` has its new type, if it gets one. It must not share its storage across the bus."""
    if to_device == is_on_device(tensor):
        return converted
    copy = put_on_device(converted.clone(), to_device)
    if to_device:
        record_operation("to", [], [copy])
    if not non_blocking:
        current_stream().synchronize("torch.Tensor.to")
    return copy


def move(tensor: Any, *args: Any, **kwargs: Any) -> Any:
    """Tensor.to"""
    if "device" in kwargs:
        args = (kwargs.pop("device"), *args)
    target = args[0] if args else None
    if target is None or isinstance(target, torch.dtype) or (isinstance(target, str) and target == "meta"):
        return tensor.to(*args, **kwargs)
    on_cpu = "cpu" if means_cuda(target) and not isinstance(target, torch.Tensor) else target
    non_blocking = kwargs.get("non_blocking") or any(each is True for each in args[1:3])
    return moved(tensor, means_cuda(target), tensor.to(on_cpu, *args[1:], **kwargs), non_blocking)


def is_asked_by_torch() -> bool:
    """Torch's own Python must know where a tensor really is."""
    frame = inspect.currentframe()
    while frame and frame.f_globals.get("__name__") in {__name__, "torch.utils._device"}:
        frame = frame.f_back
    return bool(frame and frame.f_globals.get("__name__", "").partition(".")[0] == "torch")


class Devices(TorchFunctionMode):
    """Sees each call as the program makes it, and turns "cuda" into the CPU."""

    def __torch_function__(self, function: Any, _types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = dict(kwargs or {})
        name = getattr(function, "__name__", "")
        if name == "__get__":
            name = getattr(function.__self__, "__name__", "")
        if name in ANSWERS and args and is_on_device(args[0]) and not is_asked_by_torch():
            return ANSWERS[name]
        if function is torch.Tensor.to:
            return move(*args, **kwargs)
        if function in (torch.Tensor.cuda, torch.Tensor.cpu):
            return moved(args[0], name == "cuda", args[0], kwargs.get("non_blocking", False))
        if function is torch.Tensor.pin_memory:
            return args[0].clone()
        if function is torch.Tensor.record_stream:
            block_of(args[0]).stream = None
            return None
        if name in SHOWING and any(map(matters, tensors_in(args[:1]))):
            record_operation(name.strip("_"), [args[0]], [])
            current_stream().synchronize(f"torch.Tensor.{name}")
        if "pin_memory" in kwargs:
            kwargs["pin_memory"] = False
        if kwargs.get("device") is None or function is torch.device:
            return function(*args, **kwargs)
        return self.create(name, function, args, kwargs)

    def create(self, name: str, function: Any, args: Any, kwargs: dict[str, Any]) -> Any:
        """For a function that is told on which device to make its result."""
        on_device = means_cuda(kwargs["device"])
        result = function(*args, **(kwargs | {"device": "cpu"} if on_device else kwargs))
        if any(result is each for each in args) or name in {"as_tensor", "asarray", "tensor"}:
            return moved(result, on_device, result, non_blocking=False)
        put_on_device(result, on_device)
        if on_device and name not in IDLE:
            record_operation(name, [], list(tensors_in(result)))
        return result
