"""`pytest --warpspin` checks the launches of each test, in the place of its results.

The capture library must be in a process from its start, and one verdict covers all that a process does. So this pytest
only reports: another one collects the tests, and one for each test runs it under `warpspin check`. Those load
pytest_captured.py.
"""

import json
import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import pytest

from .checker import VERDICTS, find_program
from .errors import Error
from .startup import serve_torch_and_triton

# Through these the captured pytest learns where to write what happened, and which test to run.
OUTCOME_SETTING = "WARPSPIN_PYTEST_OUTCOME"
TEST_SETTING = "WARPSPIN_PYTEST_TEST"


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("warpspin")
    group.addoption("--warpspin", action="store_true", help="check each test's kernel launches, with no GPU")
    group.addoption("--warpspin-flags", default="", metavar="FLAGS", help="for `warpspin check`, such as '--sms 4'")


def is_reporting(options: Any) -> bool:
    return bool(options.warpspin) and OUTCOME_SETTING not in os.environ


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    """A conftest.py may ask for the device."""
    if is_reporting(early_config.known_args_namespace):
        serve_torch_and_triton()


def run_captured(config: pytest.Config, test: str | None) -> tuple[subprocess.CompletedProcess[str], Any]:
    """With no test, it collects. The outcome is None if the captured pytest was stopped."""
    with tempfile.TemporaryDirectory(prefix="warpspin-") as folder:
        outcome = Path(folder, "outcome.json")
        inner = [sys.executable, "-m", "pytest", *config.invocation_params.args, "-p", "warpspin.pytest_captured"]
        inner += ["-o", f"cache_dir={folder}/cache", *(["-n0"] if config.pluginmanager.hasplugin("xdist") else [])]
        flags = shlex.split(config.option.warpspin_flags)
        done = subprocess.run(
            [find_program(), "check", *flags, "--", *inner],
            cwd=config.invocation_params.dir,
            env=os.environ | {OUTCOME_SETTING: str(outcome), TEST_SETTING: test or ""},
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )
        return done, json.loads(outcome.read_text()) if outcome.exists() else None


class CheckedTest(pytest.Item):
    def runtest(self) -> None:
        done, outcome = run_captured(self.config, self.nodeid)
        outcome = outcome or {}
        error = outcome.get("error", "")
        verdict = VERDICTS.get(done.returncode)
        self.add_report_section("call", "warpspin", done.stdout if verdict == "passed" else "")
        unbroken_report = " ".join(done.stdout.split())
        is_excused = outcome.get("is_assertion") and "results that were never computed" in unbroken_report
        if verdict == "passed" and (not error or is_excused):
            return
        if "expected_to_fail" in outcome:
            pytest.xfail(outcome["expected_to_fail"])
        if not verdict and "skipped" in outcome:
            pytest.skip(outcome["skipped"])
        if not verdict and not error and ("launched no kernel:" in done.stderr or "no CUDA code" in done.stderr):
            pytest.skip("it launches no kernel")
        heading = f"warpspin: {verdict}" if verdict in ("violation", "inconclusive") else "warpspin: the test broke off"
        shown_error = "" if verdict == "violation" else error
        pytest.fail("\n".join(filter(None, [heading, done.stdout, done.stderr, shown_error])), pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name


@pytest.hookimpl(tryfirst=True)
def pytest_collection(session: pytest.Session) -> bool | None:
    config = session.config
    if not is_reporting(config.option) or config.pluginmanager.hasplugin("dsession"):
        return None
    try:
        done, outcome = run_captured(config, None)
    except (Error, OSError) as error:
        raise pytest.UsageError(f"warpspin: {error}") from None
    if not outcome:
        raise pytest.UsageError(f"the tests could not be collected: {done.stderr.strip()}")
    for node, text in outcome["errors"].items():
        config.hook.pytest_collectreport(report=pytest.CollectReport(node, "failed", text, []))
    session.items = [
        CheckedTest.from_parent(session, name=test.partition("::")[2], nodeid=test, path=Path(path))
        for test, path in outcome["tests"].items()
    ]
    config.hook.pytest_collectreport(report=pytest.CollectReport("", "passed", None, list(session.items)))
    config.hook.pytest_collection_finish(session=session)
    session.testscollected = len(session.items)
    return True
