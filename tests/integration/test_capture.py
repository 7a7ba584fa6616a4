"""Programs that nvcc really built, linked in each of the usual ways."""

import json
from pathlib import Path

import pytest
from conftest import run

PROGRAMS = Path(__file__).with_name("programs")
NVCC = ["nvcc", "-arch=compute_90"]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("built")
    run(*NVCC, "-Xcompiler=-fPIC", "-c", PROGRAMS / "main.cu", PROGRAMS / "library.cu", cwd=folder)
    run(*NVCC, "--no-device-link", "-shared", "library.o", "-o", "library.so", cwd=folder)
    run("cc", PROGRAMS / "loader.c", "-ldl", "-o", "loader", cwd=folder)
    return folder


def link(*arguments):
    run(*NVCC, "--no-device-link", *arguments, "-o", "program")


def verdicts(*command, **settings):
    run("warpspin", "capture", "-o", "run", "--", *command, **settings)
    report = json.loads(run("warpspin", "check", "run", "--format", "json", status=None))
    return {launch["name"]: launch["verdict"] for launch in report["launches"]}


@pytest.mark.parametrize("runtime", ["static", "shared"])
@pytest.mark.parametrize("library", ["library.o", "library.so"])
def test_both_units_are_captured(built, runtime, library):
    link(f"-cudart={runtime}", built / "main.o", built / library)
    assert verdicts("./program") == {"reverse": "verified", "rotate": "violation"}
    assert verdicts("./program", SYNCHRONIZED="1") == {"reverse": "verified", "rotate": "verified"}


def test_a_library_that_is_loaded_later_is_captured(built):
    assert verdicts(built / "loader", built / "library.so") == {"rotate": "violation"}
    assert verdicts(built / "loader", built / "library.so", SYNCHRONIZED="1") == {"rotate": "verified"}


def test_units_that_are_linked_with_rdc_share_their_variables():
    run("nvcc", "-arch=sm_90", "-rdc=true", PROGRAMS / "user.cu", PROGRAMS / "owner.cu", "-o", "program")
    assert verdicts("./program") == {
        "rotate_by_extern": "verified",
        "rotate_by_template": "verified",
        "rotate_by_static": "violation",
    }
    after_a_call = verdicts("./program", "call")
    assert after_a_call["call_owner"] == "inconclusive"
    assert after_a_call["rotate_by_extern"] == "violation"


def test_a_stripped_program_is_refused_unless_its_runtime_is_shared(built):
    link("-Xlinker=-s", built / "main.o", built / "library.o")
    message = run("warpspin", "capture", "-o", "run", "--", "./program", status=2)
    assert "the program has the static CUDA runtime and is stripped" in message
    assert "link it with -cudart shared" in message
    link("-Xlinker=-s", "-cudart=shared", built / "main.o", built / "library.o")
    assert verdicts("./program").keys() == {"reverse", "rotate"}


def test_a_stripped_library_is_named(built, tmp_path):
    run("strip", built / "library.so", "-o", "stripped.so")
    link(built / "main.o", tmp_path / "stripped.so")
    output = run("warpspin", "capture", "-o", "run", "--", "./program")
    assert f"warning: {tmp_path}/stripped.so has the static CUDA runtime and is stripped" in output


def test_a_library_that_the_profiler_hides_is_named(built):
    link("-Xcompiler=-pg", built / "main.o", built / "library.so")
    output = run("warpspin", "capture", "-o", "run", "--", "./program")
    assert "library.so started before it could be redirected" in output


def test_machine_code_alone_is_refused_with_the_flag_that_adds_ptx(built):
    run("nvcc", "-gencode=arch=compute_90a,code=sm_90a", "-shared", "-Xcompiler=-fPIC", PROGRAMS / "library.cu")
    message = run("warpspin", "capture", "-o", "run", "--", built / "loader", "./a.out", status=2)
    assert "holds no PTX for it; rebuild with -gencode arch=compute_90a,code=compute_90a" in message
