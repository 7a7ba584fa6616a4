"""Accepting one finding must never hide another."""

import pytest
from conftest import REPOSITORY, run

CASES = REPOSITORY / "tests/cases/review"


def compiled(source, name, *flags):
    run("nvcc", "-ptx", "-lineinfo", "-arch=sm_90", *flags, CASES / source, "-o", name)
    return name


@pytest.mark.parametrize("source", ["accepted_race_hides_scenario.cu", "accepted_race_hides_schedule.cu"])
def test_the_search_goes_on_past_an_accepted_race(source):
    twin, broken = compiled(source, "twin.ptx", "-DFIXED"), compiled(source, "broken.ptx")
    run("warpspin", "check", twin, "--block", "64", "--write-baseline", "accepted.json", status=1)
    assert "accepted:" in run("warpspin", "check", twin, "--block", "64", "--baseline", "accepted.json")
    assert "[shared_race]" in run("warpspin", "check", broken, "--block", "64", "--baseline", "accepted.json", status=1)
    assert "shared_race" in run("warpspin", "diff", twin, broken, "--block", "64", status=1)


def test_a_new_race_is_not_paired_with_a_fixed_one():
    old, new = compiled("moved_race_old.cu", "old.ptx"), compiled("moved_race_new.cu", "new.ptx")
    assert "introduced" in run("warpspin", "diff", old, new, "--block", "64", status=1)


def test_only_the_added_barrier_is_blamed():
    old, new = compiled("one_barrier_old.cu", "old.ptx"), compiled("one_barrier_new.cu", "new.ptx")
    output = run("warpspin", "diff", old, new, "--block", "64")
    assert "// added" in output
    assert "// unchanged" not in output


def test_both_refused_launches_are_named():
    run("nvcc", "-arch=sm_90", CASES / "refused_launches.cu", "-o", "refused")
    output = run("warpspin", "check", "--", "./refused", status=2)
    assert "100000 bytes" in output
    assert "16" in output.split("100000 bytes")[1]
