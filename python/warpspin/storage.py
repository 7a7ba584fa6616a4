"""The memory behind tensors. Nothing here imports torch: a tensor is whatever has its methods."""

import bisect
import ctypes
import gc
from dataclasses import dataclass
from typing import Any

# Below this an integer is too likely to fall inside some tensor by chance, so it must be a tensor's very address.
LEAST_INNER_POINTER = 1 << 32


@dataclass(frozen=True)
class Place:
    """Where a tensor starts. Views of one storage have the same key."""

    key: int
    offset: int = 0
    size: int | None = None  # of the whole storage
    storage: Any = None  # the key is its own while it lives
    integer_bytes: int = 0  # of an element, if these are integers that can be read

    def contents(self) -> bytes:
        on_host = self.storage.cpu()
        return ctypes.string_at(on_host.data_ptr(), self.size or 0)


def place_of(tensor: Any) -> Place:
    if not hasattr(tensor, "untyped_storage"):
        # triton.reinterpret wraps a tensor; any other stand-in is a buffer of its own, with no bounds.
        base = getattr(tensor, "base", None)
        return Place(id(tensor), storage=tensor) if base is None else place_of(base)
    storage = tensor.untyped_storage()
    has_data = storage.device.type != "meta" and storage.nbytes() > 0
    is_integer = has_data and not tensor.dtype.is_floating_point and not tensor.dtype.is_complex
    return Place(
        key=storage.data_ptr() if has_data else id(storage),
        offset=tensor.storage_offset() * tensor.element_size(),
        size=storage.nbytes(),
        storage=storage,
        integer_bytes=tensor.element_size() if is_integer else 0,
    )


def pointers_in(contents: bytes, tensor_type: type) -> dict[int, tuple[Any, int]]:
    """For each word that holds an address in a live tensor: its offset -> the tensor, and the offset in its storage."""
    words = memoryview(contents[: len(contents) // 8 * 8]).cast("Q")
    tensors = [each for each in gc.get_objects() if issubclass(type(each), tensor_type)]
    places = [(place_of(each), each) for each in tensors if str(each.layout) == "torch.strided"]
    places.sort(key=lambda pair: pair[0].key)
    starts = [place.key for place, _ in places]
    addresses = {place.key + place.offset for place, _ in places}
    found = {}
    for index, word in enumerate(words):
        if word < LEAST_INNER_POINTER and word not in addresses:
            continue
        place, tensor = places[bisect.bisect_right(starts, word) - 1]
        if 0 <= word - place.key < (place.size or 0):
            found[8 * index] = (tensor, word - place.key)
    return found
