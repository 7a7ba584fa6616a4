/* The outline skips a loop whose reads it recalls from other clusters. It must still tell apart all that differ. */
#include "skeleton/shortcuts.h"
#include "tests/framed.h"
#include <glib.h>

/* %r1 is the CTA's row and %r2 its column, in a grid of four by four. %r3 counts the rounds. */
static const char *some_number(Arena *arena, GRand *random, const char *result) {
    int row = g_rand_int_range(random, 0, 3), column = g_rand_int_range(random, 0, 3);
    if (g_rand_int_range(random, 0, 4)) *(g_rand_boolean(random) ? &row : &column) = 0;
    return arena_printf(arena, "mad.lo.u32 %s, %%r1, %d, %%r3;\nmad.lo.u32 %s, %%r2, %d, %s;\n", result, row, result,
                        column, result);
}

/* Most go wrong only in the last rows or columns: a read leaves its buffer or meets a write, or two warps collide. */
static const char *some_statement(Arena *arena, GRand *random) {
    const char *number = some_number(arena, random, "%r4");
    int edge = g_rand_int_range(random, 6, 18);
    switch (g_rand_int_range(random, 0, 5)) {
    case 0:
        return arena_printf(arena, "%ssetp.eq.and.u32 %%p1, %%r4, %d, %%t32;\n@%%p1 ld.shared.u32 %%r5, [slot];\n",
                            number, edge);
    case 1: return arena_printf(arena, "%smad.wide.u32 %%rd0, %%r4, 4, %%out;\nld.global.u32 %%r5, [%%rd0];\n", number);
    case 2: return arena_printf(arena, "%ssetp.eq.or.u32 %%p2, %%r4, %d, %%p2;\n", number, edge);
    default:
        return arena_printf(arena, "%smad.wide.u32 %%rd0, %%r4, 4, %%in;\nld.global.u32 %%r5, [%%rd0+%d];\n", number,
                            4 * (18 - edge));
    }
}

static const char *some_kernel(Arena *arena, GRand *random) {
    const char *first = some_statement(arena, random);
    const char *second = some_statement(arena, random);
    const char *write = g_rand_int_range(random, 0, 3) ? "" : "@%c0t0 st.global.u32 [%out+36], 1;\n";
    return arena_printf(arena,
                        "shr.u32 %%r1, %%cta, 2;\nand.b32 %%r2, %%cta, 3;\nmov.u32 %%r3, 0;\n"
                        "setp.ne.u32 %%p2, %%t, %%t;\n@%%t0 st.shared.u32 [slot], 1;\n%s"
                        "ROUND:\n%s%sadd.u32 %%r3, %%r3, 1;\nsetp.lt.u32 %%p0, %%r3, 4;\n@%%p0 bra ROUND;\n"
                        "and.pred %%p2, %%p2, %%t32;\n@%%p2 ld.shared.u32 %%r5, [slot];\n",
                        write, first, second);
}

TEST(agrees_with_running_every_cluster) {
    enum { SEEDS = 80 };
    unsigned flawed = 0;
    for (unsigned seed = 1; seed <= SEEDS; seed++) {
        Arena *arena = arena_new();
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        const char *body = some_kernel(arena, random);
        Subject subject =
            framed_subject(arena, diag, "--grid 16 --block 64 --arg 0=buffer:72 --arg 1=buffer:128", body);
        uint64_t errors = errors_without(arena, &subject, SHORTCUT_OUTLINE);
        ASSERT_NUMBER(errors_without(arena, &subject, 0), errors);
        flawed += errors != 0;
        arena_free(arena);
    }
    CU_ASSERT(flawed > SEEDS / 10 && flawed < SEEDS - SEEDS / 10);
}
