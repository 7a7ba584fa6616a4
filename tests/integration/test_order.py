"""The order that capture records for programs that nvcc really built."""

from pathlib import Path
from xml.etree import ElementTree

import pytest
from conftest import run

PROGRAMS = Path(__file__).with_name("programs")
NVCC = ["nvcc", "-arch=compute_90", "-g"]
BUILDS = {"static": [], "per-thread": ["-cudart=shared", "-O2", "--default-stream=per-thread"]}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("built")
    for name, flags in BUILDS.items():
        run(*NVCC, *flags, PROGRAMS / "order.cu", "-o", name, cwd=folder)
    return folder


def workload(*command):
    run("warpspin", "capture", "--devices", "2", "-o", "run", "--", *command)
    return ElementTree.parse("run/workload-1.xml").getroot()


def gaps(items):
    return [(gap.get("kind"), gap.text) for gap in items.findall("gap")]


def launches_are_ordered(items):
    assert not gaps(items)
    first, second = (launch.get("id") for launch in items.findall("launch"))
    later = {first}
    for item in items:
        if any(edge.get("item") in later for edge in item.findall("after")):
            later.add(item.get("id"))
    return second in later


@pytest.mark.parametrize("build", BUILDS)
@pytest.mark.parametrize("way", ["streams", "captured", "built", "devices"])
def test_launches_are_ordered_only_if_the_program_says_so(built, build, way):
    assert launches_are_ordered(workload(built / build, way, "ordered"))
    assert not launches_are_ordered(workload(built / build, way))


def test_only_the_legacy_default_stream_waits_for_others(built):
    assert launches_are_ordered(workload(built / "static", "default"))
    assert not launches_are_ordered(workload(built / "per-thread", "default"))


@pytest.mark.parametrize("build", BUILDS)
@pytest.mark.parametrize("way", ["streams", "captured"])
def test_a_launch_has_the_line_that_made_it(built, build, way):
    launch = workload(built / build, way).find("launch")
    assert "// first in streams" in Path(launch.get("source")).read_text().splitlines()[int(launch.get("line")) - 1]


@pytest.mark.parametrize("build", BUILDS)
def test_a_call_that_capture_lacks_is_named(built, build):
    assert gaps(workload(built / build, "missing")) == [("missing-call", "cudaDestroyExternalMemory")]
    # Eight CTAs share an SM's 228 KiB, and the system takes 1 KiB of each one's.
    assert f'shared="{228 * 1024 // 8 - 1024}"' in Path("run/launch-1.xml").read_text()


def test_a_generator_of_curand_writes_on_its_stream():
    if "error" in run(*NVCC, PROGRAMS / "random.cu", "-lcurand", "-o", "program", status=None):
        pytest.skip("cuRAND is not installed")
    assert "verified" in run("warpspin", "check", "--", "./program")
    assert "global_race" in run("warpspin", "check", "--", "./program", "unordered", status=1)
    assert "132 bytes" in run("warpspin", "check", "--", "./program", "too", "long", status=3)


def test_the_routines_of_cublas_are_unchecked_launches():
    if "error" in run(*NVCC, PROGRAMS / "blas.cu", "-lcublas", "-o", "program", status=None):
        pytest.skip("cuBLAS is not installed")
    items = workload("./program")
    scale, add_up = "cublasSscal_v2", "cublasSasum_v2"
    assert gaps(items) == [("no-ptx", scale), ("no-ptx", add_up), ("results-read", add_up)]
    assert [launch.get("on") for launch in items.findall("launch")] == ["non-blocking"] * 3
