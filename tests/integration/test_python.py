"""The Python module, as far as it works without Triton and torch. tests/triton has the rest."""

import ctypes
import shutil
import struct
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from conftest import REPOSITORY, run

import warpspin
from warpspin.folder import replacing_capture
from warpspin.parameters import Pointer, Scalar, TensorMap, flatten
from warpspin.recording import Launch, Recording

# Each CTA writes its number to out[targets[its number]].
SCATTER = """
.version 8.0
.target sm_90a
.address_size 64
.visible .entry scatter(.param .u64 targets, .param .u64 out) {
    .reg .b32 %cta, %target;
    .reg .b64 %base, %at;
    mov.u32 %cta, %ctaid.x;
    ld.param.u64 %base, [targets];
    mad.wide.u32 %at, %cta, 4, %base;
    ld.global.u32 %target, [%at];
    ld.param.u64 %base, [out];
    mad.wide.u32 %at, %target, 4, %base;
    st.global.u32 [%at], %cta;
    ret;
}
"""


class Tensor:
    """As much of a torch tensor of 32-bit elements as the module uses."""

    def __init__(self, values, floating=False, base=None, start=0):
        self.memory = base.memory if base else (ctypes.c_int32 * len(values))(*values)
        self.start = start
        self.device = SimpleNamespace(type="cpu")
        self.dtype = SimpleNamespace(is_floating_point=floating, is_complex=False)

    def untyped_storage(self):
        return self

    cpu = untyped_storage

    def data_ptr(self):
        return ctypes.addressof(self.memory)

    def nbytes(self):
        return ctypes.sizeof(self.memory)

    def storage_offset(self):
        return self.start

    def element_size(self):
        return 4


def scatter(targets, out=None):
    pointers = [Pointer("targets", targets), Pointer("out", out or Tensor([0] * 4, floating=True))]
    return Launch("scatter", SCATTER, (2, 1, 1), 1, 1, 0, False, pointers)


def check(folder, *launches, alternative=False, **options):
    with replacing_capture(folder / "run") as staging:
        recording = Recording(staging, 90, **options)
        for launch in launches:
            recording.add(launch, alternative=alternative)
    return warpspin.check_folder(folder / "run")


def test_integers_steer_the_verdict(tmp_path):
    assert check(tmp_path, scatter(Tensor([3, 1]))).verdict == "passed"
    result = check(tmp_path, scatter(Tensor([1, 1])))
    assert (result.verdict, bool(result)) == ("violation", False)
    assert "[global_race]" in result.report
    assert "[out_of_bounds]" in check(tmp_path, scatter(Tensor([0, 4]))).report


def test_floats_are_unknown(tmp_path):
    assert not check(tmp_path, scatter(Tensor([3, 1], floating=True)))


def test_views_share_a_buffer(tmp_path):
    whole = Tensor([1, 2, 0, 0, 0])
    assert check(tmp_path, scatter(whole, Tensor([], base=whole, start=1)))
    assert not check(tmp_path, scatter(whole, Tensor([], base=whole, start=0)))


def test_what_an_earlier_kernel_could_write_is_unknown(tmp_path):
    targets = Tensor([3, 1])
    both = [scatter(Tensor([0, 1]), targets), scatter(targets)]
    result = check(tmp_path, *both)
    assert not result
    assert "targets counts as unknown because the earlier kernel scatter" in " ".join(result.report.split())
    assert check(tmp_path, *both, assume_unchanged=True)
    assert check(tmp_path, *both, alternative=True)


def test_a_capture_replaces_an_earlier_one_and_nothing_else(tmp_path):
    assert not check(tmp_path, scatter(Tensor([0, 1])), scatter(Tensor([1, 1])))
    assert check(tmp_path, scatter(Tensor([0, 1])))
    (tmp_path / "run/notes.txt").touch()
    with pytest.raises(warpspin.Error, match=r"holds notes\.txt"):
        check(tmp_path, scatter(Tensor([0, 1])))


def test_nothing_checked_is_an_error(tmp_path):
    with pytest.raises(warpspin.Error, match="no Triton kernel was launched"):
        check(tmp_path)
    with pytest.raises(warpspin.Error, match="absent"):
        warpspin.check_folder(tmp_path / "absent")


def test_arguments_become_parameters():
    signature = {"a": "*fp16", "b": "constexpr", "c": ("i32", "*i8"), "d": "fp32", "e": "bf16", "f": "u1", "g": "i64"}
    values = ["tensor", 1, (-2, None), 1e300, 1.5, True, 1 << 40]
    infinity = struct.unpack("I", struct.pack("f", float("inf")))[0]
    assert list(flatten(signature.items(), values, iter([]))) == [
        Pointer("a", "tensor"),
        Scalar(4, 0xFFFFFFFE),
        Scalar(8, 0),
        Scalar(4, infinity),
        Scalar(2, 0x3FC0),
        Scalar(1, 1),
        Scalar(8, 1 << 40),
    ]


def test_a_descriptor_becomes_a_map_with_its_shape_and_strides():
    descriptor = SimpleNamespace(base="tensor", shape=[128, 320], strides=[384, 1], padding="nan")
    layout = {"swizzle": 3, "elem_size": 2, "elem_type": 10, "block_size": [32, 64], "fp4_padded": False}
    attributes = dict(type="bf16", sizes="320,128", strides="768", box="64,32", swizzle="128B", fill="nan")
    assert list(flatten([("a", "tensordesc<bf16[32, 64]>")], [descriptor], iter([layout]))) == [
        TensorMap(Pointer("a", "tensor"), attributes),
        Scalar(4, 128),
        Scalar(4, 320),
        Scalar(8, 384),
        Scalar(8, 1),
    ]


def test_the_installed_module_finds_its_own_program(prefix):
    script = "import os, warpspin.checker as c; print(os.path.realpath(c.find_program()))"
    found = run(sys.executable, "-c", script, PYTHONPATH=str(prefix / "share/warpspin/python"), PATH="")
    assert found.strip() == str(prefix / "bin/warpspin")


def test_a_script_under_capture_still_gets_its_own_sitecustomize():
    Path("sitecustomize.py").write_text("WORD = 'mine'")
    script = "import sys, sitecustomize; print(sitecustomize.WORD, 'warpspin.startup' in sys.modules)"
    output = run("warpspin", "check", "--", sys.executable, "-c", script, status=2, PYTHONPATH=str(Path.cwd()))
    assert '"mine True"' in output


TESTS_OF_SCATTER = f"""
import ctypes
import pytest

cuda = ctypes.CDLL("libcuda.so.1")


def scatter(*targets):
    module, kernel, *pointers = (ctypes.c_void_p() for _ in range(4))
    cuda.cuModuleLoadData(ctypes.byref(module), {SCATTER.encode()!r})
    cuda.cuModuleGetFunction(ctypes.byref(kernel), module, b"scatter")
    for pointer in pointers:
        cuda.cuMemAlloc_v2(ctypes.byref(pointer), ctypes.c_size_t(16))
    cuda.cuMemcpyHtoD_v2(pointers[0], (ctypes.c_int * 2)(*targets), ctypes.c_size_t(8))
    arguments = (ctypes.c_void_p * 2)(*map(ctypes.addressof, pointers))
    cuda.cuLaunchKernel(kernel, 2, 1, 1, 1, 1, 1, 0, None, arguments, None)
    return pointers[1]


@pytest.mark.parametrize("other", [1, 2])
def test_targets(other):
    out = (ctypes.c_int * 4)()
    cuda.cuMemcpyDtoH_v2(out, scatter(1, other), ctypes.c_size_t(16))
    assert out[other] == 1


def test_broken():
    scatter(1, 2)
    assert False, "not about results"


def test_idle():
    pass
"""


def test_the_plugin_that_pip_installs_checks_each_test():
    shutil.copytree(REPOSITORY / "python", "checkout/python")
    shutil.copy(REPOSITORY / "pyproject.toml", "checkout")
    run(sys.executable, "-m", "pip", "install", "--no-build-isolation", "--no-index", "--target=site", "./checkout")
    assert Path(f"site/warpspin-{run('warpspin', '--version').split()[1]}.dist-info").exists()
    Path("test_scatter.py").write_text(TESTS_OF_SCATTER)
    pytest_command = [sys.executable, "-m", "pytest", "--warpspin", "-rA", "test_scatter.py"]
    output = run(*pytest_command, status=1, PYTHONPATH=str(Path("site").absolute()))
    assert "FAILED test_scatter.py::test_targets[1]" in output and "[global_race]" in output
    assert "PASSED test_scatter.py::test_targets[2]" in output
    assert "FAILED test_scatter.py::test_broken" in output and "not about results" in output
    assert "2 failed, 1 passed, 1 skipped" in output
