"""The Python module with the real Triton and torch: `make test-triton`."""

import json
import xml.etree.ElementTree as ET

import pytest
import torch
import triton
import triton.language as tl
from triton.experimental import gluon
from triton.experimental.gluon import language as gl
from triton.experimental.gluon.language.nvidia.hopper import mbarrier, tma
from triton.experimental.gluon.nvidia import hopper
from triton.language.extra.cuda import gdc_launch_dependents, gdc_wait
from triton.tools.tensor_descriptor import TensorDescriptor

import warpspin


@triton.jit
def copy(source, target, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(target + at, tl.load(source + at))


@triton.jit
def mark(targets, out):
    tl.store(out + tl.load(targets + tl.program_id(0)), tl.program_id(0))


@triton.jit
def matmul(a, b, c, k):
    total = tl.zeros((64, 64), tl.float32)
    for depth in tl.range(0, k, 64):
        total = tl.dot(a.load([tl.program_id(0) * 64, depth]), b.load([0, depth]).T, total)
    c.store([tl.program_id(0) * 64, 0], total.to(tl.float16))


def launches(folder):
    return [ET.parse(path).getroot() for path in sorted(folder.glob("launch-*.xml"))]


@pytest.mark.parametrize("arch", [80, 90, 100])
def test_a_matmul_with_host_descriptors_is_checked_to_its_end(arch):
    a, b, c = (
        TensorDescriptor.from_tensor(torch.empty(shape, dtype=torch.float16), [64, 64])
        for shape in [(128, 320), (64, 320), (128, 64)]
    )
    result = warpspin.check(lambda: matmul[(2,)](a, b, c, 320), "--format", "json", arch=arch)
    report = json.loads(result.report)
    assert report["launches"][0]["obstacles"] == []
    errors = {finding["kind"] for finding in report["findings"] if finding["severity"] == "error"}
    assert errors == set()
    assert arch == 80 or [ring["wrapped"] for ring in report["launches"][0]["coverage"]["rings"]][:1] == [True]


def test_a_gluon_kernel_needs_its_wait():
    @gluon.jit
    def kernel(source, target, WAIT: gl.constexpr):
        tile = gl.allocate_shared_memory(source.dtype, [64], source.layout)
        full = gl.allocate_shared_memory(gl.int64, [1], mbarrier.MBarrierLayout())
        mbarrier.init(full, count=1)
        mbarrier.expect(full, 256)
        tma.async_copy_global_to_shared(source, [0], full, tile)
        if WAIT:
            mbarrier.wait(full, 0)
        tma.async_copy_shared_to_global(target, [0], tile)
        tma.store_wait(0)

    layout = gl.NVMMASharedLayout.get_default_for([64], gl.float32)
    source, target = (hopper.TensorDescriptor.from_tensor(torch.zeros(64), [64], layout) for _ in range(2))
    warpspin.assert_verified(lambda: kernel[(1,)](source, target, True, num_warps=1))
    assert "[shared_race]" in warpspin.check(lambda: kernel[(1,)](source, target, False, num_warps=1)).report


def test_a_program_of_two_ctas_is_a_cluster():
    result = warpspin.check(lambda: copy[(3,)](torch.zeros(768), torch.zeros(768), 256, num_ctas=2))
    assert result.passed
    assert "grid 6, block 128, cluster 2" in result.report


def test_the_assertion_fails_with_the_report_at_the_python_line():
    with pytest.raises(AssertionError, match=r"(?s)violation.*test_triton.py:\d+: error.*global_race"):
        warpspin.assert_verified(lambda: mark[(2,)](torch.tensor([1, 1]), torch.zeros(2)))


def test_views_share_their_storage_and_its_bounds():
    data = torch.zeros(512)
    assert warpspin.check(lambda: copy[(2,)](data[:256], data[256:], 128))
    assert "[global_race]" in warpspin.check(lambda: copy[(2,)](data[:256], data[128:], 128)).report
    assert "[out_of_bounds]" in warpspin.check(lambda: copy[(2,)](data[:256], data[384:], 128)).report


def test_tensors_without_data_are_buffers_of_their_own():
    assert warpspin.check(lambda: copy[(2,)](triton.MockTensor(tl.float32), triton.MockTensor(tl.float32), 128))
    data = torch.empty(512, device="meta")
    assert "[global_race]" in warpspin.check(lambda: copy[(2,)](data, data[128:], 128)).report


def test_every_kind_of_scalar_reaches_its_parameter():
    @triton.jit
    def kernel(out, flag, one, wide, negative, real, pair, nothing):
        if flag and wide == 1 << 40 and negative == -5 and real == 0.5 and pair[1] == 7:
            tl.store(out + pair[0], tl.program_id(0) + one)

    out = torch.zeros(8)
    assert warpspin.check(lambda: kernel[(2,)](out, True, 1, 1 << 40, -5, 0.5, (3, 7), None)).verdict == "violation"
    assert warpspin.check(lambda: kernel[(2,)](out, False, 1, 1 << 40, -5, 0.5, (3, 7), None))


def test_a_table_of_pointers_leads_to_its_tensors():
    @triton.jit
    def kernel(table):
        tl.store(tl.load(table + tl.program_id(0)).to(tl.pointer_type(tl.int32)), tl.program_id(0))

    one, other = torch.zeros(4, dtype=torch.int32), torch.zeros(4, dtype=torch.int32)
    assert warpspin.check(lambda: kernel[(2,)](torch.tensor([one.data_ptr(), other.data_ptr()])))
    result = warpspin.check(lambda: kernel[(2,)](torch.tensor([one.data_ptr(), one.data_ptr()])))
    assert "[global_race]" in result.report


def test_what_an_earlier_kernel_wrote_counts():
    def both():
        targets = torch.arange(2)
        copy[(1,)](torch.zeros(2, dtype=torch.int64), targets, 2)
        mark[(2,)](targets, torch.zeros(2))

    assert not warpspin.check(both)
    assert "Assumes that targets is unchanged" in warpspin.check(both, assume_unchanged=True).report


def test_every_configuration_of_the_autotuner_is_checked_each_time(tmp_path):
    tuned = triton.autotune([triton.Config({"BLOCK": 128}), triton.Config({"BLOCK": 256})], key=[])(copy)
    for _ in range(2):
        with warpspin.capture(tmp_path):
            tuned[lambda meta: (triton.cdiv(384, meta["BLOCK"]),)](torch.zeros(384), torch.zeros(384))
        assert [launch.find("shape").get("grid") for launch in launches(tmp_path)] == ["3,1,1", "2,1,1"]
    assert "2 launches: 1 with a violation" in warpspin.check_folder(tmp_path).report
    assert not tuned.cache


def test_triton_sees_the_pretended_device_only_inside(tmp_path):
    with warpspin.capture(tmp_path, arch=100, sms=3):
        driver = triton.runtime.driver.active
        sms = driver.utils.get_device_properties(driver.get_current_device())["multiprocessor_count"]
        copy[(sms,)](torch.zeros(384), torch.zeros(384), 128)
    assert launches(tmp_path)[0].find("shape").get("grid") == "3,1,1"
    assert ".target sm_100a" in next(tmp_path.glob("*.ptx")).read_text()
    assert triton.runtime.driver._active is not driver


def test_no_launch_is_no_pass():
    with pytest.raises(warpspin.Error, match="no Triton kernel was launched"):
        warpspin.assert_verified(lambda: copy[(0,)](torch.zeros(128), torch.zeros(128), 128))


def test_a_failed_assertion_keeps_the_capture(tmp_path):
    with pytest.raises(AssertionError), warpspin.capture(tmp_path):
        out = torch.zeros(128, device="cuda")
        copy[(1,)](torch.ones(128, device="cuda"), out, 128)
        assert out.all()
    assert "raised AssertionError" in " ".join(warpspin.check_folder(tmp_path).report.split())


def test_only_an_assertion_on_results_is_excused():
    def launch(reads):
        out = torch.zeros(128)
        copy[(1,)](torch.ones(128), out, 128)
        assert reads and out.numpy().all()
        mark[(1,)](torch.tensor([0]), out)

    result = warpspin.check(lambda: launch(reads=True))
    assert result.verdict == "inconclusive" and "before it launched mark" in " ".join(result.report.split())
    with pytest.raises(AssertionError):
        warpspin.check(lambda: launch(reads=False))


@pytest.mark.parametrize("wait", ["none", "stream", "event", "host", "item", "poll", "ask"])
def test_a_side_stream_must_wait_for_what_torch_computes(wait):
    def launch():
        source, side = torch.ones(128, device="cuda"), torch.cuda.Stream()
        waits = {
            "none": lambda: None,
            "stream": lambda: side.wait_stream(torch.cuda.current_stream()),
            "event": lambda: side.wait_event(torch.cuda.current_stream().record_event()),
            "host": torch.cuda.synchronize,
            "item": lambda: source[0].item(),
            "poll": lambda: list(iter(torch.cuda.current_stream().query, True)),
            "ask": lambda: [torch.cuda.current_stream().query() for _ in range(3)],
        }
        waits[wait]()
        with torch.cuda.stream(side):
            copy[(1,)](source, torch.empty_like(source), 128)

    result = warpspin.check(launch)
    assert result.passed == (wait not in {"none", "ask"}), result.report
    assert ("[global_race]" in result.report) == (wait in {"none", "ask"})


def test_a_dependent_launch_needs_its_wait():
    @triton.jit
    def step(source, target, WAIT: tl.constexpr):
        if WAIT:
            gdc_wait()
        gdc_launch_dependents()
        tl.store(target + tl.arange(0, 128), tl.load(source + tl.arange(0, 128)))

    def launch(wait):
        first, second, third = (torch.zeros(128, device="cuda") for _ in range(3))
        step[(1,)](first, second, True)
        step[(1,)](second, third, wait, launch_pdl=True)

    warpspin.assert_verified(lambda: launch(True))
    assert "[global_race]" in warpspin.check(lambda: launch(False)).report


def test_tensors_go_to_the_device_in_every_usual_way(tmp_path):
    class Double(torch.autograd.Function):
        forward = staticmethod(lambda _context, x: 2 * x)
        backward = staticmethod(lambda _context, dy: dy * torch.full((1,), 2.0, device="cuda"))

    with warpspin.capture(tmp_path):
        host = torch.ones(128)
        one, other = host.cuda(), host.to("cuda:0", torch.float32)
        copy[(1,)](one, other, 128)
        assert len({host.data_ptr(), one.data_ptr(), other.data_ptr()}) == 3
        assert one.to("cuda") is one and one.is_cuda and not host.is_cuda
        with torch.device("cuda"):
            assert torch.ones(1).is_cuda
        assert torch.tensor([1], device="cuda").is_cuda
        assert torch.rand(1, device="cuda", generator=torch.Generator(device="cuda")).is_cuda
        layer = torch.nn.Linear(128, 1).cuda()
        Double.apply(layer(one)).sum().backward()
        assert layer.weight.is_cuda and layer.weight.grad.is_cuda
    assert not torch.cuda.is_available()
