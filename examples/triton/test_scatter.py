"""`pytest examples/triton` checks a Triton kernel with no GPU."""

import torch
import triton
import triton.language as tl

import warpspin


@triton.jit
def add_rows(rows: tl.tensor, targets: tl.tensor, sums: tl.tensor, ATOMIC: tl.constexpr, WIDTH: tl.constexpr) -> None:
    """Each program adds its row to the row of `sums` that `targets` names."""
    columns = tl.arange(0, WIDTH)
    row = tl.load(rows + tl.program_id(0) * WIDTH + columns)
    places = sums + tl.load(targets + tl.program_id(0)) * WIDTH + columns
    if ATOMIC:
        tl.atomic_add(places, row, sem="relaxed")
    else:
        tl.store(places, tl.load(places) + row)


def launch(targets: list[int], atomic: bool) -> None:
    rows, sums = torch.randn(len(targets), 128), torch.zeros(4, 128)
    add_rows[(len(targets),)](rows, torch.tensor(targets), sums, ATOMIC=atomic, WIDTH=128)


def test_distinct_targets_need_no_atomics() -> None:
    warpspin.assert_verified(lambda: launch([2, 0, 3], atomic=False))


def test_a_repeated_target_is_a_race() -> None:
    result = warpspin.check(lambda: launch([2, 0, 2], atomic=False))
    assert result.verdict == "violation"
    assert "[global_race]" in result.report


def test_atomics_mend_it() -> None:
    warpspin.assert_verified(lambda: launch([2, 0, 2], atomic=True))
