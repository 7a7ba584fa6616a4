/* A read of a table that repeats an earlier one leaves no op. The check must find what it finds with every read. */
#include "skeleton/shortcuts.h"
#include "tests/framed.h"
#include <glib.h>

#define PICK(random, array) ((array)[g_rand_int_range(random, 0, LENGTH(array))])
#define FLAGS "--grid 3 --block 64"
#define TABLE ".global .align 8 .u32 table[4] = {0, 4, 8, 12};\n"

/* A word of the table is the offset of a word, so what is read steers later accesses. */
static const char *random_statement(Arena *arena, GRand *random) {
    static const char *const guards[] = {"", "", "@%w0 ", "@%t32 ", "@%c0t0 "};
    int offset = 4 * g_rand_int_range(random, 0, 4);
    const char *guard = PICK(random, guards);
    switch (g_rand_int_range(random, 0, 10)) {
    case 0: return arena_printf(arena, "@%%c0t0 st.global.u32 [%%rd0+%d], 12;\n", offset);
    case 1: return arena_printf(arena, "%sld.global.u64 %%rd2, [%%rd0+%d];\n", guard, offset & 8);
    case 2: return "bar.sync 0;\n";
    case 3:
        return arena_printf(arena, "mad.wide.u32 %%rd1, %%r0, 1, %%rd0;\n%sld.global.u32 %%r1, [%%rd1+4];\n", guard);
    default: return arena_printf(arena, "%sld.global.u32 %%r0, [%%rd0+%d];\n", guard, offset);
    }
}

TEST(agrees_with_recording_every_read) {
    enum { SEEDS = 60, STATEMENTS = 6 };
    unsigned flawed = 0;
    for (unsigned seed = 1; seed <= SEEDS; seed++) {
        Arena *arena = arena_new();
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        const char *body = "mov.u64 %rd0, table;\nmov.u32 %r0, 0;\n";
        for (unsigned count = 0; count < STATEMENTS; count++)
            body = arena_printf(arena, "%s%s", body, random_statement(arena, random));
        Subject subject = ptx_subject(arena, diag, FLAGS, framed_ptx(arena, "sm_90a", FLAGS, TABLE, body));
        uint64_t errors = errors_without(arena, &subject, SHORTCUT_TABLES);
        ASSERT_NUMBER(errors_without(arena, &subject, 0), errors);
        flawed += errors != 0;
        arena_free(arena);
    }
    CU_ASSERT(flawed > SEEDS / 10 && flawed < SEEDS - SEEDS / 10);
}
