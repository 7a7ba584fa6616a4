"""Kernels that show which bytes an instruction touches. None waits without a bound."""

HEAD = ".version 8.8\n.target sm_90a\n.address_size 64\n"
TILE_BYTES = 16384
PROBED_BYTES = 32768
ONES_BYTES = 8192


def box_kernel(rank: int, stores: bool, offsets: tuple[int, ...] = ()) -> str:
    """Fills the tile from `image`, copies one box, and writes the tile back. With `offsets`, the mode is im2col.

    A load is given a millisecond. Its phase then completes only if it has signalled exactly `bytes`.
    """
    corner = "{" + ", ".join(f"%c{axis}" for axis in range(rank)) + "}"
    store_mode, load_mode = (".im2col_no_offs", ".im2col") if offsets else ("", "")
    shifts = ", {" + ", ".join(map(str, offsets)) + "}" if offsets else ""
    store = f"""
    cp.async.bulk.tensor.{rank}d.global.shared::cta{store_mode}.bulk_group [%map, {corner}], [%box];
    cp.async.bulk.commit_group;
    cp.async.bulk.wait_group 0;"""
    load = f"""
    mbarrier.init.shared.b64 [barrier], 1;
    fence.proxy.async;
    cp.async.bulk.tensor.{rank}d.shared::cluster.global{load_mode}.mbarrier::complete_tx::bytes
        [%box], [%map, {corner}], [barrier]{shifts};
    mov.u32 %i, 0;
SLEEP:
    nanosleep.u32 10000;
    add.u32 %i, %i, 1;
    setp.lt.u32 %p, %i, 100;
    @%p bra SLEEP;
    ld.param.u32 %r, [bytes];
    mbarrier.arrive.expect_tx.shared.b64 _, [barrier], %r;
    mbarrier.test_wait.parity.shared.b64 %p, [barrier], 0;
    selp.u32 %r, 1, 0, %p;
    st.global.u32 [%image+{TILE_BYTES}], %r;"""

    def each_word(label: str, body: str) -> str:
        return f"""
    mov.u32 %i, 0;
{label}:
    cvt.u64.u32 %global, %i;
    add.u64 %global, %global, %image;
    add.u32 %shared, %tile, %i;
    {body}
    add.u32 %i, %i, 4;
    setp.lt.u32 %p, %i, {TILE_BYTES};
    @%p bra {label};"""

    coordinates = "".join(f"ld.global.u32 %c{axis}, [%global+{4 * axis}];" for axis in range(rank))
    return f"""{HEAD}
.visible .entry probe(.param .u64 map, .param .u64 image, .param .u64 corner, .param .u32 start, .param .u32 bytes) {{
    .reg .b64 %map, %image, %global;
    .reg .b32 %c<5>, %tile, %box, %shared, %i, %r;
    .reg .pred %p;
    .shared .align 1024 .b8 tile[{TILE_BYTES}];
    .shared .align 8 .b64 barrier;
    ld.param.u64 %map, [map];
    fence.proxy.tensormap::generic.acquire.sys [%map], 128;
    ld.param.u64 %image, [image];
    ld.param.u64 %global, [corner];
    {coordinates}
    mov.u32 %tile, tile;
    ld.param.u32 %box, [start];
    add.u32 %box, %box, %tile;
    {each_word("FILL", "ld.global.u32 %r, [%global]; st.shared.u32 [%shared], %r;")}
    fence.proxy.async;
    {store if stores else load}
    {each_word("DUMP", "ld.shared.u32 %r, [%shared]; st.global.u32 [%global], %r;")}
    ret;
}}
"""


def matrix_kernel(opcode: str, columns: int, operands: str) -> str:
    """CTA n makes word n the only one that is not zero, and reports whether the product shows it.

    The descriptor %probed points among those words, and %ones at an operand with no zero in it.
    As sparse metadata, %meta has even rows keep the first half of each chunk and odd rows the second.
    """
    count = columns // 2
    accumulators = ", ".join(f"%d{index}" for index in range(count))
    return f"""{HEAD}
.visible .entry probe(.param .u64 descriptor, .param .u64 seen) {{
    .reg .b64 %probed, %ones, %base, %seen;
    .reg .b32 %d<{count}>, %a, %meta, %tile, %i, %r, %word, %shared;
    .reg .pred %p;
    .shared .align 1024 .b8 tile[{PROBED_BYTES + ONES_BYTES}];
    mov.u32 %tile, tile;
    mov.u32 %word, %ctaid.x;
    mov.u32 %i, %tid.x;
FILL:
    setp.eq.u32 %p, %i, %word;
    setp.ge.or.u32 %p, %i, {PROBED_BYTES // 4}, %p;
    selp.u32 %r, 0x3c3c3c3c, 0, %p;
    mad.lo.u32 %shared, %i, 4, %tile;
    st.shared.u32 [%shared], %r;
    add.u32 %i, %i, 128;
    setp.lt.u32 %p, %i, {(PROBED_BYTES + ONES_BYTES) // 4};
    @%p bra FILL;
    fence.proxy.async;
    bar.sync 0;
    cvt.u64.u32 %base, %tile;
    bfe.u64 %base, %base, 4, 14;
    ld.param.u64 %probed, [descriptor];
    add.u64 %probed, %probed, %base;
    add.u64 %ones, %base, {PROBED_BYTES >> 4 | 8 << 16 | 16 << 32};
    mov.b32 %a, 0x3c3c3c3c;
    mov.u32 %r, %tid.x;
    and.b32 %r, %r, 4;
    setp.eq.u32 %p, %r, 0;
    selp.b32 %meta, 0x44444444, 0xeeeeeeee, %p;
    {"".join(f"mov.b32 %d{index}, 0;" for index in range(count))}
    wgmma.fence.sync.aligned;
    {opcode} {{{accumulators}}}, {operands};
    wgmma.commit_group.sync.aligned;
    wgmma.wait_group.sync.aligned 0;
    mov.b32 %r, 0;
    {"".join(f"or.b32 %r, %r, %d{index};" for index in range(count))}
    setp.ne.u32 %p, %r, 0;
    ld.param.u64 %seen, [seen];
    mad.wide.u32 %seen, %word, 4, %seen;
    @%p st.global.u32 [%seen], 0x01010101;
    ret;
}}
"""


def sizes_kernel(static: int) -> str:
    """Writes %total_smem_size and %aggr_smem_size. It names both its arrays, so that ptxas keeps them."""
    declaration = f".shared .align 4 .b8 fixed[{static}];" if static else ""
    return f"""{HEAD}
.extern .shared .align 16 .b8 dynamic[];
.visible .entry probe(.param .u64 results, .param .u32 touches) {{
    .reg .b64 %results;
    .reg .b32 %r;
    .reg .pred %p;
    {declaration}
    ld.param.u64 %results, [results];
    ld.param.u32 %r, [touches];
    setp.ne.u32 %p, %r, 0;
    {"@%p st.volatile.shared.u32 [fixed], %r;" if static else ""}
    @%p st.volatile.shared.u32 [dynamic], %r;
    mov.u32 %r, %total_smem_size;
    st.global.u32 [%results], %r;
    mov.u32 %r, %aggr_smem_size;
    st.global.u32 [%results+4], %r;
    ret;
}}
"""
