"""Runs every inline PTX statement of the toolkit's cuda/__ptx headers, each in a CTA of its own."""

import json
import re
import shutil
from pathlib import Path

from conftest import run

STATEMENT = re.compile(r'\basm(?:\s+volatile)?\s*\(\s*((?:"(?:[^"\\]|\\.)*"\s*)+)(.*?)\);', re.DOTALL)
REGISTERS = {"h": "%h", "r": "%r", "l": "%l", "f": "%f", "d": "%d"}
REFUSAL = re.compile(r"'([^']+)'[^'\n]* is not modelled")

# A result that is not modelled shows only where it steers an address.
USE = "and.b32 %r0, %r0, 1; mad.wide.u32 %global, %r0, 1, %global; ld.global.u8 %h0, [%global];"


def statements(header: Path) -> list[str]:
    """Each with registers for its operands. Shared addresses and global pointers are valid, and the rest is 0."""
    found = []
    for strings, operands in STATEMENT.findall(header.read_text()):
        text = "".join(json.loads(string) for string in re.findall(r'"(?:[^"\\]|\\.)*"', strings))
        names = []
        for index, (kind, value) in enumerate(re.findall(r'"[=+]?(\w)"\((\w*)', operands)):
            pointer = {"r": "%shared", "l": "%global"}.get(kind) if value.startswith("__as_ptr") else None
            names.append("1" if kind == "n" else pointer or f"{REGISTERS[kind]}{index}")
        found.append(re.sub(r"%%|%(\d+)", lambda match, names=names: names[int(match[1])] if match[1] else "%", text))
    return found


def kernel(forms: list[str]) -> str:
    labels = ", ".join(f"FORM{index}" for index in range(len(forms)))
    zeros = "".join(f"mov.b32 %r{index}, 0; mov.b64 %l{index}, 0; mov.b16 %h{index}, 0;\n" for index in range(8))
    # Special registers such as %smid have no value that could be known.
    used = [form if form.startswith("mov.") else f"{form}\n{USE}" for form in forms]
    cases = "".join(f"FORM{index}:\n{form}\nret;\n" for index, form in enumerate(used))
    return f""".version 9.0
.target sm_103a
.address_size 64
.entry forms(.param .u64 out) {{
.shared .align 1024 .b8 data[1024];
.reg .b16 %h<140>; .reg .b32 %r<140>, %shared, %cta; .reg .b64 %l<140>, %global; .reg .f32 %f<140>; .reg .f64 %d<140>;
ld.param.u64 %global, [out];
mov.u32 %shared, data;
mov.u32 %cta, %ctaid.x;
{zeros}TABLE: .branchtargets {labels};
brx.idx %cta, TABLE;
{cases}}}
"""


def refused(forms: list[str]) -> set[str]:
    Path("forms.ptx").write_text(kernel(forms))
    skeleton = run("warpspin", "extract", "forms.ptx", "--grid", str(len(forms)), "--block", "32")
    return set(REFUSAL.findall(skeleton))


def test_a_refused_form_is_noticed() -> None:
    assert refused(["fence.sc.cta;", "fence.novel.cta;", "not.novel.b32 %r0, %r1;"]) == {
        "fence.novel.cta",
        "not.novel.b32",
    }


def test_no_form_of_the_toolkit_is_refused() -> None:
    toolkit = Path(shutil.which("nvcc") or "").resolve().parents[1]
    folder = next(toolkit.glob("**/cuda/__ptx/instructions"))
    by_header = [forms for header in sorted(folder.rglob("*.h")) if (forms := statements(header))]
    assert sum(map(len, by_header)) > 1000
    assert sorted(form for forms in by_header for form in refused(forms)) == []
