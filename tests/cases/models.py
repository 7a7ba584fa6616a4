#!/usr/bin/env python3
"""Compare `warpspin check` of a kernel with stock SPIN, and with `warpspin check`, on the models that it prints.

run.py does so for every case. As a program, this takes PTX files, each with its flags in a file of the same name that
ends in .flags; the unit tests leave those of tests/kernels/ in build/tests/kernels/.
"""

import argparse
import concurrent.futures
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

# This one comes from the launch as a whole, which a model does not have.
NOT_IN_MODELS = {"launch_too_small"}
SECONDS = 300


class Disagreement(Exception):
    pass


def run(command: list, folder: Path) -> subprocess.CompletedProcess:
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace", timeout=SECONDS)


def stock_outcome(model: Path) -> str:
    """A kind of finding, "inconclusive" or "verified". This is `spin -run` with a quicker compiler, if there is one."""
    compiler = shutil.which("tcc") or "gcc"
    for command in (["spin", "-a", model.name], [compiler, "-w", "-DSAFETY", "-DNOREDUCE", "-o", "pan", "pan.c"]):
        done = run(command, model.parent)
        if done.returncode or done.stdout:
            raise Disagreement(f"{command[0]} says {done.stdout}{done.stderr}")
    depth = re.search(r" -m(\d+)", model.read_text())[1]
    output = run(["./pan", "-E", "-n", "-w18", f"-m{depth}"], model.parent).stdout
    failed = re.search(r"assertion violated +!\(the_finding\.(\w+)", output)
    if failed:
        return failed[1]
    if ", errors: 0\n" not in output or "too small" in output or "not completed" in output:
        raise Disagreement(f"the verifier says {output[:200]}")
    return "verified"


def lines_by_finding(reports: list) -> dict:
    lines: dict = {}
    for report in reports:
        for finding in report["findings"]:
            if finding["kind"] not in NOT_IN_MODELS:
                key = (finding["severity"], finding["kind"], finding.get("assumption"))
                lines.setdefault(key, set()).update(site["ptx_line"] for site in finding["sites"])
    return lines


def gravest(verdicts: list) -> str:
    return next((each for each in ("violation", "inconclusive") if each in verdicts), "verified")


def require_agreement(who: str, verdict: str, kinds: set, report: dict, is_exact: bool) -> None:
    """A model of one of several scenarios may be inconclusive, but must never be wrong."""
    errors = {finding["kind"] for finding in report["findings"] if finding["severity"] == "error"}
    is_allowed = verdict == report["verdict"] or (not is_exact and "inconclusive" in (verdict, report["verdict"]))
    if not is_allowed or not kinds <= errors:
        raise Disagreement(f"check gives {report['verdict']} {sorted(errors)}, {who} {verdict} {sorted(kinds)}")


def compare(warpspin: str, target: list, report: dict, folder: Path) -> bool:
    """`report` is that of the target, which has one launch. Returns whether it has one scenario."""
    is_exact = report["launches"][0]["coverage"]["scenarios"] == 1
    done = run([warpspin, "model", *target, "-o", "models/"], folder)
    if done.returncode:
        if report["verdict"] == "inconclusive" or not is_exact:
            return False
        raise Disagreement(f"model says {done.stderr}")
    models = sorted((folder / "models").glob("model-*.pml"))

    outcomes = {stock_outcome(model) for model in models}
    kinds = outcomes - {"verified", "inconclusive"}
    require_agreement("stock SPIN", "violation" if kinds else gravest(list(outcomes)), kinds, report, is_exact)

    checks = [run([warpspin, "check", model, "--format", "json"], folder) for model in models]
    if any(not check.stdout for check in checks):
        raise Disagreement(f"check of the model says {[check.stderr for check in checks]}")
    reports = [json.loads(check.stdout) for check in checks]
    found, wanted = lines_by_finding(reports), lines_by_finding([report])
    kinds = {kind for severity, kind, _ in found if severity == "error"}
    require_agreement("its model", gravest([each["verdict"] for each in reports]), kinds, report, is_exact)
    if is_exact and (found.keys() != wanted.keys() or any(not found[key] & wanted[key] for key in found)):
        raise Disagreement(f"check finds {wanted}, but in the model {found}")
    return is_exact


def outcome(warpspin: str, ptx: Path) -> str:
    target = [ptx.resolve(), *ptx.with_suffix(".flags").read_text().split()]
    target = [Path(word).resolve() if str(word).endswith(".xml") else word for word in target]
    with tempfile.TemporaryDirectory() as scratch:
        done = run([warpspin, "check", *target, "--format", "json"], Path(scratch))
        if not done.stdout:
            return "refused"
        # `model` takes only the flags that describe a launch and its assumptions.
        target = re.sub(r" --(max-scenarios|jobs) \S+", "", " ".join(map(str, target))).split()
        try:
            is_exact = compare(warpspin, target, json.loads(done.stdout), Path(scratch))
        except (Disagreement, subprocess.TimeoutExpired) as disagreement:
            print(f"FAIL {ptx.name}: {disagreement}", flush=True)
            return "disagree"
    return "agree" if is_exact else "have several scenarios, and are not contradicted"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--warpspin", type=lambda path: str(Path(path).resolve()), default="build/warpspin")
    parser.add_argument("kernels", type=Path, nargs="+")
    options = parser.parse_args()
    with concurrent.futures.ThreadPoolExecutor(os.cpu_count()) as pool:
        outcomes = list(pool.map(lambda ptx: outcome(options.warpspin, ptx), options.kernels))
    print(", ".join(f"{outcomes.count(each)} {each}" for each in sorted(set(outcomes))))
    return int("disagree" in outcomes)


if __name__ == "__main__":
    sys.exit(main())
