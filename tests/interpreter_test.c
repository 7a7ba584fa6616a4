/* What the interpreter computes and records, read from the skeleton. Expected values follow the PTX ISA. */
#include "tests/framed.h"
#include <inttypes.h>

typedef struct {
    const char *code;
    uint64_t result;
} Computation;

/* The code leaves its result in %r0, or in %rd0. Thread 5 shows it in the counts of four arrivals. */
static void assert_results(Arena *arena, Diag *diag, const Computation *rows, size_t count) {
    for (const Computation *row = rows; row < rows + count; row++) {
        const char *body = arena_printf(
            arena,
            "%s %s setp.ne.u32 %%p3, %%t, 5; @%%p3 ret; mbarrier.init.shared.b64 [full], 1000000; mov.u32 %%r10, 0;"
            "SHOW: bfe.u64 %%rd7, %%rd0, %%r10, 16; cvt.u32.u64 %%r11, %%rd7; add.u32 %%r11, %%r11, 1;"
            "mbarrier.arrive.shared.b64 _, [full], %%r11;"
            "add.u32 %%r10, %%r10, 16; setp.lt.u32 %%p3, %%r10, 64; @%%p3 bra SHOW;",
            row->code, strstr(row->code, "%rd0") ? "" : "cvt.u64.u32 %rd0, %r0;");
        const Warp *warp = framed_skeleton(arena, diag, "--block 32 --arg 2=-7", body)->ctas.at[0].warps;
        uint64_t result = 0;
        unsigned parts = 0;
        VEC_EACH (op, warp->ops)
            if (op->kind == OP_ARRIVE) result |= (uint64_t)(op->arrival.count - 1) << 16 * parts++;
        ASSERT_TEXT(arena_printf(arena, "%s %u parts, %" PRIx64, row->code, parts, result),
                    arena_printf(arena, "%s 4 parts, %" PRIx64, row->code, row->result));
    }
}

/* %n is -7. */
TEST(integer_arithmetic) {
    static const Computation rows[] = {
        {"add.u32 %r0, %n, 10;", 3},
        {"add.sat.s32 %r0, 0x7ffffffe, %t;", 0x7fffffff},
        {"sub.sat.s32 %r0, %n, 0x7fffffff;", 0x80000000},
        {"add.cc.u32 %r1, %n, 7; addc.u32 %r0, 1, 1;", 3},
        {"sub.cc.u32 %r1, %t, 6; subc.u32 %r0, 10, 1;", 8},
        {"mad.lo.cc.u32 %r1, %n, 1, 7; madc.hi.u32 %r0, %n, 4, 0;", 4},
        {"mul.hi.u32 %r0, %n, 16;", 15},
        {"mul.hi.s32 %r0, %n, 16;", 0xffffffff},
        {"mul.wide.s32 %rd0, %n, 3;", (uint64_t)-21},
        {"mul.wide.u32 %rd0, %n, 2;", 0x1fffffff2},
        {"mad.wide.s32 %rd0, %n, %t, 0x100000000;", 0xffffffdd},
        {"mul.hi.u64 %rd0, 0x8000000000000000, 6;", 3},
        {"mul24.lo.s32 %r0, 0x1ffffff, 3;", 0xfffffffd},
        {"div.s32 %r0, %n, 2;", 0xfffffffd},
        {"div.u32 %r0, %n, 2;", 0x7ffffffc},
        {"rem.u32 %r0, %n, 16;", 9},
        {"abs.s32 %r0, %n;", 7},
        {"neg.s32 %r0, %t;", 0xfffffffb},
        {"min.s32 %r0, %n, 1;", 0xfffffff9},
        {"min.u32 %r0, %n, 1;", 1},
        {"sad.s32 %r0, %n, 3, 100;", 110},
        {"setp.lt.s32 %p0, %n, 0; selp.u32 %r0, 1, 2, %p0;", 1},
        {"setp.lo.or.u32 %p0|%p1, %n, 0, %t0; selp.u32 %r0, 1, 2, %p1;", 1},
        {"set.ne.u32.s32 %r0, %n, 0;", 0xffffffff},
    };
    assert_results(arena, diag, rows, LENGTH(rows));
}

TEST(bits_and_conversions) {
    static const Computation rows[] = {
        {"shr.s32 %r0, %n, 1;", 0xfffffffc},
        {"shr.s32 %r0, %n, 40;", 0xffffffff},
        {"shl.b32 %r0, %n, 32;", 0},
        {"shf.l.wrap.b32 %r0, 0x12345678, 0x9abcdef0, 40;", 0xbcdef012},
        {"shf.r.clamp.b32 %r0, 0x12345678, 0x9abcdef0, 40;", 0x9abcdef0},
        {"bfe.u32 %r0, 0xabcd, 4, 8;", 0xbc},
        {"bfe.s32 %r0, 0xabcd, 4, 8;", 0xffffffbc},
        {"bfi.b32 %r0, 0x15, 0xffff, 4, 4;", 0xff5f},
        {"bmsk.wrap.b32 %r0, 1, 2;", 6},
        {"popc.b32 %r0, %n;", 30},
        {"clz.b32 %r0, %t;", 29},
        {"bfind.s32 %r0, %n;", 2},
        {"bfind.u32 %r0, 0;", 0xffffffff},
        {"bfind.shiftamt.u32 %r0, %t;", 29},
        {"brev.b32 %r0, %t;", 0xa0000000},
        {"prmt.b32 %r0, 0x33221180, 0x77665544, 0x8714;", 0xff771144},
        {"lop3.b32 %r0, 0xf0, 0xcc, 0xaa, 0x96;", 0x96},
        {"cvt.s64.s32 %rd0, %n;", (uint64_t)-7},
        {"cvt.s32.s8 %r0, 0x180;", 0xffffff80},
        {"cvt.sat.u8.s32 %r0, %n;", 0},
        {"mov.b64 %rd0, {%t, %n};", 0xfffffff900000005},
        {"cvt.rn.f32.s32 %f0, %n; mul.f32 %f0, %f0, 0f3f000000; cvt.rzi.s32.f32 %r0, %f0;", 0xfffffffd},
        {"cvt.rn.f32.u32 %f0, %t; div.rn.f32 %f0, %f0, 0f40000000; cvt.rni.s32.f32 %r0, %f0;", 2},
    };
    assert_results(arena, diag, rows, LENGTH(rows));
}

TEST(collectives_and_memory) {
    static const Computation rows[] = {
        {"shfl.sync.bfly.b32 %r0, %t, 3, 31, -1;", 6},
        {"shfl.sync.up.b32 %r0, %t, 6, 0, -1;", 5},
        {"shfl.sync.down.b32 %r0, %t, 2, 0x181f, -1;", 7},
        {"shfl.sync.down.b32 %r0, %t, 3, 0x181f, -1;", 5},
        {"shfl.sync.idx.b32 %r0, %t, 2, 0x1c1f, -1;", 6},
        {"vote.sync.ballot.b32 %r0, !%t1, -1;", 0xfffffffd},
        {"shr.u32 %r1, %t, 2; match.any.sync.b32 %r0, %r1, -1;", 0xf0},
        {"redux.sync.add.u32 %r0, %t, -1;", 496},
        {"bar.red.popc.u32 %r0, 0, !%t0;", 31},
        {"mov.u32 %r0, %lanemask_lt;", 31},
        {"st.shared.u32 [%own], %n; ld.shared.s8 %r0, [%own];", 0xfffffff9},
        {"st.shared.u32 [%own], %t; bar.sync 0; ld.shared.u64 %rd0, [data+8];", 0x300000002},
        {"st.shared.u32 [%own], %t; atom.shared.inc.u32 %r1, [%own], 5; ld.shared.u32 %r0, [%own];", 0},
        {"st.shared.u32 [%own], %t; atom.shared.cas.b32 %r1, [%own], 5, 9; ld.shared.u32 %r0, [%own];", 9},
    };
    assert_results(arena, diag, rows, LENGTH(rows));
}

TEST(floats) {
    static const Computation rows[] = {
        {"add.f32 %r0, 1.5, 0.5;", 0x40000000},
        {"sub.f32 %r0, 1.5, 0.5;", 0x3f800000},
        {"div.rn.f64 %rd0, 1.0, 4.0;", 0x3fd0000000000000},
        {"rcp.rn.f32 %r0, 4.0;", 0x3e800000},
        {"sqrt.rn.f32 %r0, 16.0;", 0x40800000},
        {"min.f32 %r0, 0f7FC00000, 2.0;", 0x40000000},
        {"max.f32 %r0, -1.0, 2.0;", 0x40000000},
        {"fma.rn.f32 %r0, 2.0, 3.0, 2.0;", 0x41000000},
        {"neg.f32 %r1, 2.0; abs.f32 %r2, %r1; xor.b32 %r0, %r1, %r2;", 0x80000000},
        {"setp.lt.f32 %p0, -2.0, -1.0; selp.u32 %r0, 1, 2, %p0;", 1},
        {"setp.eq.f32 %p0, 0f80000000, 0.0; selp.u32 %r0, 1, 2, %p0;", 1},
        {"setp.ne.f32 %p0, 0f7FC00000, 0.0; selp.u32 %r0, 1, 2, %p0;", 2},
        {"setp.geu.f64 %p0, 0d7FF8000000000000, 0.0; selp.u32 %r0, 1, 2, %p0;", 1},
        {"setp.gt.ftz.f32 %p0, 0f00000001, 0.0; selp.u32 %r0, 1, 2, %p0;", 2},
    };
    assert_results(arena, diag, rows, LENGTH(rows));
}

/* For thread 5 of one CTA of 32. */
TEST(special_registers) {
    static const Computation rows[] = {
        {"mov.u32 %r0, %laneid;", 5},
        {"mov.u32 %r0, %lanemask_eq;", 0x20},
        {"mov.u32 %r0, %lanemask_le;", 0x3f},
        {"mov.u32 %r0, %lanemask_gt;", 0xffffffc0},
        {"mov.u32 %r0, %lanemask_ge;", 0xffffffe0},
        {"mov.u32 %r0, %ntid.x;", 32},
        {"mov.u32 %r0, %nclusterid.y;", 1},
        {"mov.u32 %r0, %cluster_nctarank;", 1},
    };
    assert_results(arena, diag, rows, LENGTH(rows));
}

/* The bytes or cells that warp 0 touches with a unit, as "start+length ...", counted from the first of them. */
static const char *footprint(Arena *arena, Diag *diag, Unit unit, const char *body) {
    enum { SPAN = 8192 };
    const Skeleton *skeleton = framed_skeleton(arena, diag, "--block 32", body);
    bool touched[SPAN + 1] = {0};
    uint64_t base = UINT64_MAX;
    VEC_EACH (op, skeleton->ctas.at[0].warps[0].ops) {
        if (op->kind != OP_ACCESS || op->unit != unit || op->space == SPACE_GLOBAL) continue;
        const Shape *shape = &skeleton->shapes.at[op->access.shape];
        for (const Run *run = shape->runs; run < shape->runs + shape->count; run++) {
            if (!(run->lanes & op->lanes)) continue;
            uint64_t start = op->address + (uint64_t)run->offset;
            if (base == UINT64_MAX) base = start;
            REQUIRE(start >= base && start - base + run->length <= SPAN);
            memset(touched + (start - base), true, run->length);
        }
    }
    const char *text = "";
    for (size_t at = 0, start = 0; at < SPAN; at++) {
        if (!touched[at]) start = at + 1;
        if (touched[at] && !touched[at + 1]) text = arena_printf(arena, "%s%zu+%zu ", text, start, at + 1 - start);
    }
    return text;
}

TEST(footprints_are_exact) {
    ASSERT_TEXT(footprint(arena, diag, UNIT_THREAD, "st.shared.u32 [%own], %t;"), "0+128 ");
    ASSERT_TEXT(
        footprint(arena, diag, UNIT_THREAD,
                  "setp.lt.u32 %p0, %t, 3; mad.lo.u32 %r0, %t, 24, %data; @%p0 ld.shared.v2.u16 {_, _}, [%r0];"),
        "0+4 24+4 48+4 ");
    ASSERT_TEXT(footprint(arena, diag, UNIT_THREAD,
                          "mad.lo.u32 %r0, %t, 32, %data; stmatrix.sync.aligned.m8n8.x1.shared.b16 [%r0], {%t};"),
                "0+16 32+16 64+16 96+16 128+16 160+16 192+16 224+16 ");
    ASSERT_TEXT(footprint(arena, diag, UNIT_CP_ASYNC, "@%t0 cp.async.cg.shared.global [data], [%in], 16, 0;"), "0+16 ");
}

#define WGMMA_OF(descriptor, transposed)                                                                               \
    "shr.u32 %r0, %data, 4; cvt.u64.u32 %rd0, %r0; or.b64 %rd0, %rd0, " descriptor "; wgmma.fence.sync.aligned;"       \
    "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%f0, %f1, %f2, %f3}, {%r1, %r2, %r3, %r4}, %rd0, 1, 1, "       \
    "1, " transposed ";"

TEST(matrix_descriptors_give_the_canonical_layouts) {
    ASSERT_TEXT(footprint(arena, diag, UNIT_WGMMA, WGMMA_OF("0x200000", "0")), "0+128 512+128 ");
    ASSERT_TEXT(footprint(arena, diag, UNIT_WGMMA, WGMMA_OF("0x4000000000000000", "0")),
                "0+32 128+32 288+32 416+32 576+32 704+32 864+32 992+32 ");
    ASSERT_TEXT(footprint(arena, diag, UNIT_WGMMA, WGMMA_OF("0x8000000000000000", "0")),
                "0+32 64+32 128+32 192+32 288+32 352+32 416+32 480+32 ");
    ASSERT_TEXT(footprint(arena, diag, UNIT_WGMMA, WGMMA_OF("0x400000", "1")), "0+128 1024+128 ");
}

TEST(tensor_memory_shapes_give_lanes_and_columns) {
    ASSERT_TEXT(footprint(arena, diag, UNIT_TMEM_LOAD,
                          "mov.u32 %r0, 0; tcgen05.ld.sync.aligned.32x32b.x2.b32 {%r1, %r2}, [%r0];"),
                "0+32 128+32 ");
    ASSERT_TEXT(footprint(arena, diag, UNIT_TMEM_STORE,
                          "mov.u32 %r0, 0; tcgen05.st.sync.aligned.16x128b.x1.b32 [%r0], {%r1, %r2};"),
                "0+16 128+16 256+16 384+16 ");
    ASSERT_TEXT(footprint(arena, diag, UNIT_TMEM_LOAD,
                          "mov.u32 %r0, 0; tcgen05.ld.sync.aligned.16x32bx2.x1.b32 {%r1}, [%r0], 8;"),
                "0+16 1024+16 ");
}

TEST(lanes_that_diverge_meet_again) {
    const Skeleton *skeleton = framed_skeleton(arena, diag, "--block 40",
                                               "@%t0 bra ONE; membar.cta; bra JOIN; ONE: membar.gl; JOIN: bar.sync 0;");
    ASSERT_NUMBER(skeleton->ctas.at[0].warps[1].lanes, 0xff);
    Lanes fenced[SCOPE_GPU + 1] = {0}, arrived = 0;
    VEC_EACH (op, skeleton->ctas.at[0].warps[0].ops) {
        if (op->kind == OP_FENCE) fenced[op->scope] = op->lanes;
        if (op->kind == OP_BAR_ARRIVE) arrived = op->lanes;
    }
    CU_ASSERT(fenced[SCOPE_GPU] == 1 && fenced[SCOPE_CTA] == ~1U && arrived == ALL_LANES);
}

static size_t ctas_that_ran(const Skeleton *skeleton) {
    size_t count = 0;
    VEC_EACH (cta, skeleton->ctas) count += cta->warps->ops.count != 0;
    return count;
}

TEST(one_cluster_of_each_kind_stands_for_the_rest) {
    const char *tile = "mad.lo.u32 %r0, %cta, 32, %t; mad.wide.u32 %rd0, %r0, 4, %out; st.global.u32 [%rd0], %t;";
    const char *bodies[] = {tile, arena_printf(arena, "%s setp.gt.u32 %%p0, %%cta, 9; @%%p0 bar.sync 0;", tile),
                            "st.global.u32 [%out], %t;",
                            "shr.u32 %r0, %cta, 1; mad.wide.u32 %rd0, %r0, 4, %out; st.global.u32 [%rd0], %t;"};
    const size_t expected[] = {1, 2, 2, 20};
    for (size_t index = 0; index < LENGTH(bodies); index++)
        ASSERT_NUMBER(ctas_that_ran(framed_skeleton(arena, diag, "--grid 20 --block 32", bodies[index])),
                      expected[index]);
}
