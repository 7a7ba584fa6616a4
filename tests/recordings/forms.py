"""The integer instructions to record, as lines for integers.ptx."""

from collections.abc import Iterator
from itertools import product

WIDTHS = (16, 32, 64)
READ_CARRY = {"add": "addc.u32 %t32, 0, 0", "sub": "subc.u32 %t32, 0, 0"}


def line(opcode: str, bits: int, operands: str) -> str:
    return f"{opcode} " + ", ".join(f"%{name}{bits}" for name in operands)


def arithmetic() -> Iterator[str]:
    for sign, bits in product("us", WIDTHS):
        kind = f"{sign}{bits}"
        for name in ("add", "sub", "mul.lo", "mul.hi", "min", "max"):
            yield line(f"{name}.{kind}", bits, "dab")
        for name in ("mad.lo", "mad.hi", "sad"):
            yield line(f"{name}.{kind}", bits, "dabc")
        # The ISA leaves division by zero unspecified.
        nonzero = f"setp.eq.b{bits} %tp, %b{bits}, 0; selp.b{bits} %b{bits}, 3, %b{bits}, %tp; "
        for name in ("div", "rem"):
            yield nonzero + line(f"{name}.{kind}", bits, "dab")
        if bits < 64:
            yield f"mul.wide.{kind} %d{2 * bits}, %a{bits}, %b{bits}"
            yield f"mad.wide.{kind} %d{2 * bits}, %a{bits}, %b{bits}, %c{2 * bits}"
    for name, bits in product(("abs", "neg"), WIDTHS):
        yield line(f"{name}.s{bits}", bits, "da")
    for half, sign in product(("lo", "hi"), "us"):
        yield line(f"mul24.{half}.{sign}32", 32, "dab")
        yield line(f"mad24.{half}.{sign}32", 32, "dabc")
    yield line("add.sat.s32", 32, "dab")
    yield line("sub.sat.s32", 32, "dab")
    yield line("mad.hi.sat.s32", 32, "dabc")


def carries() -> Iterator[str]:
    names = ("add", "addc", "sub", "subc", "mad.lo", "mad.hi", "madc.lo", "madc.hi")
    for name, sign, bits in product(names, "us", (32, 64)):
        family = "sub" if name.startswith("sub") else "add"
        operands = "dabc" if name.startswith("mad") else "dab"
        carry_in = f"{family}.cc.u32 %t32, %c32, %e32; " if "c" in name else ""
        carry_out = f"; {READ_CARRY[family]}; setp.ne.u32 %dp, %t32, 0"
        yield carry_in + line(f"{name}.cc.{sign}{bits}", bits, operands) + carry_out
        if carry_in:
            yield carry_in + line(f"{name}.{sign}{bits}", bits, operands)
    yield "sub.cc.u32 %t32, %c32, %e32; addc.u32 %d32, %a32, %b32"
    yield "add.cc.u32 %t32, %c32, %e32; subc.u32 %d32, %a32, %b32"


def logic() -> Iterator[str]:
    for bits in WIDTHS:
        yield from (line(f"{name}.b{bits}", bits, "dab") for name in ("and", "or", "xor"))
        yield from (line(f"{name}.b{bits}", bits, "da") for name in ("not", "cnot", "mov"))
        yield from (f"{name}{bits} %d{bits}, %a{bits}, %b32" for name in ("shl.b", "shr.b", "shr.u", "shr.s"))
        yield from (line(f"selp.{sign}{bits}", bits, "dab") + ", %cp" for sign in "bus")
    yield from (f"{name}.pred %dp, %ap, %bp" for name in ("and", "or", "xor"))
    yield "not.pred %dp, %ap"
    yield from (line("lop3.b32", 32, "dabc") + f", {table}" for table in (0x1A, 0x80, 0x96, 0xCA, 0xE8, 0x01))
    yield from (line(f"shf.{way}.{mode}.b32", 32, "dabc") for way, mode in product("lr", ("clamp", "wrap")))
    yield from (line(f"bmsk.{mode}.b32", 32, "dab") for mode in ("clamp", "wrap"))
    yield from (line(f"prmt.b32{mode}", 32, "dabc") for mode in ("", ".f4e", ".b4e", ".rc8", ".ecl", ".ecr", ".rc16"))
    # The ISA restricts positions and lengths to 0..255.
    in_range = "and.b32 %c32, %c32, 255; and.b32 %e32, %e32, 255; "
    for bits in (32, 64):
        yield from (f"{name}.b{bits} %d32, %a{bits}" for name in ("popc", "clz"))
        yield line(f"brev.b{bits}", bits, "da")
        yield in_range + f"bfi.b{bits} %d{bits}, %a{bits}, %b{bits}, %c32, %e32"
        for sign in "us":
            yield in_range + f"bfe.{sign}{bits} %d{bits}, %b{bits}, %c32, %e32"
            yield from (f"bfind{mode}.{sign}{bits} %d32, %b{bits}" for mode in ("", ".shiftamt"))
    yield "mov.b64 %d64, {%a32, %b32}"
    yield "mov.b64 %d64, {%a16, %b16, %c16, %e16}"
    yield "mov.b32 %d32, {%a16, %b16}"
    yield "mov.b64 {%t32, %d32}, %b64"
    yield "mov.b64 {%a16, %t16, %d16, %c16}, %b64"
    yield "mov.b32 {%t16, %d16}, %b32"


def comparisons() -> Iterator[str]:
    ordered = ("eq", "ne", "lt", "le", "gt", "ge")
    tests = {"b": ordered[:2], "s": ordered, "u": (*ordered, "lo", "ls", "hi", "hs")}
    for sign, bits in product("bsu", WIDTHS):
        yield from (f"setp.{test}.{sign}{bits} %dp|%dq, %a{bits}, %b{bits}" for test in tests[sign])
        yield f"set.{tests[sign][-1]}.u32.{sign}{bits} %d32, %a{bits}, %b{bits}"
    for logic_name, negation in product(("and", "or", "xor"), ("", "!")):
        yield f"setp.lt.{logic_name}.s32 %dp|%dq, %a32, %b32, {negation}%cp"
        yield f"set.gt.{logic_name}.s32.u64 %d32, %a64, %b64, {negation}%cp"
    yield "set.le.f32.s32 %d32, %a32, %b32"
    # Constants are typed by the instruction, not by their spelling.
    yield from (f"setp.{test} %dp, %b32, -1" for test in ("eq.s32", "lt.u32", "gt.s32"))
    yield "mul.wide.s32 %d64, %b32, -3"
    yield "mul.wide.u16 %d32, %b16, -3"


def conversions() -> Iterator[str]:
    kinds = list(product("us", (8, *WIDTHS)))
    for (to_sign, to_bits), (from_sign, from_bits) in product(kinds, kinds):
        types = f"{to_sign}{to_bits}.{from_sign}{from_bits}"
        operands = f"%d{max(to_bits, 16)}, %b{max(from_bits, 16)}"
        yield f"cvt.{types} {operands}"
        fits = to_bits >= from_bits if to_sign == from_sign else to_sign == "s" and to_bits > from_bits
        if not fits:
            yield f"cvt.sat.{types} {operands}"
    for sign, bits in product("us", (8, 16, 32)):
        yield f"cvt.{sign}{bits}.u64 %d64, %b64"
        yield f"cvt.s64.{sign}{bits} %d64, %b64"
        yield f"st.shared.b64 [%slot], %b64; ld.shared.{sign}{bits} %d64, [%slot]"
    generic = "cvt.u64.u32 %t64, %slot; cvta.shared.u64 %t64, %t64; "
    yield generic + "isspacep.shared %dp, %t64; isspacep.global %dq, %t64"
    yield generic + "isspacep.shared::cluster %dp, %t64; isspacep.local %dq, %t64"
    yield generic + "cvta.to.shared.u64 %t64, %t64; cvt.u32.u64 %t32, %t64; sub.u32 %d32, %t32, %slot"
    yield "mapa.shared::cluster.u32 %t32, %slot, 0; getctarank.shared::cluster.u32 %d32, %t32"


def atomics() -> Iterator[str]:
    numeric = [f"{name}.{kind}" for name in ("min", "max") for kind in ("u32", "s32", "u64", "s64")]
    bitwise = [f"{name}.b{bits}" for name in ("and", "or", "xor", "exch", "cas") for bits in (32, 64)]
    for name in (*numeric, *bitwise, "add.u32", "add.s32", "add.u64", "inc.u32", "dec.u32"):
        bits = name[-2:]
        operands = f"%b{bits}, %c{bits}" if name.startswith("cas") else f"%b{bits}"
        update = f"atom.shared.{name} %t{bits}, [%slot], {operands}"
        yield f"st.shared.b{bits} [%slot], %a{bits}; {update}; ld.shared.b{bits} %d{bits}, [%slot]"


def collectives() -> Iterator[str]:
    for mode in ("up", "down", "bfly", "idx"):
        yield f"shfl.sync.{mode}.b32 %d32|%dp, %id, %b32, %c32, -1"
        yield f"shfl.sync.{mode}.b32 %d32|%dp, %b32, %e32, %a32, -1"
        for width in (8, 32):
            clamp = (32 - width) << 8 | (0 if mode == "up" else 31)
            yield f"shfl.sync.{mode}.b32 %d32|%dp, %id, %c32, {clamp}, -1"
    # Each half of a warp names its own lanes, and all of them get here.
    for mask in ("-1", "%half"):
        for truth in ("%ap", "!%bp"):
            yield from (f"vote.sync.{mode}.pred %dp, {truth}, {mask}" for mode in ("all", "any", "uni"))
            yield f"vote.sync.ballot.b32 %d32, {truth}, {mask}"
        for bits in (32, 64):
            yield f"match.any.sync.b{bits} %d32, %c{bits}, {mask}"
            yield f"match.all.sync.b{bits} %d32|%dp, %a{bits}, {mask}"
        for name in ("add.u32", "add.s32", "min.u32", "min.s32", "max.u32", "max.s32", "and.b32", "or.b32", "xor.b32"):
            yield f"redux.sync.{name} %d32, %c32, {mask}"
    yield "elect.sync %d32|%dp, -1"
    yield "activemask.b32 %d32"
    yield from (f"mov.u32 %d32, %lanemask_{test}" for test in ("eq", "lt", "le", "gt", "ge"))


def all_forms() -> list[str]:
    groups = (arithmetic, carries, logic, comparisons, conversions, atomics, collectives)
    return [f"{form};" for group in groups for form in group()]
