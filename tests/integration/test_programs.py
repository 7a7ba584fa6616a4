"""`warpspin check -- PROGRAM`, from the host's calls to the verdict."""

from pathlib import Path

import pytest
from conftest import run

BUGS = {
    "copy_to_symbol": "a write by cudaMemcpyToSymbolAsync and a read by the kernel copy_variable",
    "pointer_to_variable": "a write by the kernel fill and a read by the kernel copy_variable",
    "managed_variable": "a read by the kernel copy_managed and a write by the host",
    "distance": "a write by the kernel fill_at and a read by the kernel copy",
    "stale_pointer": "the kernel copy uses memory that cudaFreeAsync has released",
    "copied_table": "violation: scatter",
    "ranks": "a write by the kernel fill and a read by the kernel copy",
}


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    built = tmp_path_factory.mktemp("built") / "whole"
    run("nvcc", "-arch=compute_90", Path(__file__).with_name("programs") / "whole.cu", "-o", built)
    return built


@pytest.mark.parametrize("name", BUGS)
def test_a_bug_is_found_and_its_fix_is_verified(program, name):
    check = ["warpspin", "check", "--devices", "2", "--", program, name]
    assert BUGS[name] in " ".join(run(*check, status=1).split())
    assert "verified" in run(*check, "mended")
