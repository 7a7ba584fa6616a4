#!/usr/bin/env python3
"""Count the cases for which `warpspin suggest` has a verified fix, among those whose twin changes synchronization."""

import argparse
import json
import os
import shlex
import tempfile
import time
from pathlib import Path

import run

FOLDERS = [".", "trust", "data", "sizes", "programs"]
# Their twins change an index, a type, a size or a branch around arithmetic. The list is model-labelled.
OTHER_FIXES = {
    "aligned_after_exit",
    "blocks_are_clusters",
    "cancel_order",
    "cl_blocks_overlap_rows",
    "cl_reduce_past_shared_end",
    "collectives_differ",
    "counter_wraps",
    "covered_span",
    "expert_rows_overlap",
    "gather_off_by_one",
    "group_slots_by_lane",
    "half_bin_past_end",
    "lengths_in_memory",
    "misaligned_by_data",
    "mma_divergent",
    "noncoherent_load",
    "padding_lanes_excuse_scatter",
    "private_bounds",
    "rs_grid_barrier_shared",
    "rs_tmem_grid_barrier",
    "rs_wait_on_later_cta",
    "shared_alignment",
    "shuffle_absent_lane",
    "thread_parks",
    "uninitialized_shared",
    "volatile_lost_update",
    "vote_over_activemask",
    "warpid_role",
    "window_counts_disagree",
}


def advise(options: argparse.Namespace, source: str, header: dict[str, str]) -> tuple[dict, float]:
    """The JSON of suggest for the twin with the bug, and the seconds that it took."""
    flags = shlex.split(header["flags"])
    captured = flags[0] == "capture"
    product = run.build(source, header["arch"], header.get("nvcc", ""), False, captured)
    with tempfile.TemporaryDirectory() as scratch:
        if captured:
            run.call([options.warpspin, *flags, "-o", "run", "--", product], Path(scratch), 60)
        target = ["run"] if captured else [product, *flags]
        command = [options.warpspin, "suggest", *target, "--timeout", str(options.seconds), "--format", "json"]
        start = time.monotonic()
        done = run.call(command, Path(scratch), 2 * options.seconds + 10)
    if not done.stdout:
        raise run.Failure(f"exit {done.returncode}: {run.complaint(done.stderr)}")
    return json.loads(done.stdout), time.monotonic() - start


def is_mended(advice: dict) -> bool:
    return bool(advice["fixes"]) and not advice["shortfall"]


def gist(advice: dict) -> str:
    """The first fix, or why there is none."""
    if not is_mended(advice):
        return advice["shortfall"] or f"the check is {advice['check']['verdict']}"
    return "; ".join(
        f"{edit['what']} ({edit['source'][-1]['line']})" if edit["source"] else edit["what"]
        for edit in advice["fixes"][0]["edits"]
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prefix", nargs="*", default=[""], help="run only cases whose name starts so")
    parser.add_argument("--warpspin", default="build/warpspin", type=os.path.abspath)
    parser.add_argument("--seconds", default=20, type=int, help="the --timeout of each case")
    options = parser.parse_args()
    outcomes = []
    for case in sorted(case for folder in FOLDERS for case in (run.HERE / folder).glob("*.cu")):
        source = case.read_text()
        header = run.header_of(source)
        if header["bug"] == "none" or case.stem in OTHER_FIXES or not case.stem.startswith(tuple(options.prefix)):
            continue
        advice, seconds = advise(options, source, header)
        outcomes.append(is_mended(advice))
        label = "fix" if outcomes[-1] else "no fix"
        print(f"{label:6} {seconds:5.1f} s {advice['tried']:3} tried  {case.stem}: {gist(advice)}", flush=True)
    if not outcomes:
        parser.error("no case that is counted starts so")
    print(f"a fix for {sum(outcomes)} of {len(outcomes)}")


if __name__ == "__main__":
    main()
