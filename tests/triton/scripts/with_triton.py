import sys

import torch
import triton
import triton.language as tl

DEVICE = triton.runtime.driver.active.get_active_torch_device()


@triton.jit
def places():
    return tl.program_id(0) * 128 + tl.arange(0, 128)


@triton.jit
def fill(out):
    tl.store(out + places(), 1.0)


if sys.argv[1] == "early":

    @triton.jit
    def later(out):
        tl.store(out, 0.0)


sms = torch.cuda.get_device_properties(DEVICE).multi_processor_count
out = torch.zeros(sms * 128, device="cuda")
assert out.is_cuda and out.device == DEVICE and not out.cpu().is_cuda
assert fill[(sms,)](out).n_regs > 0
assert out.sum().item() == sms * 128
