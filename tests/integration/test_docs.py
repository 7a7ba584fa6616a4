"""Runs the commands that the README and the tutorial show, and compares what they print."""

import re
import shutil
from pathlib import Path

from conftest import REPOSITORY, make, run

MARK = "@@@ next command"


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (REPOSITORY / page).read_text(), re.M | re.S)


def run_session(page):
    """In a `console` block, the lines after a command must begin lines of its output, in order. `...` skips some."""
    steps = [
        step.splitlines() for block in blocks(page, "console") for step in re.split(r"^\$ ", block, flags=re.M)[1:]
    ]
    assert steps
    # The mark must leave $? as it was, for the page's `echo $?`.
    script = "".join(f"{command}\nstatus=$?; echo '{MARK}' $status; (exit $status)\n" for command, *_ in steps)
    pieces = re.split(rf"{MARK} (\d+)\n", run("bash", "-c", script, status=None))
    for (command, *shown), output, status in zip(steps, pieces[:-1:2], pieces[1::2], strict=True):
        assert status == "0" or any(re.search("error:|violation", line) for line in shown), f"{command}\n{output}"
        printed = iter(output.splitlines())
        for line in shown:
            if line.strip() not in ["", "..."]:
                start = line.removesuffix("...")
                assert any(each.startswith(start) for each in printed), f"{command}\nlacks: {line}\n{output}"


def test_the_tutorial():
    shutil.copy(REPOSITORY / "examples/tutorial/ring.cu", ".")
    run_session("docs/tutorial.md")


def test_the_readme():
    shutil.copytree(REPOSITORY / "examples", "examples")
    run_session("README.md")


def test_the_make_commands_of_the_readme():
    targets = re.findall(r"^(?:sudo )?make (\w+)", blocks("README.md", "sh")[0], re.M)
    # CI runs `make test` itself, and every test here uses `make install`.
    assert targets == ["demo", "test", "install"]
    assert "\nverified: " in make("demo")


def test_the_readme_lists_every_page_and_no_link_is_broken():
    pages = [REPOSITORY / "README.md", *REPOSITORY.glob("docs/*.md")]
    for page in pages[1:]:
        assert f"(docs/{page.name})" in pages[0].read_text()
    for page in pages:
        prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.S)
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name} links to {path}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", Path(target).read_text(), re.M)
                anchors = [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
                assert anchor in anchors, f"{page.name} links to {path}#{anchor}"
