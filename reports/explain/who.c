/* Warps are grouped by the name of their role, and numbers are written as ranges. */
#include "reports/explain/who.h"

#include "reports/wording.h"
#include <glib.h>

const RoleNames *distinctive_role_names(Arena *arena, const Skeleton *skeleton) {
    RoleNames names = role_names(arena, skeleton);
    EACH_LANE (warp, all_warps(skeleton))
        if (g_strcmp0(names.of[warp], names.of[0]) != 0) return arena_copy(arena, &names, sizeof names);
    return NULL;
}

/* "warps 0-3,8" */
static void append_ranges(GString *text, const char *noun, uint32_t members) {
    if (!members) return;
    if (text->len) g_string_append_c(text, ' ');
    g_string_append_printf(text, "%s%s ", noun, __builtin_popcount(members) > 1 ? "s" : "");
    const char *separator = "";
    uint32_t starts = members & ~(members << 1);
    EACH_LANE (first, starts) {
        unsigned last = first;
        while (last + 1 < WARP_SIZE && members & LANE_BIT(last + 1)) last++;
        g_string_append_printf(text, "%s%u", separator, first);
        if (last > first) g_string_append_printf(text, "-%u", last);
        separator = ",";
    }
}

static const char *numbers_text(Arena *arena, Who who) {
    g_autoptr(GString) text = g_string_new("");
    if (who.names_cta) g_string_append_printf(text, "CTA %u", who.cta);
    append_ranges(text, "warp", who.warps);
    append_ranges(text, "lane", who.lanes);
    return arena_strdup(arena, text->len ? text->str : "the CTA");
}

static Warps warps_named(const RoleNames *roles, Warps among, const char *name) {
    Warps named = 0;
    EACH_LANE (warp, among)
        if (g_strcmp0(roles->of[warp], name) == 0) named |= LANE_BIT(warp);
    return named;
}

const char *who_text(Arena *arena, Who who) {
    if (!who.roles || !who.warps) return numbers_text(arena, who);
    Strings parts = {0};
    Warps left = who.warps;
    while (left) {
        const char *name = who.roles->of[__builtin_ctz(left)];
        Who group = who;
        group.warps = warps_named(who.roles, left, name);
        left &= ~group.warps;
        const char *numbers = numbers_text(arena, group);
        VEC_PUSH(arena, parts, name ? arena_printf(arena, "%s (%s)", name, numbers) : numbers);
    }
    return joined(arena, parts, ", ");
}
