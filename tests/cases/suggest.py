#!/usr/bin/env python3
"""Count the cases for which `warpspin suggest` has a verified fix, among those whose twin changes synchronization."""

import argparse
import json
import os
import shlex
import tempfile
from pathlib import Path

import run

FOLDERS = [".", "trust", "data", "sizes"]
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


def has_fix(warpspin: str, source: str, header: dict[str, str]) -> bool:
    flags = shlex.split(header["flags"])
    captured = flags[0] == "capture"
    product = run.build(source, header["arch"], header.get("nvcc", ""), False, captured)
    with tempfile.TemporaryDirectory() as scratch:
        if captured:
            run.call([warpspin, *flags, "-o", "run", "--", product], Path(scratch), 60)
        target = ["run"] if captured else [product, *flags]
        done = run.call([warpspin, "suggest", *target, "--timeout", "40", "--format", "json"], Path(scratch), 90)
    return done.returncode == 0 and bool(json.loads(done.stdout)["fixes"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--warpspin", default="build/warpspin", type=os.path.abspath)
    warpspin = parser.parse_args().warpspin
    outcomes = []
    for case in sorted(case for folder in FOLDERS for case in (run.HERE / folder).glob("*.cu")):
        source = case.read_text()
        header = run.header_of(source)
        if header["bug"] != "none" and case.stem not in OTHER_FIXES:
            outcomes.append(has_fix(warpspin, source, header))
            print("fix   " if outcomes[-1] else "no fix", case.stem, flush=True)
    print(f"a fix for {sum(outcomes)} of {len(outcomes)}")


if __name__ == "__main__":
    main()
