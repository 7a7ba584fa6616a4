#include "extract/program/gates.h"

#include "extract/program/own_ptx.h"
#include <glib.h>

static const PtxFunction *function_of(Arena *arena, const char *body) {
    return function_from_text(arena, "gate()", arena_printf(arena, ".reg .u32 %%n;\n.reg .pred %%p;\n%s", body));
}

static uint64_t counter_of(size_t member) { return LAUNCH_GATES + member * sizeof(uint32_t); }

const PtxFunction *gate_leave(Arena *arena, const Launch *joint, size_t member) {
    uint32_t awaited = 0;
    VEC_EACH (other, joint->members) awaited |= other->starts_after | other->waits_for;
    if (!(awaited >> member & 1)) return function_of(arena, "");
    return function_of(arena, arena_printf(arena, "red.release.sys.global.add.u32 [%lu], 1;\n", counter_of(member)));
}

const PtxFunction *gate_await(Arena *arena, const Launch *joint, uint32_t members) {
    /* Who waits for a launch has waited for those before it. */
    uint32_t implied = 0;
    for (size_t member = 0; member < joint->members.count; member++)
        if (members >> member & 1) implied |= joint->members.at[member].starts_after;
    g_autoptr(GString) body = g_string_new("");
    for (size_t member = 0; member < joint->members.count; member++) {
        if (!((members & ~implied) >> member & 1)) continue;
        const Launch *launch = joint->members.at[member].launch;
        uint32_t threads = launch_ctas(launch) * launch->block[0] * launch->block[1] * launch->block[2];
        g_string_append_printf(body, "L%zu: ld.acquire.sys.global.u32 %%n, [%lu];\n", member, counter_of(member));
        g_string_append_printf(body, "setp.lt.u32 %%p, %%n, %u;\n@%%p bra L%zu;\n", threads, member);
    }
    return function_of(arena, body->str);
}
