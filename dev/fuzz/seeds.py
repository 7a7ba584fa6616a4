"""Makes the first inputs of each fuzz target from the repository's files: seeds.py WARPSPIN FOLDER."""

import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

LARGEST_SEED = 8192
COPIED = {
    "ptx": ["tests/data/*/*.ptx", "tests/recordings/*.ptx", "dev/fuzz/seeds/*.ptx"],
    "launch": ["tests/data/launch/*.xml", "tests/kernels/*.xml", "examples/*/launch.xml", "dev/fuzz/seeds/launch.xml"],
    "skeleton": ["tests/data/skeleton/*.xml"],
    "fatbin": ["tests/data/capture/*.fatbin"],
}
WAIT = re.compile(r"(?<= )wait([.\w]*) (\[[^;]*);")
WAIT_LOOP = r"mov.u32 %r0, %r0; { W: mbarrier.try_wait.parity\1.shared.b64 %ok, \2; @!%ok bra W; }"


def setting(kernel: str, name: str, default: str) -> str:
    return str([default, *re.findall(rf"^// {name}: (.*)", kernel, re.MULTILINE)][-1])


def small_kernels() -> Iterator[tuple[str, str, list[str]]]:
    """The name, PTX and flags of each kernel of tests/kernels, with the lines of all its variants."""
    frame = Path("tests/kernels/frame.ptx").read_text()
    for path in sorted(Path("tests/kernels").glob("*.kernels")):
        common, *kernels = path.read_text().split("\n//// ")
        before, _, after = common.partition("\n// kernel\n")
        for index, kernel in enumerate(kernels):
            whole = f"{before}\n// {kernel}\n{after}"
            body, _, module = WAIT.sub(WAIT_LOOP, whole).partition("\n// module\n")
            ptx = frame.replace("@TARGET@", setting(whole, "target", "sm_90a"))
            ptx = ptx.replace("@MODULE@", module).replace("@BODY@", body)
            yield f"{path.stem}-{index}", re.sub(r" *//.*", "", ptx), setting(whole, "flags", "--block 64").split()


def main() -> None:
    warpspin, folder = sys.argv[1], Path(sys.argv[2])
    for target, patterns in COPIED.items():
        (folder / target).mkdir(parents=True, exist_ok=True)
        for path in (path for pattern in patterns for path in Path().glob(pattern)):
            shutil.copy(path, folder / target / "-".join(path.parts))
    for name, ptx, flags in small_kernels():
        path = folder / "ptx" / f"{name}.ptx"
        path.write_text(ptx)
        skeleton = subprocess.run([warpspin, "extract", path, *flags], capture_output=True, check=False).stdout
        if 0 < len(skeleton) <= LARGEST_SEED:
            (folder / "skeleton" / f"{name}.xml").write_bytes(skeleton)


if __name__ == "__main__":
    main()
