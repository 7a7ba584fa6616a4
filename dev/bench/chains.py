"""Times the capture and check of a long chain of launches against its ten distinct kernels alone."""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

# The launches of a chain, and the most that its time may be over that of the row before.
LIMITS = {10: None, 1000: 2, 10000: 12}


def seconds(command: list[str], runs: int) -> float:
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--warpspin", default="build/warpspin")
    parser.add_argument("--runs", type=int, default=5, help="the one of median time is shown")
    options = parser.parse_args()
    is_too_slow = False
    with tempfile.TemporaryDirectory() as scratch:
        program = f"{scratch}/chain"
        source = str(Path(__file__).with_name("chain.cu"))
        target = "-gencode=arch=compute_90,code=compute_90"
        subprocess.run(["nvcc", "-lineinfo", "-cudart", "shared", target, source, "-o", program], check=True)
        for kind, arguments in [("plain", []), ("dependent", ["dependent"])]:
            before = 0.0
            for launches, limit in LIMITS.items():
                command = [options.warpspin, "check", "--no-cache", "--", program, str(launches), *arguments]
                now = seconds(command, options.runs)
                ratio = f"{now / before:5.2f} x, at most {limit} x" if limit else ""
                print(f"{kind:<10} {launches:>6} launches {now:7.3f} s  {ratio}", flush=True)
                is_too_slow |= limit is not None and now > limit * before
                before = now
    return int(is_too_slow)


if __name__ == "__main__":
    sys.exit(main())
