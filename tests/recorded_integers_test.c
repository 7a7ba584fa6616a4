/* The interpreter against an H100, on the same PTX. Each result steers two addresses, which the skeleton shows. */
#include "tests/recorded_run.h"
#include <glib.h>

enum { THREADS = 1024 };

static const char steering[] = "ld.global.u8 %t16, [%results];\n"
                               "and.b64 %t64, %d64, 0xffffffff; add.u64 %t64, %t64, %results;\n"
                               "ld.global.u8 %t16, [%t64];\n"
                               "shr.u64 %t64, %d64, 32; add.u64 %t64, %t64, %results;\n"
                               "ld.global.u8 %t16, [%t64];\n";

static void read_results(const Skeleton *skeleton, const Warp *warp, uint64_t results[WARP_SIZE]) {
    uint64_t base = 0;
    unsigned loads[WARP_SIZE] = {0};
    VEC_EACH (op, warp->ops) {
        if (op->kind != OP_ACCESS || op->space != SPACE_GLOBAL) continue;
        CU_ASSERT_FALSE(op->flags & IS_UNCERTAIN);
        if (!base) base = op->address;
        const Shape *shape = &skeleton->shapes.at[op->access.shape];
        for (const Run *run = shape->runs; run < shape->runs + shape->count; run++)
            EACH_LANE (lane, run->lanes & op->lanes)
                results[lane] |= (op->address + (uint64_t)run->offset - base) << (loads[lane]++ == 2 ? 32 : 0);
    }
}

TEST(every_form_gives_the_recorded_results) {
    Recording recording = read_recording(arena, "integers");
    const char *template = read_text("tests/recordings/integers.ptx");
    VEC_EACH (row, recording) {
        Arena *scratch = arena_new();
        g_autoptr(GString) ptx = g_string_new(template);
        g_string_replace(ptx, "// UNDER TEST", row->at[0], 1);
        g_string_replace(ptx, "// RESULT", steering, 1);
        const Skeleton *skeleton = run_recorded(scratch, diag, ptx->str, "<shape block=\"1024\"/>");
        uint64_t results[THREADS] = {0};
        for (unsigned warp = 0; warp < THREADS / WARP_SIZE; warp++)
            read_results(skeleton, &skeleton->ctas.at[0].warps[warp], results + warp * WARP_SIZE);
        ASSERT_TEXT(arena_printf(scratch, "%s %s", row->at[0], recorded_digest(scratch, results, sizeof results)),
                    arena_printf(scratch, "%s %s", row->at[0], row->at[1]));
        arena_free(scratch);
    }
}
