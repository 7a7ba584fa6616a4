"""Programs that load and launch their kernels through the driver API."""

import ctypes
import shutil
from pathlib import Path

import pytest
from conftest import run

PROGRAMS = Path(__file__).with_name("programs")
KERNEL = PROGRAMS / "loaded.cu"


def toolkit_library(pattern):
    toolkit = Path(shutil.which("nvcc")).resolve().parents[1]
    found = [path for folder in ["lib64", "lib", "targets/*/lib"] for path in toolkit.glob(f"{folder}/{pattern}")]
    return found[0] if found else pytest.skip(f"the toolkit has no {pattern}")


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("driver")
    run("nvcc", "-x", "c++", "-cudart=none", PROGRAMS / "driver.cu", "-lcuda", "-ldl", "-o", "driver", cwd=folder)
    run("nvcc", "-arch=sm_90", "-ptx", KERNEL, cwd=folder)
    run("ptxas", "-arch=sm_90", "loaded.ptx", "-o", "bare.cubin", cwd=folder)
    run("nvcc", "-arch=sm_90", "-cubin", "-lineinfo", KERNEL, cwd=folder)
    run("nvcc", "-arch=sm_80", "-fatbin", KERNEL, cwd=folder)
    return folder


def check(built, route, image, status, **settings):
    return run("warpspin", "check", "--", built / "driver", route, built / image, status=status, **settings)


@pytest.mark.parametrize(
    ("route", "image"),
    [
        ("module", "loaded.ptx"),
        ("module", "loaded.fatbin"),
        ("module", "loaded.cubin"),
        ("library", "loaded.fatbin"),
        ("link", "loaded.ptx"),
        ("packed", "loaded.ptx"),
        ("by-name", "loaded.ptx"),
        ("graph", "loaded.ptx"),
        ("stream-capture", "loaded.ptx"),
    ],
)
def test_a_loaded_kernel_needs_its_barrier(built, route, image):
    assert "[shared_race]" in check(built, route, image, 1)
    assert "sm_90 with" in check(built, route, image, 0, SYNCHRONIZED="1")


def test_a_cubin_of_nvrtc_has_its_ptx_also_when_it_comes_from_a_cache(built):
    libraries = str(toolkit_library("libnvrtc.so").parent)
    assert "loaded.cu:8" in check(built, "nvrtc", KERNEL, 1, LD_LIBRARY_PATH=libraries)
    assert "loaded.cu:8" in check(built, "module", Path("compiled.cubin").absolute(), 1)
    check(built, "nvrtc", KERNEL, 0, LD_LIBRARY_PATH=libraries, SYNCHRONIZED="1")


def test_an_image_with_no_ptx_is_refused_with_the_remedy(built):
    assert "build the cubin with -lineinfo" in check(built, "module", "bare.cubin", 2)
    assert "not PTX, a fatbin or a cubin" in check(built, "module", KERNEL, 2)


def test_a_call_that_capture_lacks_is_named(built):
    assert "cuDestroyExternalMemory" in check(built, "missing", "loaded.ptx", 3, SYNCHRONIZED="1")


def test_every_function_of_the_driver_can_be_linked(prefix):
    def functions(library):
        return {line.split()[-1] for line in run("nm", "-D", "--defined-only", library).splitlines() if " cu" in line}

    assert functions(toolkit_library("stubs/libcuda.so")) <= functions(prefix / "lib/warpspin/libwarpspin-capture.so")


def test_a_name_leads_to_the_form_of_the_asked_version(prefix):
    library = ctypes.CDLL(prefix / "lib/warpspin/libwarpspin-capture.so")

    def finds(name, version, flags, symbol):
        found = ctypes.c_void_p()
        library.cuGetProcAddress_v2(name.encode(), ctypes.byref(found), version, ctypes.c_uint64(flags), None)
        return found.value == (symbol and ctypes.cast(library[symbol], ctypes.c_void_p).value)

    assert finds("cuMemAlloc", 12000, 0, "cuMemAlloc_v2")
    assert finds("cuCtxCreate", 12000, 0, "cuCtxCreate_v3")
    assert finds("cuCtxCreate", 13000, 0, "cuCtxCreate_v4")
    assert finds("cuMemcpyHtoD", 13000, 2, "cuMemcpyHtoD_v2_ptds")
    assert finds("cuLaunchKernel", 13000, 2, "cuLaunchKernel_ptsz")
    assert finds("cuNothing", 13000, 0, None)


def test_a_programs_own_wrapper_of_a_driver_call_runs():
    run("cc", PROGRAMS / "wrapper.c", "-ldl", "-o", "program")
    assert "the program's own cuInit" in run("warpspin", "capture", "-o", "run", "--", "./program", status=2)
