"""A Triton driver that records launches instead of making them."""

import contextlib
import os
import shutil
import sys
from collections.abc import Callable, Iterator
from typing import Any
from unittest import mock

import triton
from triton.backends.compiler import GPUTarget
from triton.runtime.autotuner import Autotuner

from .parameters import Pointer, Scalar, flatten
from .recording import Launch, Recording, Scratch

WARP_THREADS = 32
CTA_THREADS = 1024
# What a CTA may have. The autotuner drops the configurations that need more.
SHARED_KIB = {70: 96, 72: 96, 75: 64, 80: 163, 86: 99, 87: 163, 88: 99, 89: 99, 120: 99, 121: 99}
LARGEST_SHARED_KIB = 227


class Launcher:
    """Triton keeps it with the compiled kernel, so it outlives the driver that made it."""

    def __init__(self, source: Any, metadata: Any) -> None:
        self.signature, self.metadata = source.signature, metadata

    def __call__(self, x: int, y: int, z: int, _stream: Any, kernel: Any, *rest: Any) -> None:
        if x * y * z == 0:
            return
        metadata = self.metadata
        values = rest[4:]  # after the packed metadata, the launch's metadata and two hooks
        parameters = list(flatten(self.signature.items(), values, iter(metadata.tensordesc_meta or [])))
        grid = (int(x) * metadata.num_ctas, int(y), int(z))
        for name in ["global_scratch", "profile_scratch"]:
            size = getattr(metadata, f"{name}_size") * grid[0] * grid[1] * grid[2]
            parameters.append(Pointer(name, Scratch(size)) if size else Scalar(8, 0))
        launch = Launch(
            kernel=metadata.name,
            ptx=kernel,
            grid=grid,
            block=WARP_THREADS * metadata.num_warps,
            cluster=metadata.num_ctas,
            shared=metadata.shared,
            cooperative=bool(metadata.launch_cooperative_grid),
            parameters=parameters,
            overlaps=bool(getattr(metadata, "launch_pdl", False)),
        )
        driver = triton.runtime.driver.active
        driver.recording.add(launch, alternative=driver.tuning)


class Driver:
    launcher_cls = Launcher

    def __init__(self, recording: Recording) -> None:
        self.recording = recording
        self.utils = self
        self.tuning = False
        self.loading_ptx = ""

    def get_current_target(self) -> Any:
        return GPUTarget("cuda", self.recording.arch, WARP_THREADS)

    def get_current_device(self) -> str:
        """Triton keeps compiled kernels by device, and these must not mix with a real one's or another target's."""
        return f"warpspin-sm_{self.recording.arch}"

    def get_current_stream(self, _device: object = None) -> int:
        return 0

    def get_active_torch_device(self) -> Any:
        import torch

        return torch.device("cpu")

    def get_device_properties(self, _device: object) -> dict[str, int]:
        return {
            "max_shared_mem": SHARED_KIB.get(self.recording.arch, LARGEST_SHARED_KIB) << 10,
            "max_num_regs": 1 << 16,
            "multiprocessor_count": self.recording.sms,
            "warpSize": WARP_THREADS,
        }

    def will_load(self, _module: object, _function: object, _name: str, files: dict[str, str], _hash: str) -> None:
        (path,) = (path for name, path in files.items() if name.endswith(".ptx"))
        with open(path, encoding="utf-8") as file:
            self.loading_ptx = file.read()

    def load_binary(self, name: str, *_: object) -> tuple[str, str, int, int, int]:
        """The module, the function, registers, spills and most threads. The function's handle is its PTX."""
        return name, self.loading_ptx, 0, 0, CTA_THREADS

    def try_configuration(self, call: Callable[[], None], **_: object) -> list[float]:
        """In the place of the autotuner's benchmark. Any configuration may win on a GPU, so each is recorded."""
        with mock.patch.object(self, "tuning", True):
            call()
        return [1.0, 1.0, 1.0]


def tuning_afresh(driver: Driver) -> Callable[..., Any]:
    """Autotuner.run, kept from its caches: an old choice would hide configurations, and ours would mislead a GPU."""
    run = Autotuner.run

    def run_afresh(tuner: Any, *arguments: Any, **keywords: Any) -> Any:
        with mock.patch.dict(vars(tuner), cache={}, cache_results=False, do_bench=driver.try_configuration):
            result, chosen = run(tuner, *arguments, **keywords), tuner.best_config
        tuner.best_config = chosen
        return result

    return run_afresh


def assembler_settings() -> dict[str, str]:
    """Triton looks for a second ptxas for Blackwell, which its conda package lacks."""
    ptxas = shutil.which("ptxas", path=f"{sys.prefix}/bin") or shutil.which("ptxas")
    settings = {}
    for tool in ["ptxas", "ptxas_blackwell"]:
        try:
            getattr(triton.knobs.nvidia, tool)
        except RuntimeError:
            if ptxas:
                settings[f"TRITON_{tool.upper()}_PATH"] = ptxas
    return settings


@contextlib.contextmanager
def recording_driver(recording: Recording) -> Iterator[None]:
    driver = Driver(recording)
    # set_active has no way back on a machine with no GPU.
    with (
        mock.patch.object(triton.runtime.driver, "_active", driver),
        mock.patch.object(triton.knobs.runtime, "kernel_load_start_hook", driver.will_load),
        mock.patch.object(Autotuner, "run", tuning_afresh(driver)),
        mock.patch.dict(os.environ, assembler_settings()),
    ):
        yield
