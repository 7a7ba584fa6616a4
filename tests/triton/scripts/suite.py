import pytest
import torch
import triton
import triton.language as tl
from torch.testing import assert_close

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


@triton.jit
def fill(out):
    tl.store(out + tl.arange(0, 128), 1.0)


@pytest.mark.parametrize("second_size", [128, 100])
def test_fill(second_size):
    for size in [128, second_size]:
        out = torch.zeros(size).cuda()
        fill[(1,)](out)
        assert_close(out, torch.ones_like(out))
