"""Turns each kernel into a capture folder."""

import functools
import hashlib
import os
import shutil
import subprocess
from collections.abc import Iterable
from pathlib import Path

from kernels import Kernel, Program, TritonKernel

HERE = Path(__file__).resolve().parent
Command = list[str | Path]


class BuildError(Exception):
    pass


def call(command: Command, settings: dict[str, str] | None = None) -> str:
    done = subprocess.run(command, env=os.environ | (settings or {}), capture_output=True, text=True, errors="replace")
    if done.returncode:
        raise BuildError(f"{command[0]} failed:\n{done.stderr.strip()}")
    return done.stdout


@functools.cache
def conda_environment(name: str, *packages: str) -> Path:
    command: Command = [HERE.parents[1] / "scripts" / "conda-env", name, *packages]
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True)
    if done.returncode:
        raise BuildError(f"cannot install {' '.join(packages)}")
    return Path(done.stdout.strip())


def build_cached(
    folder: Path, command: Command, sources: Iterable[Path], version: str = "", settings: dict[str, str] | None = None
) -> None:
    """Runs `command` to fill `folder`, unless it already did with these sources and this compiler."""
    inputs = (command, version, [source.read_bytes() for source in sorted(sources)])
    digest = hashlib.sha256(repr(inputs).encode()).hexdigest()
    stamp = folder / "stamp"
    if stamp.exists() and stamp.read_text() == digest:
        return
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    call(command, settings)
    stamp.write_text(digest)


def build_program(program: Program, cache: Path) -> Path:
    source = HERE / "cuda" / f"{program.name}.cu"
    headers = conda_environment("cutlass", "cutlass=4.3.5") / "include"
    # Embedding only PTX spares the slow run of ptxas.
    target = f"-gencode=arch=compute_{program.arch},code=compute_{program.arch}"
    options = ["-std=c++17", "-DNDEBUG", "--expt-relaxed-constexpr", "-lineinfo", "-cudart=shared", target]
    command: Command = ["nvcc", *options, "-I", headers, source, "-o", cache / program.name, "-lcuda"]
    build_cached(cache, command, [source, *source.parent.glob("*.cuh")], call(["nvcc", "--version"]))
    return cache / program.name


def build_triton(kernel: TritonKernel, cache: Path) -> Path:
    python = conda_environment("triton", "triton=3.6", "python=3.12") / "bin" / "python"
    module = HERE.parents[1] / "python"
    command: Command = [python, HERE / "triton_capture.py", kernel.function, str(kernel.arch), cache / "capture"]
    command += kernel.sizes.split() + ["--specialize"] * kernel.specialize
    settings = {"PYTHONPATH": str(module), "TRITON_CACHE_DIR": str(cache / "triton")}
    build_cached(cache, command, [*HERE.glob("triton_*.py"), *module.rglob("*.py")], settings=settings)
    return cache / "capture"


def build(kernel: Kernel, root: Path, warpspin: Path) -> Path:
    """Only compiling is cached: a capture is quick, and changes with warpspin."""
    cache, folder = root / "compiled" / kernel.name, root / kernel.name
    shutil.rmtree(folder, ignore_errors=True)
    if isinstance(kernel, Program):
        program = build_program(kernel, cache)
        flags = ["--sms", str(kernel.sms), *kernel.capture_flags.split()]
        call([warpspin, "capture", "-o", folder, *flags, "--", program, *kernel.arguments.split()])
    else:
        shutil.copytree(build_triton(kernel, cache), folder)
    return folder


def build_mutant(kernel: Kernel, original: Path) -> Path:
    folder = original.with_name(f"{original.name}.mutant")
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(original, folder)
    files = list(folder.glob("*.ptx"))
    if len(files) != 1:
        raise BuildError(f"{original} has {len(files)} PTX files, not one")
    try:
        files[0].write_text(kernel.mutation.apply(files[0].read_text()))
    except LookupError as error:
        raise BuildError(f"no mutant: {error}") from None
    return folder
