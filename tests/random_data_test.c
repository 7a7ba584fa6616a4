/* Random kernels that unknown data steers. What a shortcut finds is compared with what trying each case finds. */
#include "skeleton/shortcuts.h"
#include "tests/framed.h"
#include <glib.h>

#define PICK(random, array) ((array)[g_rand_int_range(random, 0, LENGTH(array))])

/* From %f0 to %f0. */
static const char *random_float_step(Arena *arena, GRand *random) {
    static const char *const constants[] = {"0.0", "1.0", "-1.0", "0.5", "63.0", "-7.25", "100.0", "0f00000001"};
    static const char *const operations[] = {"add.f32", "sub.rz.f32", "mul.f32", "mul.ftz.sat.f32", "div.rn.f32",
                                             "min.f32", "max.f32",    "min.f32", "max.ftz.f32"};
    static const char *const unary[] = {"cvt.sat.f32.f32", "abs.f32", "neg.f32", "cvt.rmi.f32.f32"};
    static const char *const tests[] = {"lt", "le", "gt", "geu", "ltu", "eq", "neu", "lt.ftz"};
    const char *constant = PICK(random, constants);
    switch (g_rand_int_range(random, 0, 7)) {
    case 0: return arena_printf(arena, "%s %%f0, %%f0;\n", PICK(random, unary));
    case 1:
        return arena_printf(arena, "setp.%s.f32 %%p0, %%f0, %s;\nselp.f32 %%f0, %%f0, %s, %%p0;\n", PICK(random, tests),
                            constant, constant);
    case 2: return arena_printf(arena, "setp.%s.f32 %%p0, %s, %%f0;\n@%%p0 bra END;\n", PICK(random, tests), constant);
    case 3: return arena_printf(arena, "fma.rn.f32 %%f0, %%f0, %s, %%f1;\nmov.f32 %%f1, %%f0;\n", constant);
    case 4: return arena_printf(arena, "%s %%f0, %s, %%f0;\n", PICK(random, operations), constant);
    default: return arena_printf(arena, "%s %%f0, %%f0, %s;\n", PICK(random, operations), constant);
    }
}

/* NULL if the kernel skips it. */
static const Op *store_of(const Skeleton *skeleton) {
    VEC_EACH (op, skeleton->ctas.at[0].warps[0].ops)
        if (op->kind == OP_ACCESS && op->mode == MODE_WRITE) return op;
    return NULL;
}

TEST(an_index_from_floats_is_within_its_bounds_for_every_input) {
    static const uint32_t inputs[] = {0,          0x80000000, 1,          0x80000001, 0x3f000000, 0x3f7fffff,
                                      0x3f800000, 0xbf800000, 0x427c0000, 0xc0e80000, 0x42c80001, 0x7f7fffff,
                                      0xff7fffff, 0x7f800000, 0xff800000, 0x7fc00000};
    static const char *const conversions[] = {"rzi", "rmi", "rni"};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    unsigned bounded = 0;
    for (int round = 0; round < 150; round++) {
        Arena *scratch = arena_new();
        const char *body = "ld.global.f32 %f0, [%in];\nmov.f32 %f1, 2.0;\n";
        for (int count = 0; count < 6; count++)
            body = arena_printf(scratch, "%s%s", body, random_float_step(scratch, random));
        body = arena_printf(
            scratch,
            "%scvt.%s.s32.f32 %%r0, %%f0;\nmad.wide.s32 %%rd0, %%r0, 1, %%out;\nst.global.u8 [%%rd0], 0;\nEND:\n", body,
            PICK(random, conversions));
        const Skeleton *open = framed_skeleton(scratch, diag, "--block 1 --arg 0=buffer:4", body);
        const Op *anywhere = store_of(open);
        const Run *reach = anywhere ? open->shapes.at[anywhere->access.shape].runs : NULL;
        bool is_bounded = reach && reach->length < 1 << 30;
        bounded += is_bounded;
        for (size_t index = 0; is_bounded && index < LENGTH(inputs); index++) {
            const char *flags = arena_printf(scratch, "--block 1 --arg 0=buffer:4 --pin arg0:u32=%u", inputs[index]);
            const Op *real = store_of(framed_skeleton(scratch, diag, flags, body));
            if (real && real->address - anywhere->address >= reach->length) ASSERT_TEXT(body, flags);
        }
        arena_free(scratch);
    }
    CU_ASSERT(bounded > 30);
}

/* %r9 is the neighbouring lane's word. */
static const char *random_access(Arena *arena, GRand *random, unsigned row) {
    static const char *const accesses[] = {"st.shared.u32 [%own+", "st.shared.u32 [%own+",
                                           "ld.shared.u32 %r0, [%other+", "ld.shared.u32 %r0, [%r9+",
                                           "ld.shared.u32 %r1, [%other+"};
    size_t kind = (size_t)g_rand_int_range(random, 0, LENGTH(accesses));
    const char *access = arena_printf(arena, "%s%u]%s;\n", accesses[kind], 256 * row, kind < 2 ? ", 4096" : "");
    /* The word that was read, which is 0 or 4096, picks the row of a store. */
    if (kind == 4)
        return arena_printf(
            arena, "%sand.b32 %%r1, %%r1, 4096;\nadd.u32 %%r1, %%r1, %%own;\nst.shared.u32 [%%r1+2048], %%t;\n",
            access);
    return access;
}

static const char *random_sync(GRand *random) {
    static const char *const syncs[] = {
        "bar.sync 0;\n", "bar.sync 0;\n", "bar.sync 0;\n", "bar.sync 0;\n", "bar.sync 0;\n", "bar.warp.sync -1;\n", ""};
    return PICK(random, syncs);
}

static const char *random_stretch(Arena *arena, GRand *random) {
    const char *text = "";
    for (int count = g_rand_int_range(random, 0, 3); count; count--)
        text =
            arena_printf(arena, "%s%s%s", text, random_access(arena, random, (unsigned)g_rand_int_range(random, 0, 4)),
                         random_sync(random));
    return text;
}

/* Each of four branches tests a bit of the input. Now and then a warp has a bit of its own. */
static const char *random_branches(Arena *arena, GRand *random) {
    const char *body =
        "ld.global.u32 %r8, [%in];\nxor.b32 %r9, %own, 4;\nst.shared.u32 [%own], 0;\nst.shared.u32 [%own+256], 0;\n"
        "st.shared.u32 [%own+512], 0;\nst.shared.u32 [%own+768], 0;\nbar.sync 0;\n";
    for (unsigned branch = 0; branch < 4; branch++) {
        const char *bit = g_rand_int_range(random, 0, 24) ? arena_printf(arena, "%u", branch) : "%warp";
        const char *first =
            arena_printf(arena, "%s%s", g_rand_boolean(random) ? "bar.sync 0;\n" : "bar.warp.sync -1;\n",
                         random_stretch(arena, random));
        const char *second = g_rand_boolean(random) ? random_stretch(arena, random) : "";
        const char *after = g_rand_int_range(random, 0, 4) ? "" : random_stretch(arena, random);
        body = arena_printf(arena,
                            "%sbfe.u32 %%r2, %%r8, %s, 1;\nsetp.eq.u32 %%p0, %%r2, 0;\n@%%p0 bra ELSE%u;\n%sbra "
                            "JOIN%u;\nELSE%u:\n%sJOIN%u:\n%s",
                            body, bit, branch, first, branch, branch, second, branch, after);
    }
    /* This races only if a read of the other warp's word has seen a store. */
    return arena_printf(arena, "%s@%%t32 ld.shared.u32 %%r0, [data+6144];\n", body);
}

static Report report_on(Arena *arena, Diag *diag, const char *body, unsigned without) {
    Subject subject = framed_subject(arena, diag, "--block 64", body);
    CheckOptions options = check_default_options();
    options.without = without;
    options.jobs = 1;
    Report report;
    REQUIRE(check_subject(arena, diag, &subject, &options, &report));
    return report;
}

TEST(dropping_guarded_barriers_changes_no_verdict) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    unsigned merged = 0, violations = 0;
    for (int round = 0; round < 16; round++) {
        Arena *scratch = arena_new();
        const char *body = random_branches(scratch, random);
        Report quick = report_on(scratch, diag, body, 0);
        Report exact = report_on(scratch, diag, body, SHORTCUT_PASSES);
        if (report_status(&quick) != report_status(&exact)) ASSERT_TEXT(body, "a kernel with one verdict");
        merged += report_status(&quick) == STATUS_VERIFIED && quick.coverage.scenarios < exact.coverage.scenarios;
        violations += report_status(&exact) == STATUS_VIOLATION;
        arena_free(scratch);
    }
    CU_ASSERT(merged >= 2);
    CU_ASSERT(violations >= 2);
}
