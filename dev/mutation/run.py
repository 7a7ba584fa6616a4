"""Runs the kernels of tests/kernels/ against mutants of the checker's rules. `make mutants` starts it."""

import argparse
import json
import os
import random
import re
import resource
import shlex
import shutil
import subprocess
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from mutants import SHARED, Mutant, Source

HERE = Path("dev/mutation")
RULES = [*SHARED, "analysis/rules.c", "models/knowledge.pml", "models/barriers.pml"]
LEAST_PERCENT = 95

# Changes that once passed every test of behaviour. Each must be killed: (file, text before, expression, replacement).
GIVEN = [
    ("extract/outline.c", "MODE_WRITE || ", "op->scope != SCOPE_GPU", "0"),
    ("analysis/flag_phases.c", "oldest = ", "order[place]->bytes", "oldest"),
    ("analysis/phases.c", "|= ", "step->amount != (int32_t)members[step->object]", "0"),
    ("analysis/fingerprint.c", " : ", "operands.words[0]", "0"),
]
# Two more of that kind, which the operators make anyway.
REQUIRED = [
    "models/rules.inc are_pipelined: drop `later.pipe == PIPE_COPY_4X256`",
    "models/rules.inc demand(must_complete, KNOWS_SCOPED): never `must_complete`",
]

# A mutant that is listed as equivalent would run through all its tests. This is enough to catch most wrong entries.
EQUIVALENT_SECONDS = 0.3
# A test that first.txt names for a function starts as if it had killed so many of its mutants.
HINT_KILLS = 25
# SPIN limits the length of an inline, so one verifier cannot hold all the switches.
MUTANTS_PER_VERIFIER = 120
# As in promela/rules.mk. With no optimizer, the loops that clear the tables must go as a whole.
VERIFIER_FLAGS = "-w -DNOBOUNDCHECK -DNOREDUCE -DSAFETY -DNOFAIR -DNOCOMP -DPRINTF -DMURMUR -DMEMLIM=1024"
CLEARING = re.compile(r"for \(l_in = 0;.*\s*\{\s*((the_\w+|reported)\.|m_)\w+\[l_in\] = 0;\s*\}")


def cpu_seconds() -> float:
    own, children = resource.getrusage(resource.RUSAGE_SELF), resource.getrusage(resource.RUSAGE_CHILDREN)
    return own.ru_utime + own.ru_stime + children.ru_utime + children.ru_stime


def run_timed(command: list[str], **options: Any) -> tuple[int, bytes, float]:
    """The exit code, the output and the CPU time of this command alone, whatever else is running."""
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, **options) as process:
        assert process.stdout
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    return process.returncode, output, usage.ru_utime + usage.ru_stime


def hang_limit(seconds: float) -> str:
    return str(int(200 + 5000 * seconds))


@dataclass
class Test:
    name: str
    seconds: float = 0
    hits: bytes = b""  # by number: whether a C mutant would change some value in it
    kills: int = 0


@dataclass
class Listing:
    """The input of one run of the verifier."""

    path: Path
    tests: list[Test] = field(default_factory=list)
    seconds: float = 0
    violations: tuple[object, ...] = ()


class Workshop:
    """Builds and runs mutated programs in one folder."""

    def __init__(self, folder: Path, sources: dict[str, Source], mutant_count: int) -> None:
        self.folder = folder.resolve()
        self.sources = sources
        self.verifier = self.folder / "verifiers/STALL-SMALL/pan"
        self.no_hits = bytes(mutant_count + 1)
        self.objects: list[str] = []
        self.compiler = shlex.split(os.environ["CC"])
        # Each check looks for spin and gcc, and every miss along PATH costs time.
        tools = dict.fromkeys(str(Path(shutil.which(tool) or "/bin/sh").parent) for tool in ("spin", "gcc"))
        self.environment = {"PATH": os.pathsep.join(tools), "TMPDIR": os.environ.get("TMPDIR", "/tmp")}
        for part in ("verifiers", "listings", "models", "tests", "annexes"):
            shutil.rmtree(self.folder / part, ignore_errors=True)
        self.verifier.parent.mkdir(parents=True)
        (self.folder / "listings").mkdir()
        shutil.copytree("models", self.folder / "models")
        shutil.copytree("tests/kernels", self.folder / "tests/kernels")
        real = Path(os.environ["VERIFIERS"]).resolve()
        shutil.copy(real / "STALL-SMALL/spin-version", self.verifier.parent)
        for other in real.iterdir():
            if other.name != "STALL-SMALL":
                (self.folder / "verifiers" / other.name).symlink_to(other)

    def compile(self, source: Path, *flags: str) -> str:
        target = str(self.folder / f"{source.stem}.o")
        command = [*self.compiler, *shlex.split(os.environ["CFLAGS"]), "-w", "-O0", *flags, "-c", "-o", target]
        subprocess.run([*command, source], check=True, env=os.environ | {"CCACHE_DISABLE": "1"})
        return target

    def build_c(self, mutants: list[Mutant]) -> None:
        self.objects = [self.compile(HERE / "switch.c")]
        # The copy of the file that includes these finds them beside itself.
        for path in SHARED:
            (self.folder / path).write_text(self.sources[path].with_switches(mutants, is_pure=True))
        for path in dict.fromkeys(SHARED.get(mutant.path, mutant.path) for mutant in mutants):
            is_pure = path in RULES or all(mutant.operator == "given" for mutant in mutants if mutant.path == path)
            copy = self.folder / Path(path).name
            copy.write_text(self.sources[path].with_switches(mutants, is_pure))
            self.objects.append(self.compile(copy, "-include", str(HERE / "switch.h")))

    def build_verifier(self, mutants: list[Mutant]) -> bool:
        """Makes the smallest verifier with these switches, and links the program. False if it does not compile."""
        for path, source in self.sources.items():
            if source.is_promela:
                (self.folder / path).write_text(source.with_switches(mutants, is_pure=True))
        main = self.folder / "models/switched.pml"
        size = len(self.no_hits)
        main.write_text(
            f'hidden int m_on[{size}], m_note[{size}], m_probing[1], m_argument[2];\n#include "verifier.pml"\n'
        )
        here = self.verifier.parent
        translate = ["spin", "-DSTALL", "-DTIER=SMALL", "-a", str(main)]
        if subprocess.run(translate, cwd=here, capture_output=True).returncode:
            return False
        # Promela has no expression with an effect, so the switches are arrays there, and become C's here.
        moves = (here / "pan.m").read_text()
        moves = re.sub(r"m_on\[(\d+)\]", r"(mutation_active == \1)", moves)
        moves = re.sub(r"m_note\[(\d+)\]", r"MUTATION_NOTE(\1)", moves).replace("m_probing[0]", "mutation_hits")
        (here / "pan.m").write_text('#include "dev/mutation/switch.h"\n' + moves)
        (here / "pan.c").write_text(CLEARING.sub("", (here / "pan.c").read_text()))
        compiler = ["tcc"] if shutil.which("tcc") else self.compiler
        flags = [*VERIFIER_FLAGS.split(), "-I.", "-DVERIFIER", "-Dmain=verifier_main"]
        subprocess.run([*compiler, *flags, "-o", self.verifier, here / "pan.c", HERE / "switch.c"], check=True)
        embedded = self.compile(Path("promela/ready_made.c"), f'-DVERIFIERS="{here.parent}"')
        link = [*self.compiler, "-s", "-o", str(self.folder / "warpspin"), embedded, *self.objects]
        subprocess.run(link + shlex.split(os.environ["OBJECTS"]), check=True)
        return True

    def run_test(self, test: Test, **settings: str) -> tuple[bool, float]:
        """Whether it passes, and its CPU time."""
        command = [str(self.folder / "kernels"), f"kernels/{test.name}"]
        code, _, seconds = run_timed(command, cwd=self.folder, env=self.environment | settings)
        return not code, seconds

    def search(self, listing: Listing, **settings: str) -> tuple[tuple[object, ...], float]:
        """What the checker reads of the verifier's output, less the statistics, and the CPU time."""
        command = [str(self.verifier), *listing.path.name.split()[1:]]
        with listing.path.open("rb") as words:
            code, output, seconds = run_timed(command, stdin=words, env=settings)
        lines = output.partition(b"(Spin Version")[0].splitlines()
        return (code, *(line for line in lines if b"assertion violated" not in line)), seconds

    def cleared_hits(self, name: str) -> Path:
        path = self.folder / f"listings/{name}.hits"
        path.write_bytes(self.no_hits)
        return path

    def annex(self, name: str) -> "Workshop":
        """Another workshop within this one, so that several verifiers can be in use at once."""
        other = Workshop(self.folder / "annexes" / name, self.sources, len(self.no_hits) - 1)
        other.objects = self.objects
        (other.folder / "kernels").symlink_to(self.folder / "kernels")
        return other


class Campaign:
    def __init__(
        self, workshop: Workshop, tests: list[Test], earlier_killers: dict[str, str | None], patience: float
    ) -> None:
        self.workshop = workshop
        self.tests = tests
        self.listings: list[Listing] = []
        self.earlier_killers = earlier_killers
        self.near_kills: Counter[tuple[int, str, str]] = Counter()  # by line (0: any), function and test
        for line in (HERE / "first.txt").read_text().splitlines():
            function, *names = line.split()
            self.near_kills.update({(0, function, name): HINT_KILLS for name in names})
        self.patience = patience
        self.equivalent = equivalent_keys()
        self.killers: dict[Mutant, str | None] = {}

    def record_test(self, test: Test) -> None:
        folder = self.workshop.folder / "listings" / test.name
        folder.mkdir()
        hits = self.workshop.cleared_hits(test.name)
        passes, test.seconds = self.workshop.run_test(test, MUTATION_HITS=str(hits), MUTATION_LISTINGS=str(folder))
        if not passes:
            sys.exit(f"mutants: kernels/{test.name} fails with no mutant")
        test.hits = hits.read_bytes()

    def record(self, pool: ThreadPoolExecutor) -> None:
        """Runs each test with every mutant off, and keeps the C mutants that it meets and its verifiers' inputs."""
        list(pool.map(self.record_test, self.tests))
        listings: dict[bytes, Listing] = {}
        for test in self.tests:
            for path in sorted((self.workshop.folder / "listings" / test.name).iterdir()):
                # The first 16 bytes share out the search, and say how much memory happened to be left.
                words = path.read_bytes()
                listings.setdefault(words[:12] + words[16:], Listing(path)).tests.append(test)
        self.listings = list(listings.values())
        for listing, found in zip(self.listings, pool.map(self.workshop.search, self.listings), strict=True):
            listing.violations, listing.seconds = found

    def promise(self, mutant: Mutant, test: Test) -> tuple[bool, float]:
        """Sorts first the test that killed this mutant before, then those with most kills nearby for their time."""
        is_earlier = self.earlier_killers.get(mutant.key) == test.name
        in_line, in_function = (self.near_kills[line, mutant.function, test.name] for line in (mutant.line, 0))
        return not is_earlier, test.seconds / (1 + test.kills**0.5 + 3 * in_function**0.5 + 20 * in_line)

    def c_suspects(self, mutant: Mutant) -> list[Test]:
        """The tests in which the mutant changes something. Any other runs as it does without."""
        tests = [test for test in self.tests if test.hits[mutant.number]]
        return sorted(tests, key=lambda test: self.promise(mutant, test))

    def promela_suspects(self, workshop: Workshop, mutant: Mutant, listings: list[Listing]) -> Iterator[Test]:
        """The tests in which the mutant changes what the verifier prints for one of these listings."""
        pairs = [(test, listing) for listing in listings for test in listing.tests]
        tried: set[str] = set()
        changed: dict[Path, bool] = {}
        for test, listing in sorted(pairs, key=lambda pair: self.promise(mutant, pair[0])):
            if test.name in tried:
                continue
            if listing.path not in changed:
                settings = {"MUTATION_ACTIVE": str(mutant.number), "MUTATION_LIMIT_MS": hang_limit(listing.seconds)}
                changed[listing.path] = workshop.search(listing, **settings)[0] != listing.violations
            if changed[listing.path]:
                tried.add(test.name)
                yield test

    def attack(self, workshop: Workshop, mutant: Mutant, suspects: Iterable[Test]) -> None:
        self.killers[mutant] = None
        seconds_left = EQUIVALENT_SECONDS if mutant.key in self.equivalent else self.patience
        for test in suspects:
            settings = {"MUTATION_ACTIVE": str(mutant.number), "MUTATION_LIMIT_MS": hang_limit(test.seconds)}
            passes, seconds = workshop.run_test(test, **settings)
            seconds_left -= seconds
            if not passes:
                self.killers[mutant] = test.name
                test.kills += 1
                self.near_kills.update([(mutant.line, mutant.function, test.name), (0, mutant.function, test.name)])
            if self.killers[mutant] or seconds_left < 0:
                break
        with (self.workshop.folder / "log").open("a") as log:
            print(f"{cpu_seconds():.2f} s\t{self.killers[mutant]}\t{mutant.line}\t{mutant.key}", file=log)

    def attack_c(self, mutant: Mutant) -> None:
        self.attack(self.workshop, mutant, self.c_suspects(mutant))

    def attack_promela(self, mutants: list[Mutant]) -> None:
        workshop = self.workshop.annex(f"{mutants[0].number}-{len(mutants)}")
        if not workshop.build_verifier(mutants):
            if len(mutants) == 1:
                print(f"does not compile, not counted: {mutants[0].key}")
            else:
                self.attack_promela(mutants[::2])
                self.attack_promela(mutants[1::2])
            return
        hits = {}
        for listing in self.listings:
            path = workshop.cleared_hits("probe")
            if workshop.search(listing, MUTATION_HITS=str(path))[0] != listing.violations:
                sys.exit(f"mutants: the switches change the search of {listing.path} while they are off")
            hits[listing.path] = path.read_bytes()
        for mutant in mutants:
            listings = [listing for listing in self.listings if hits[listing.path][mutant.number]]
            self.attack(workshop, mutant, self.promela_suspects(workshop, mutant, listings))


def kernel_tests(pattern: str) -> list[Test]:
    names = (
        f"{path.stem}.{name}"
        for path in sorted(Path("tests/kernels").glob("*.kernels"))
        for name in re.findall(r"^//// (\w+):", path.read_text(), re.MULTILINE)
    )
    return [Test(name) for name in dict.fromkeys(names) if re.search(pattern, name)]


def equivalent_keys() -> set[str]:
    lines = (HERE / "equivalent.txt").read_text().splitlines()
    return {line.strip() for line in lines if line.startswith(" ")}


def write_hints(path: Path, mutants: list[Mutant], killers: dict[str, str | None]) -> None:
    by_function: dict[str, set[str]] = {}
    for mutant in mutants:
        if killer := killers.get(mutant.key):
            by_function.setdefault(mutant.function, set()).add(killer)
    path.write_text("".join(f"{function} {' '.join(sorted(names))}\n" for function, names in by_function.items()))


def share(killed: int, total: int) -> str:
    return f"{killed}/{total} {100 * killed / max(total, 1):5.1f}%".rjust(20)


def print_table(killers: dict[Mutant, str | None], aside: set[str], row_of: Callable[[Mutant], str]) -> None:
    for row in dict.fromkeys(map(row_of, killers)):
        mutants = [mutant for mutant in killers if row_of(mutant) == row]
        killed = sum(killers[mutant] is not None for mutant in mutants)
        left = sum(killers[mutant] is not None or mutant.key not in aside for mutant in mutants)
        print(f"{row:24}{share(killed, len(mutants))}{share(killed, left)}")
    print()


def report(killers: dict[Mutant, str | None], known: set[str]) -> bool:
    aside = equivalent_keys()
    survivors = [mutant for mutant, killer in killers.items() if not killer and mutant.key not in aside]
    for mutant in survivors:
        print(f"{mutant.path}:{mutant.line}: survived: {mutant.name}")
    print(f"\n{'killed':24}{'of all':>20}{'less equivalent':>20}")
    print_table(killers, aside, lambda mutant: mutant.operator)
    print_table(killers, aside, lambda mutant: mutant.path)
    print_table(killers, aside, lambda mutant: "total")
    print(f"{cpu_seconds():.0f} s of CPU time")
    for key in sorted(aside - known):
        print(f"equivalent.txt lists what is no mutant: {key}")
    faults = [
        f"listed as equivalent, but killed: {each.key}" for each in killers if killers[each] and each.key in aside
    ]
    faults += [f"must be killed: {each.key}" for each in survivors if each.operator == "given" or each.key in REQUIRED]
    faults += [f"no longer a mutant; update REQUIRED: {key}" for key in REQUIRED if key not in known]
    killed = sum(killer is not None for killer in killers.values())
    if 100 * killed < LEAST_PERCENT * (killed + len(survivors)):
        faults.append(f"fewer than {LEAST_PERCENT}% of the mutants that are not equivalent were killed")
    for fault in faults:
        print(f"mutants: {fault}", file=sys.stderr)
    return not faults


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the mutants are built")
    parser.add_argument("--also", action="append", default=[], metavar="FILE.c", help="mutate this file too")
    parser.add_argument("--only", default="", metavar="REGEX", help="take the mutants whose file and name match")
    parser.add_argument("--tests", default="", metavar="REGEX", help="run the kernels whose TOPIC.NAME matches")
    parser.add_argument("--survivors", action="store_true", help="take the mutants that no earlier run has killed")
    parser.add_argument("--patience", type=float, default=5, metavar="SECONDS", help="the CPU time for one mutant")
    parser.add_argument("--jobs", type=int, default=1, metavar="N", help="how many mutants to try at once")
    parser.add_argument("--sample", type=int, metavar="N", help="take N of the mutants, uniformly")
    parser.add_argument("--seed", type=int, default=1, help="the seed of the sample")
    return parser.parse_args()


def main() -> int:
    options = parse_options()
    sources = {path: Source(path) for path in RULES + options.also + [given[0] for given in GIVEN]}
    found = [mutant for path in RULES + options.also for mutant in sources[path].mutants()]
    found += [sources[path].given_mutant(*change) for path, *change in GIVEN if path not in options.also]
    memory = options.folder / "killers.json"
    earlier = json.loads(memory.read_text()) if memory.exists() else {}
    mutants = [
        replace(mutant, number=number)
        for number, mutant in enumerate(found, 1)
        if re.search(options.only, mutant.key) and not (options.survivors and earlier.get(mutant.key))
    ]
    if options.sample:
        sample = random.Random(options.seed).sample(mutants, min(options.sample, len(mutants)))
        mutants = sorted(sample, key=lambda mutant: mutant.number)
    print(f"{len(mutants)} of {len(found)} mutants; {options.folder}/log shows the progress", flush=True)
    (options.folder / "log").write_text("")

    in_promela = [mutant for mutant in mutants if sources[mutant.path].is_promela]
    in_c = [mutant for mutant in mutants if not sources[mutant.path].is_promela]
    workshop = Workshop(options.folder, sources, len(found))
    workshop.build_c(in_c)
    if not workshop.build_verifier([]):
        sys.exit("mutants: SPIN refuses the library with no mutant")
    campaign = Campaign(workshop, kernel_tests(options.tests), earlier, options.patience)
    verifiers = -(-len(in_promela) // MUTANTS_PER_VERIFIER)
    with ThreadPoolExecutor(options.jobs) as pool:
        campaign.record(pool)
        jobs = [pool.submit(campaign.attack_promela, in_promela[index::verifiers]) for index in range(verifiers)]
        jobs += [pool.submit(campaign.attack_c, mutant) for mutant in in_c]
        for job in jobs:
            job.result()

    killers = {mutant: campaign.killers[mutant] for mutant in mutants if mutant in campaign.killers}
    earlier |= {mutant.key: killer for mutant, killer in killers.items()}
    memory.write_text(json.dumps(earlier, indent=0))
    write_hints(options.folder / "first.txt", found, earlier)
    return 0 if report(killers, {mutant.key for mutant in found}) else 1


if __name__ == "__main__":
    sys.exit(main())
