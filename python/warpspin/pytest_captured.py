"""The side of `pytest --warpspin` that runs under capture: it lists the tests, or runs one."""

import json
import os
from collections.abc import Generator
from pathlib import Path
from types import ModuleType
from typing import Any

import pytest

from . import command, unlaunched
from .imports import after_import

OUTCOME = Path(os.environ["WARPSPIN_PYTEST_OUTCOME"])
TEST = os.environ["WARPSPIN_PYTEST_TEST"]

# No kernel runs, so these would end a test at its first results, before its later launches.
COMPARISONS = {
    "torch": ["allclose"],
    "torch.testing": ["assert_close", "assert_allclose"],
    "triton.testing": ["assert_close"],
    "numpy": ["allclose"],
    "numpy.testing": ["assert_allclose", "assert_almost_equal", "assert_array_almost_equal", "assert_array_equal"],
    "cupy": ["allclose"],
}

outcome: dict[str, Any] = {"errors": {}}


def pass_comparisons(module: ModuleType) -> None:
    for name in COMPARISONS[module.__name__]:
        setattr(module, name, lambda *_, **_options: True)


for module_name in COMPARISONS:
    after_import(module_name, pass_comparisons)


@pytest.hookimpl(tryfirst=True)
def pytest_collection(session: pytest.Session) -> None:
    """Of a large suite, only the test's own file is imported."""
    path = session.config.rootpath / TEST.partition("::")[0]
    if TEST and path.is_file():
        session.config.args = [str(path)]


def pytest_collectreport(report: pytest.CollectReport) -> None:
    if report.failed:
        outcome["errors"][report.nodeid] = report.longreprtext
        outcome.update(error=report.longreprtext, is_assertion=False)


@pytest.hookimpl(tryfirst=True)
def pytest_runtestloop(session: pytest.Session) -> bool:
    outcome["tests"] = {item.nodeid: str(item.path) for item in session.items}
    for item in session.items:
        if item.nodeid == TEST:
            session.config.hook.pytest_runtest_protocol(item=item, nextitem=None)
    if TEST and TEST not in outcome["tests"]:
        outcome.setdefault("error", "The test was not found again; its name must be the same in every run.")
        outcome["is_assertion"] = False
    return True


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport(call: pytest.CallInfo[None]) -> Generator[None, Any, Any]:
    report = yield
    if hasattr(report, "wasxfail"):
        outcome["expected_to_fail"] = report.wasxfail
    elif report.skipped:
        outcome["skipped"] = report.longrepr[2].removeprefix("Skipped: ")
    elif call.excinfo and "error" not in outcome:
        outcome.update(error=report.longreprtext, is_assertion=call.excinfo.errisinstance(AssertionError))
        for kernel in unlaunched.named_in(call.excinfo.tb):
            command.tell(command.UNLAUNCHED, kernel)
    return report


def pytest_sessionfinish() -> None:
    OUTCOME.write_text(json.dumps(outcome))
