"""A Triton driver that records launches instead of making them."""

import contextlib
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple
from unittest import mock

import triton
import triton.testing
from triton.backends.compiler import GPUTarget
from triton.runtime.autotuner import Autotuner

from . import recording
from .errors import Error
from .parameters import Pointer, Scalar, flatten
from .recording import Launch, Scratch
from .workload import DEFAULT_STREAM

WARP_THREADS = 32
CTA_THREADS = 1024


class Function(NamedTuple):
    """The handle of a loaded kernel."""

    ptx: str
    registers: int


class Launcher:
    """Triton keeps it with the compiled kernel, so it outlives the driver that made it."""

    def __init__(self, source: Any, metadata: Any) -> None:
        self.signature, self.metadata = source.signature, metadata

    def __call__(self, x: int, y: int, z: int, stream: int, kernel: Function, *rest: Any) -> None:
        if x * y * z == 0:
            return
        metadata = self.metadata
        values = rest[4:]  # after the packed metadata, the launch's metadata and two hooks
        try:
            parameters = list(flatten(self.signature.items(), values, iter(metadata.tensordesc_meta or [])))
        except Error as error:
            raise recording.current().refuse(f"{metadata.name}: {error}") from None
        grid = (int(x) * metadata.num_ctas, int(y), int(z))
        for name in ["global_scratch", "profile_scratch"]:
            size = getattr(metadata, f"{name}_size") * grid[0] * grid[1] * grid[2]
            parameters.append(Pointer(name, Scratch(size)) if size else Scalar(8, 0))
        launch = Launch(
            kernel=metadata.name,
            ptx=kernel.ptx,
            registers=kernel.registers,
            grid=grid,
            block=WARP_THREADS * metadata.num_warps,
            cluster=metadata.num_ctas,
            shared=metadata.shared,
            cooperative=bool(metadata.launch_cooperative_grid),
            parameters=parameters,
            overlaps=bool(getattr(metadata, "launch_pdl", False)),
            stream=stream or DEFAULT_STREAM,
        )
        recording.current().add(launch, alternative=triton.runtime.driver.active.tuning)


class Driver:
    launcher_cls = Launcher

    def __init__(self, torch_device: str) -> None:
        self.torch_device = torch_device
        self.utils = self
        self.tuning = False
        self.loading: dict[str, str] = {}  # the files of the kernel, by their endings

    def get_current_target(self) -> Any:
        return GPUTarget("cuda", recording.current().arch, WARP_THREADS)

    def get_current_device(self) -> str:
        """Triton keeps compiled kernels by device, and these must not mix with a real one's or another target's."""
        return f"warpspin-sm_{recording.current().arch}"

    def get_current_stream(self, _device: object = None) -> int:
        torch = sys.modules.get("torch")
        return int(torch.cuda.current_stream().cuda_stream) if torch and recording.current().workload else 0

    def get_device_interface(self) -> Any:
        import torch

        return torch.cuda

    def get_benchmarker(self) -> Callable[..., Any]:
        return run_once

    def get_active_torch_device(self) -> Any:
        import torch

        return torch.device(self.torch_device)

    def get_device_properties(self, _device: object) -> dict[str, int]:
        return {
            "max_shared_mem": recording.current().cta_shared,
            "max_num_regs": 1 << 16,
            "multiprocessor_count": recording.current().sms,
            "warpSize": WARP_THREADS,
            "sm_clock_rate": 1_500_000,
            "mem_clock_rate": 2_500_000,
            "mem_bus_width": 5120,
        }

    def will_load(self, _module: object, _function: object, _name: str, files: dict[str, str], _hash: str) -> None:
        self.loading = {name.rpartition(".")[2]: path for name, path in files.items()}

    def load_binary(self, name: str, *_: object) -> tuple[str, Function, int, int, int]:
        """The module, the function, registers, spills and most threads."""
        registers, spills = registers_and_spills(self.loading["cubin"])
        with open(self.loading["ptx"], encoding="utf-8") as file:
            return name, Function(file.read(), registers), registers, spills, CTA_THREADS

    def try_configuration(self, call: Callable[[], None], **_: object) -> list[float]:
        """In the place of the autotuner's benchmark. Any configuration may win on a GPU, so each is recorded."""
        with mock.patch.object(self, "tuning", True):
            call()
        return [1.0, 1.0, 1.0]


def registers_and_spills(cubin: str) -> tuple[int, int]:
    """Programs size their grids by these. Triton counts spills as words of local memory."""
    usage = subprocess.check_output([triton.knobs.nvidia.cuobjdump.path, "--dump-resource-usage", cubin], text=True)
    found = re.search(r"REG:(\d+) STACK:(\d+)", usage)
    if not found:
        raise Error(f"cuobjdump does not tell the registers of {cubin}")
    return int(found[1]), int(found[2]) // 4


def run_once(
    fn: Callable[[], object], *_: object, quantiles: Any = None, return_mode: str = "mean", **_rest: object
) -> Any:
    """In the place of Triton's benchmarks, whose repeats would show nothing new. Each takes a millisecond."""
    fn()
    if quantiles is not None and len(quantiles) > 1:
        return [1.0] * len(quantiles)
    return [1.0] if return_mode == "all" else 1.0


def tuning_afresh() -> Callable[..., Any]:
    """Autotuner.run, kept from its caches: an old choice would hide configurations, and ours would mislead a GPU."""
    run = Autotuner.run

    def run_afresh(tuner: Any, *arguments: Any, **keywords: Any) -> Any:
        try_configuration = triton.runtime.driver.active.try_configuration
        with mock.patch.dict(vars(tuner), cache={}, cache_results=False, do_bench=try_configuration):
            result, chosen = run(tuner, *arguments, **keywords), tuner.best_config
        tuner.best_config = chosen
        return result

    return run_afresh


def assembler_settings() -> dict[str, str]:
    """Triton looks for a second ptxas for Blackwell, which its conda package lacks."""
    settings = {}
    for tool, program in [("ptxas", "ptxas"), ("ptxas_blackwell", "ptxas"), ("cuobjdump", "cuobjdump")]:
        try:
            getattr(triton.knobs.nvidia, tool)
        except RuntimeError:
            if path := shutil.which(program, path=f"{sys.prefix}/bin") or shutil.which(program):
                settings[f"TRITON_{tool.upper()}_PATH"] = path
    return settings


@contextlib.contextmanager
def recording_driver(torch_device: str) -> Iterator[None]:
    driver = Driver(torch_device)
    # set_active has no way back on a machine with no GPU.
    with (
        mock.patch.object(triton.runtime.driver, "_active", driver),
        mock.patch.object(triton.knobs.runtime, "kernel_load_start_hook", driver.will_load),
        mock.patch.object(Autotuner, "run", tuning_afresh()),
        mock.patch.multiple(triton.testing, do_bench=run_once, do_bench_cudagraph=run_once),
        mock.patch.dict(os.environ, assembler_settings()),
    ):
        yield
