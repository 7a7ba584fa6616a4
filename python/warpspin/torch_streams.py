"""Stand-ins for the streams and events of torch.cuda, which give the workload its order."""

import contextlib
import itertools
import threading
from collections.abc import Iterator
from typing import Any

import torch

from . import recording
from .workload import DEFAULT_STREAM, Workload

numbers = itertools.count(DEFAULT_STREAM + 1)
of_thread = threading.local()


def workload() -> Workload:
    current = recording.current().workload
    assert current
    return current


class Polls:
    """Work stays pending for many queries. So a program that polls has waited, and one that ignores answers has not."""

    UNTIL_READY = 64

    def __init__(self) -> None:
        self.asked: tuple[Workload, int] | None = None
        self.count = 0

    def query(self, call: str, item: int) -> bool:
        if not workload().is_done(item):
            workload().gap("polled", call)
            self.count = self.count + 1 if self.asked == (workload(), item) else 1
            self.asked = (workload(), item)
            if self.count < self.UNTIL_READY:
                return False
        workload().wait(None, call, [item])
        return True


class Event:
    def __init__(self, *_: object, **_options: object) -> None:
        self.polls = Polls()
        self.recorded: dict[Workload, int] = {}

    def record(self, stream: "Stream | None" = None) -> None:
        self.recorded = {workload(): workload().last.get((stream or current_stream()).cuda_stream, 0)}

    def wait(self, stream: "Stream | None" = None) -> None:
        number = (stream or current_stream()).cuda_stream
        workload().wait(number, "torch.cuda.Event.wait", [self.recorded.get(workload(), 0)])

    def synchronize(self) -> None:
        workload().wait(None, "torch.cuda.Event.synchronize", [self.recorded.get(workload(), 0)])

    def query(self) -> bool:
        return self.polls.query("torch.cuda.Event.query", self.recorded.get(workload(), 0))

    def elapsed_time(self, _end: "Event") -> float:
        return 1.0


class Stream:
    device = torch.device("cuda", 0)
    device_index = 0

    def __init__(self, *_: object, **_options: object) -> None:
        self.cuda_stream = next(numbers)
        self.outer: list[Stream] = []
        self.polls = Polls()

    def __enter__(self) -> "Stream":
        self.outer.append(current_stream())
        set_stream(self)
        return self

    def __exit__(self, *_: object) -> None:
        set_stream(self.outer.pop())

    def record_event(self, event: Event | None = None) -> Event:
        event = event or Event()
        event.record(self)
        return event

    def wait_event(self, event: Event) -> None:
        event.wait(self)

    def wait_stream(self, other: "Stream") -> None:
        self.wait_event(other.record_event())

    def synchronize(self, call: str = "torch.cuda.Stream.synchronize") -> None:
        workload().wait(None, call, [workload().last.get(self.cuda_stream, 0)])

    def query(self) -> bool:
        return self.polls.query("torch.cuda.Stream.query", workload().last.get(self.cuda_stream, 0))


the_default = Stream()
the_default.cuda_stream = DEFAULT_STREAM


def default_stream(_device: object = None) -> Stream:
    return the_default


def current_stream(device: object = None) -> Any:
    return getattr(of_thread, "stream", the_default)


def set_stream(stream: Stream) -> None:
    of_thread.stream = stream


@contextlib.contextmanager
def stream(stream: Stream | None) -> Iterator[None]:
    with stream or contextlib.nullcontext():
        yield


def synchronize(device: object = None) -> None:
    workload().wait(None, "torch.cuda.synchronize", list(workload().last.values()))
