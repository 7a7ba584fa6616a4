"""Finds the mutants of a C or Promela file, and writes the file with switches that turn each on."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

TOKEN = re.compile(
    r"""(?P<skip>/\*.*?\*/|\\\n|\s+)|\#\s*define\s+\w+(\([\w, ]*\))?|\#[^\n]*|"(\\.|[^"])*"|\w+"""
    r"|::|->|\+\+|--|<<|>>|&&|\|\||[-+|&^<>=!]=|.",
    re.DOTALL,
)
ASSIGNMENTS = ("=", "+=", "-=", "|=", "&=", "^=")
RELATIONS = {"==": "!=", "!=": "==", "<": "<=", "<=": "<", ">": ">=", ">=": ">"}
PROMELA_SEPARATORS = (";", "->", "::", "if", "fi", "do", "od", "else", "break", "EACH_MEMBER")
# Both C and Promela read these. Their mutants go into the C code alone, through the file that includes them.
SHARED = {"models/rules.inc": "analysis/rules.c", "models/rules.h": "analysis/rules.c"}


@dataclass(frozen=True)
class Node:
    """A token, or a pair of brackets with the nodes between them."""

    text: str  # the token, or the opening bracket
    start: int
    end: int
    inside: tuple["Node", ...] = ()


Nodes = tuple[Node, ...]


@dataclass(frozen=True)
class Change:
    operator: str
    start: int
    end: int
    text: str
    words: str


@dataclass(frozen=True)
class Site:
    """What a switch encloses: a whole `value`, `condition`, `argument`, `increment` or `statement`, or a `part`."""

    kind: str
    start: int
    end: int
    call: int = 0  # of an argument: where its call starts
    position: int = 0  # and which of the arguments it is


@dataclass(frozen=True)
class Mutant:
    path: str
    line: int
    name: str  # the function and the change: it outlasts edits elsewhere in the file
    operator: str
    site: Site
    text: str  # what takes the site's place
    number: int = 0

    @property
    def function(self) -> str:
        return self.name.partition(":")[0].replace(" ", "")

    @property
    def key(self) -> str:
        return f"{self.path} {self.name}"


def parse(text: str) -> Nodes:
    stack: list[list[Node]] = [[]]
    for match in TOKEN.finditer(text):
        node = Node(match[0], match.start(), match.end())
        if match["skip"]:
            continue
        if node.text in "([{":
            stack.append([node])
        elif node.text in ")]}":
            opening, *inside = stack.pop()
            stack[-1].append(Node(opening.text, opening.start, node.end, tuple(inside)))
        else:
            stack[-1].append(node)
    return tuple(stack[0])


def split(nodes: Nodes, *separators: str) -> list[Nodes]:
    cuts = [-1, *(index for index, node in enumerate(nodes) if node.text in separators), len(nodes)]
    return [nodes[cuts[index] + 1 : cuts[index + 1]] for index in range(len(cuts) - 1)]


def find(nodes: Nodes, *texts: str) -> int | None:
    return next((index for index, node in enumerate(nodes) if node.text in texts), None)


def one_line(text: str) -> str:
    return " ".join(re.sub(r"/\*.*?\*/|\\\n", " ", text, flags=re.DOTALL).split())


def successors(families: list[list[str]]) -> dict[str, str]:
    return {name: each[(at + 1) % len(each)] for each in families if len(each) > 1 for at, name in enumerate(each)}


def c_constants(text: str) -> dict[str, str]:
    """Each constant of the file, and the next one with the same prefix."""
    families: dict[str, list[str]] = {}
    for name in dict.fromkeys(re.findall(r"\b[A-Z]+_[A-Z0-9_]+\b(?! ?\()", text)):
        families.setdefault(name.split("_")[0], []).append(name)
    return successors(list(families.values()))


def promela_constants(folder: Path) -> dict[str, str]:
    """Each constant of the library, and the next one in its paragraph that has its prefix and another value."""
    swaps = {}
    text = "\n\n".join((folder / name).read_text() for name in ("ops.h", "steps.h", "barriers.pml"))
    for paragraph in text.split("\n\n"):
        family = re.findall(r"^#define (([A-Z]+)_\w+) (\d+\b|\(1 << \d+\))", paragraph, re.MULTILINE)
        for at, (name, prefix, value) in enumerate(family):
            others = [other for other, *rest in family[at:] + family[:at] if rest[0] == prefix and rest[1] != value]
            if others:
                swaps[name] = others[0]
    return swaps


class Source:
    def __init__(self, path: str) -> None:
        self.path = path
        self.text = Path(path).read_text()
        self.is_promela = path.endswith(".pml")
        self.constants = promela_constants(Path(path).parent) if self.is_promela else c_constants(self.text)
        self.arguments: set[Site] = set()  # of inlines; mutants() finds them

    def quote(self, nodes: Nodes) -> str:
        return one_line(self.text[nodes[0].start : nodes[-1].end])

    def change(self, operator: str, nodes: Nodes, text: str, verb: str) -> Change:
        return Change(operator, nodes[0].start, nodes[-1].end, text, f"{verb} `{self.quote(nodes)}`")

    # ---- Expressions ----

    def condition_changes(self, nodes: Nodes) -> Iterator[Change]:
        yield self.change("negate condition", nodes, f"!({self.quote(nodes)})", "negate")
        yield self.change("fix condition", nodes, "1", "always")
        yield self.change("fix condition", nodes, "0", "never")
        yield from self.changes(nodes)

    def changes(self, nodes: Nodes) -> Iterator[Change]:
        """Takes an expression apart at its loosest operator."""
        if find(nodes, ",") is not None:
            for part in split(nodes, ","):
                yield from self.changes(part)
            return
        choice = find(nodes, "->" if self.is_promela else "?")
        if choice is not None:
            colon = choice + (find(nodes[choice:], ":") or 0)
            yield from self.condition_changes(nodes[:choice])
            yield from self.changes(nodes[choice + 1 : colon])
            yield from self.changes(nodes[colon + 1 :])
            return
        for operator, neutral in (("||", "0"), ("&&", "1"), ("|", "0")):
            if find(nodes, operator) is not None:
                for part in split(nodes, operator):
                    yield self.change("drop operand", part, neutral, "drop")
                    yield from self.changes(part)
                return
        for at, node in enumerate(nodes):
            context = self.quote(nodes)
            if node.text in RELATIONS:
                swap = RELATIONS[node.text]
                text = f"{self.quote(nodes[:at])} {swap} {self.quote(nodes[at + 1 :])}"
                yield self.change("swap relation", nodes, text, f"{node.text} to {swap} in")
            elif node.text in self.constants:
                swap = self.constants[node.text]
                where = f" in `{context}`" if len(nodes) > 1 else ""
                yield Change("swap constant", node.start, node.end, swap, f"{node.text} to {swap}{where}")
            elif node.text == "~":
                yield self.change("drop operand", split(nodes[at:], "&", "|")[0], "(-1)", "drop")
            if at and nodes[at - 1].text in ("EITHER", "demand"):
                condition = split(node.inside, ",")[0]
                yield from self.condition_changes(condition)
                yield from self.changes(node.inside[len(condition) + 1 :])
            else:
                yield from self.changes(node.inside)

    def at_site(self, kind: str, nodes: Nodes) -> Iterator[tuple[Site, Change]]:
        for change in self.condition_changes(nodes) if kind == "condition" else self.changes(nodes):
            yield Site(kind, nodes[0].start, nodes[-1].end), change

    # ---- Statements ----

    def simple_statement(self, nodes: Nodes, end: int) -> Iterator[tuple[Site, Change]]:
        drop = self.change("drop statement", nodes, "", "drop")
        equals = find(nodes, *ASSIGNMENTS)
        if self.is_promela and equals is not None:
            # `x = x` is no more statements for the d_step, and shows whether the assignment changes anything.
            value = Site("value", nodes[equals + 1].start, end)
            yield value, replace(drop, start=value.start, text=self.quote(nodes[:equals]))
        elif self.is_promela and nodes[-1].text in ("++", "--"):
            yield Site("increment", nodes[0].start, end), drop
        else:
            yield Site("statement", nodes[0].start, end), drop
        if equals is not None:
            yield from self.at_site("value", nodes[equals + 1 :])
        elif len(nodes) == 2:
            for position, argument in enumerate(filter(None, split(nodes[1].inside, ","))):
                site = Site("value", argument[0].start, argument[-1].end)
                if self.is_promela:
                    site = replace(site, kind="argument", call=nodes[0].start, position=position)
                    self.arguments.add(site)
                for change in self.changes(argument):
                    yield site, change

    def promela_block(self, nodes: Nodes) -> Iterator[tuple[Site, Change]]:
        for part in split(tuple(node for node in nodes if not node.text.startswith("#")), *PROMELA_SEPARATORS):
            if not part:
                continue
            is_call = len(part) == 2 and part[1].text == "(" and part[0].text.islower()
            if part[-1].text == "{":
                yield from self.promela_block(part[-1].inside)
            elif is_call or part[-1].text in ("++", "--") or find(part, "=") is not None:
                yield from self.simple_statement(part, part[-1].end)
            else:
                yield from self.at_site("condition", part)

    def c_block(self, nodes: Nodes) -> Iterator[tuple[Site, Change]]:
        while nodes:
            first, length = nodes[0].text, 1
            if first == "{":
                yield from self.c_block(nodes[0].inside)
            elif first in ("if", "while", "for", "switch") or "EACH" in first:
                length = 2
                if first in ("if", "while"):
                    yield from self.at_site("condition", nodes[1].inside)
            elif first in ("case", "default"):
                length += find(nodes, ":") or 0
            elif first != "else" and not first.startswith("#"):
                length += find(nodes, ";") or 0
                yield from self.c_statement(nodes[: length - 1], nodes[length - 1].end)
            nodes = nodes[length:]

    def c_statement(self, nodes: Nodes, end: int) -> Iterator[tuple[Site, Change]]:
        if len(nodes) < 2 or nodes[0].text == "assert":
            return
        if nodes[0].text == "return":
            yield from self.at_site("value", nodes[1:])
        elif nodes[0].text.isidentifier() and (nodes[1].text.isidentifier() or nodes[1].text == "*"):
            for declarator in split(nodes, ","):
                value = split(declarator, "=")[-1]
                if value != declarator and value[0].text != "{":
                    yield from self.at_site("value", value)
        else:
            yield from self.simple_statement(nodes, end)

    def macros(self) -> Iterator[tuple[str, Nodes]]:
        """Those that are one expression in brackets."""
        nodes = parse(self.text)
        for at, node in enumerate(nodes):
            if macro := re.match(r"#define (\w+)", node.text):
                end = node.end + len(re.split(r"(?<!\\)\n", self.text[node.end :], maxsplit=1)[0])
                body = tuple(other for other in nodes[at + 1 :] if other.start < end)
                if len(body) == 1 and body[0].text == "(":
                    yield macro[1], body

    def shared_definitions(self) -> Iterator[tuple[str, Nodes]]:
        """The macros of rules.h, or the named conditions and the demands of rules.inc."""
        yield from self.macros()
        for statement in split(parse(self.text), ";")[:-1]:
            if statement[0].text == "demand":
                condition, knowledge, *_ = split(statement[1].inside, ",")
                yield f"demand({self.quote(condition)}, {self.quote(knowledge)})", statement
            else:
                yield statement[1].text, statement[3:]

    def definitions(self) -> Iterator[tuple[str, Iterator[tuple[Site, Change]]]]:
        if self.path in SHARED:
            for name, nodes in self.shared_definitions():
                yield name, ((Site("part", change.start, change.end), change) for change in self.changes(nodes))
            return
        for name, body in self.macros() if self.is_promela else ():
            yield name, self.at_site("value", body)
        nodes = parse(self.text)
        for at, node in enumerate(nodes):
            if node.text == "{" and nodes[at - 1].text == "(":
                yield nodes[at - 2].text, (self.promela_block if self.is_promela else self.c_block)(node.inside)

    def mutant(self, name: str, site: Site, change: Change) -> Mutant:
        text = f"{self.text[site.start : change.start]} {change.text} {self.text[change.end : site.end]}"
        return Mutant(
            self.path, self.text.count("\n", 0, change.start) + 1, name, change.operator, site, one_line(text)
        )

    def mutants(self) -> Iterator[Mutant]:
        seen: Counter[str] = Counter()
        for function, changes in self.definitions():
            for site, change in changes:
                name = f"{function}: {change.words}"
                seen[name] += 1
                yield self.mutant(name if seen[name] == 1 else f"{name} #{seen[name]}", site, change)

    def given_mutant(self, before: str, old: str, new: str) -> Mutant:
        """Replaces the expression `old` that follows `before`."""
        if self.text.count(before + old) != 1:
            raise SystemExit(f"mutants: {self.path} no longer has `{before}{old}` once; update GIVEN")
        start = self.text.index(before + old) + len(before)
        function = re.findall(r"^\w.*?(\w+)\(", self.text[:start], re.MULTILINE)[-1]
        site = Site("value", start, start + len(old))
        return self.mutant(f"{function}: `{old}` to `{new}`", site, Change("given", site.start, site.end, new, ""))

    # ---- Switches ----

    def switch(self, mutant: Mutant, differs: str, is_pure: bool) -> str:
        if self.is_promela:
            return f"(m_on[{mutant.number}] || (m_probing[0] && {differs} && m_note[{mutant.number}]))"
        # A mutated loop may never end, so it cannot be tried within the probe.
        function = self.text[self.text.rfind("\n\n", 0, mutant.site.start) + 2 :].partition("\n\n")[0]
        can_be_tried = is_pure and mutant.operator != "given" and not re.search(r"\b(while|for) \(|EACH", function)
        return f"{'CANDIDATE' if can_be_tried else 'MUTANT'}({mutant.number}, {differs})"

    def with_trials(self, text: str) -> str:
        """Hides each exported function behind one that tries the candidates; see switch.h."""
        for result, name, parameters in re.findall(r"^(\w+) (\w+)\((.*)\) \{", self.text, re.MULTILINE):
            arguments = ", ".join(re.findall(r"(\w+)(?:,|$)", parameters))
            text = re.sub(rf"\b{name}\(", f"inner_{name}(", text)
            text += f"{result} {name}({parameters}) {{ return WITH_TRIALS(inner_{name}({arguments})); }}\n"
        return text

    def switched_expression(self, site: Site, mutants: list[Mutant], is_pure: bool) -> str:
        text = original = one_line(self.text[site.start : site.end])
        if site.kind == "increment":
            return f"{original[:-2]} = {original[:-2]} {original[-1]} !{self.switch(mutants[0], '1', is_pure)}"
        then = "->" if self.is_promela else "?"
        for mutant in mutants:
            if not is_pure:
                differs = "1"
            elif site.kind == "condition":
                differs = f"(!({original})) != (!({mutant.text}))"
            else:
                differs = (
                    f"({original}) != ({mutant.text})" if self.is_promela else f"DIFFER(({original}), ({mutant.text}))"
                )
            text = f"({self.switch(mutant, differs, is_pure)} {then} ({mutant.text}) : ({text}))"
        return text

    def with_parts(self, mutants: list[Mutant]) -> str:
        """Encloses each changed part alone: copies of whole expressions would multiply where macros use each other."""
        openings = [(each.site.start, -each.site.end, f"PART({each.number}, ({each.text}), ") for each in mutants]
        closings = [(each.site.end, -len(self.text) - 1, ")") for each in mutants]
        text = self.text
        for place, _, new in sorted(openings + closings, reverse=True):
            text = text[:place] + new + text[place:]
        return text

    def with_switches(self, mutants: list[Mutant], is_pure: bool) -> str:
        """If expressions here have no effects and cannot fault, a probe evaluates the mutated ones as well."""
        mutants = [mutant for mutant in mutants if mutant.path == self.path]
        if self.path in SHARED:
            return self.with_parts(mutants)
        # An argument also gets switches from the macros that it names.
        macros = {name for name, _ in self.macros()}
        by_site: dict[Site, list[Mutant]] = {
            site: [] for site in self.arguments if macros & set(re.findall(r"\w+", self.text[site.start : site.end]))
        }
        for mutant in mutants:
            by_site.setdefault(mutant.site, []).append(mutant)
        edits = []
        for site, here in by_site.items():
            if site.kind == "statement":
                on = self.switch(here[0], "1", is_pure)
                before, after = (f"if :: {on} :: else -> ", " fi") if self.is_promela else (f"{{ if (!{on}) ", " }")
                edits += [(site.start, site.start, before), (site.end, site.end, after)]
            elif site.kind == "argument":
                # SPIN misreads a conditional expression in the argument of an inline, so it is computed before.
                variable = f"m_argument[{site.position}]"
                assignment = f"{variable} = {self.switched_expression(site, here, is_pure)}; "
                edits += [(site.call, site.call, assignment), (site.start, site.end, variable)]
            else:
                edits.append((site.start, site.end, self.switched_expression(site, here, is_pure)))
        text = self.text
        for start, end, new in sorted(edits, reverse=True):
            text = text[:start] + new + text[end:]
        return self.with_trials(text) if "CANDIDATE" in text or self.path in SHARED.values() else text
