"""Builds the corpus and checks it. Each kernel must be verified, and a violation once a needed wait is deleted."""

import argparse
import contextlib
import json
import os
import signal
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import products
from kernels import KERNELS, Kernel

SECONDS_ALLOWED = 60
ROW = "{:<36} {:<13} {:>7}  {:<13} {:>7}  {}"


@dataclass(frozen=True)
class Outcome:
    verdict: str
    seconds: float
    detail: str = ""
    errors: frozenset[str] = frozenset()


def check(warpspin: Path, folder: Path) -> Outcome:
    """Leaves the report beside the folder."""
    command: products.Command = [warpspin, "check", folder, "--format", "json"]
    start = time.monotonic()
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, start_new_session=True
    ) as child:
        try:
            output, messages = child.communicate(timeout=SECONDS_ALLOWED)
        except subprocess.TimeoutExpired:
            return Outcome("timeout", SECONDS_ALLOWED)
        finally:
            # Also after Ctrl-C, and with the verifiers that it started.
            with contextlib.suppress(ProcessLookupError):
                os.killpg(child.pid, signal.SIGKILL)
    seconds = time.monotonic() - start
    folder.with_name(f"{folder.name}.json").write_text(output)
    try:
        report = json.loads(output)
    except ValueError:
        return Outcome(f"exit {child.returncode}", seconds, messages.strip().partition("\n")[0])
    kinds = sorted({finding["kind"] for finding in report["findings"]})
    errors = frozenset(finding["kind"] for finding in report["findings"] if finding["severity"] == "error")
    return Outcome(report["verdict"], seconds, ", ".join(kinds), errors)


def passes(kernel: Kernel, options: argparse.Namespace) -> bool:
    try:
        folder = products.build(kernel, options.folder, options.warpspin)
        mutant_folder = products.build_mutant(kernel, folder)
    except (products.BuildError, OSError) as error:
        print(f"{kernel.name}: {error}", file=sys.stderr)
        return False
    if options.build_only:
        print(folder, flush=True)
        return True
    original, mutant = check(options.warpspin, folder), check(options.warpspin, mutant_folder)
    cells = [original.verdict, f"{original.seconds:.1f}", mutant.verdict, f"{mutant.seconds:.1f}"]
    print(ROW.format(kernel.name, *cells, f"{original.detail or '-'} / {mutant.detail or '-'}"), flush=True)
    expected = "violation" if kernel.real_errors else "verified"
    return original.verdict == expected and original.errors == kernel.real_errors and mutant.errors > kernel.real_errors


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="*", default=[""], help="take only the kernels whose name contains this")
    parser.add_argument("--warpspin", type=Path, default="build/warpspin")
    parser.add_argument("--folder", type=Path, default="build/corpus", help="where the products and reports go")
    parser.add_argument("--build-only", action="store_true", help="check nothing")
    options = parser.parse_args()
    options.warpspin, options.folder = options.warpspin.resolve(), options.folder.resolve()
    chosen = [kernel for kernel in KERNELS if any(part in kernel.name for part in options.part)]
    if not chosen:
        parser.error("no kernel has such a name")
    if not options.build_only:
        print(ROW.format("kernel", "verdict", "seconds", "mutant", "seconds", "findings of each"))
    failed = [kernel.name for kernel in chosen if not passes(kernel, options)]
    print(f"{len(chosen) - len(failed)} passed, {len(failed)} failed{': ' if failed else ''}{', '.join(failed)}")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
