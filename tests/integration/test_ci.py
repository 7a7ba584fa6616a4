"""The CMake function, and the shell steps of the GitHub Actions example."""

import json
import shutil
from pathlib import Path

import pytest
import yaml
from conftest import REPOSITORY, run


def test_ctest_passes_until_a_barrier_is_lost():
    shutil.copytree(REPOSITORY / "examples/cmake", "my project")
    run("cmake", "-S", "my project", "-B", "build")
    run("cmake", "--build", "build")
    assert "0 tests failed out of 2" in run("ctest", "--test-dir", "build", "-L", "warpspin", "--output-on-failure")

    # The program loses its second barrier, and the variant that should lack it gets it.
    source = Path("my project/transpose.cu")
    source.write_text(source.read_text().replace("#ifndef", "#ifdef"))
    run("cmake", "--build", "build")
    output = run("ctest", "--test-dir", "build", "--output-on-failure", status=8)
    assert "2 tests failed out of 2" in output
    assert "[shared_race]" in output


def test_a_misused_cmake_function_says_so():
    Path("CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.22)\nproject(p NONE)\nfind_package(warpspin REQUIRED)\n"
        "warpspin_add_test(NAME n INPUT kernel.cu ARGS 3)\n"
    )
    assert "takes either TARGET with ARGS" in run("cmake", "-B", "build", status=1)


@pytest.mark.parametrize("change", ["breaks", "mends", "keeps"])
def test_the_workflow_fails_only_a_pull_request_that_brings_a_race(tmp_path, change):
    breaks = change == "breaks"
    broken = (REPOSITORY / "examples/tutorial/ring.cu").read_text()
    free, read = "        arrive(ring.empty[stage]);\n", "        sum += ring.data[stage][lane];\n"
    fixed = broken.replace(free + read, read + free)
    run("git", "init", "-q")
    for text in {"breaks": [fixed, broken], "mends": [broken, fixed], "keeps": [broken, "\n" + broken]}[change]:
        Path("ring.cu").write_text(text)
        run("git", "add", "ring.cu")
        run("git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", "commit", "-qm", "Change")

    workflow = yaml.safe_load((REPOSITORY / "examples/github/warpspin.yml").read_text())
    steps = {step.get("id"): step.get("run") for step in workflow["jobs"]["check"]["steps"]}
    (tmp_path / "temp").mkdir()
    runner = {"RUNNER_TEMP": str(tmp_path / "temp"), "GITHUB_OUTPUT": "output", "GITHUB_STEP_SUMMARY": "summary"}
    for step in ["compile", "compare"]:
        run("bash", "-eo", "pipefail", "-c", steps[step], **workflow["env"], **runner)

    assert Path("output").read_text() == f"status={int(breaks)}\n"
    assert {"breaks": "1 introduced", "mends": "1 fixed", "keeps": "1 remaining"}[change] in Path(
        "warpspin.md"
    ).read_text()
    results = json.loads(Path("warpspin.sarif").read_text())["runs"][0]["results"]
    places = [result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] for result in results]
    assert places == ["ring.cu"] * breaks
