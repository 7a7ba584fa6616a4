"""Times `warpspin check`, stage by stage, against ptxas on the same kernel in the same run."""

import argparse
import json
import os
import re
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import products
from kernels import KERNELS, Program

STAGES = ["decode", "run", "survey", "plan", "search", "explain"]
EXAMPLES = {
    "examples/ssd": "examples/ssd/fixed.ptx --block 384 --arg 2=8",
    "examples/ssd, 10 x the chunks": "examples/ssd/fixed.ptx --block 384 --arg 2=80",
    "examples/grouped_gemm": "examples/grouped_gemm/two_maps.ptx --launch examples/grouped_gemm/launch.xml",
}
GEMM_SIDES = [4096, 16384]
ROW = "{:<34} {:<12} {:>7} {:>7} {:>6} {:>7} {:>6} {:>5}" + " {:>7}" * (len(STAGES) + 1)


@dataclass(frozen=True)
class Run:
    seconds: float
    cpu_seconds: float
    mib: float
    output: str
    messages: str


def measure(command: products.Command) -> Run:
    """GNU time gives the peak, since a child of this interpreter would start with the interpreter's."""
    with tempfile.NamedTemporaryFile("r") as peak:
        before, start = os.times(), time.perf_counter()
        timed: products.Command = ["/usr/bin/time", "--quiet", "--format=%M", f"--output={peak.name}", *command]
        done = subprocess.run(timed, capture_output=True, text=True, env=os.environ | {"WARPSPIN_TIMES": "1"})
        seconds, after = time.perf_counter() - start, os.times()
        cpu = after.children_user + after.children_system - before.children_user - before.children_system
        return Run(seconds, cpu, int(peak.read()) / 1024, done.stdout, done.stderr)


def median(runs: list[Run]) -> Run:
    return sorted(runs, key=lambda run: run.seconds)[len(runs) // 2]


def ptxas_command(launch: dict[str, str]) -> products.Command:
    target = re.search(r"^\s*\.target\s+(\w+)", Path(launch["ptx"]).read_text(errors="replace"), re.MULTILINE)
    return ["ptxas", f"-arch={target[1] if target else ''}", "-e", launch["kernel"], launch["ptx"], "-o", os.devnull]


def compare(name: str, arguments: list[str], options: argparse.Namespace) -> float | None:
    """Prints one row, and returns its ratio. The two tools take turns, so that a busy machine slows both."""
    check: products.Command = [options.warpspin, "check", *arguments, "--no-cache", "--format", "json"]
    checks: list[Run] = []
    assemblies: list[Run] = []
    for _ in range(options.runs):
        checks.append(measure([*check, "--timeout", str(options.timeout)]))
        if not checks[-1].output:
            raise products.BuildError(f"{name}: {checks[-1].messages.strip()}")
        report = json.loads(checks[-1].output)
        assemblies.append(measure(ptxas_command(report["launches"][0])))
    own, other = median(checks), median(assemblies)
    # ptxas refuses the targets that it has dropped.
    ratio = None if re.search("fatal|error", other.messages) else own.seconds / other.seconds
    stages = {stage: float(seconds) for stage, seconds in re.findall(r"^time (\w+) (\S+)$", own.messages, re.MULTILINE)}
    times = [*(stages[stage] for stage in STAGES), max(own.seconds - sum(stages.values()), 0)]
    cells = [f"{own.seconds:.3f}", f"{other.seconds:.3f}", f"{ratio:.2f}" if ratio else "-", f"{own.cpu_seconds:.2f}"]
    cells += [f"{other.cpu_seconds:.2f}", f"{own.mib:.0f}", *(f"{seconds:.3f}" for seconds in times)]
    print(ROW.format(name, report["verdict"], *cells), flush=True)
    return ratio


def captured_gemm(program: Program, side: int, options: argparse.Namespace) -> list[str]:
    executable = products.build_program(program, options.folder / "compiled" / program.name)
    folder = options.folder / f"{program.name}.{side}"
    products.call([options.warpspin, "capture", "-o", folder, "--", executable, *[str(side)] * 3])
    return [str(folder)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="*", default=[""], help="take only the rows whose name contains this")
    parser.add_argument("--list", type=Path, help="time these instead: lines of NAME: ARGUMENTS for `check`")
    parser.add_argument("--runs", type=int, default=3, help="of each tool; the one of median time is shown")
    parser.add_argument("--timeout", type=int, default=60)
    parser.add_argument("--warpspin", type=Path, default="build/warpspin")
    parser.add_argument("--folder", type=Path, default="build/corpus", help="where the corpus is built")
    options = parser.parse_args()
    options.folder = options.folder.resolve()
    lines = dict(line.split(": ", 1) for line in options.list.read_text().splitlines()) if options.list else EXAMPLES
    gemms = [k for k in KERNELS if not options.list and isinstance(k, Program) and len(k.arguments.split()) == 3]
    work: list[tuple[str, str | tuple[Program, int]]] = [*lines.items()]
    work += [(f"{gemm.name}, {side}^3", (gemm, side)) for gemm in gemms for side in GEMM_SIDES]
    print(ROW.format("", "verdict", "seconds", "ptxas", "ratio", "CPU", "ptxas", "MiB", *STAGES, "rest"))
    try:
        ratios = [
            compare(name, shlex.split(what) if isinstance(what, str) else captured_gemm(*what, options), options)
            for name, what in work
            if any(part in name for part in options.part)
        ]
    except (products.BuildError, OSError) as error:
        print(f"bench: {error}", file=sys.stderr)
        return 1
    if known := [ratio for ratio in ratios if ratio]:
        print(f"median ratio of {len(known)}: {statistics.median(known):.2f}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
