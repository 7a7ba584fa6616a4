#include "cli/sweep.h"

#include <glib.h>
#include <inttypes.h>

typedef struct {
    const char *index; /* NULL if the flag is not a sweep */
    int64_t low;
    uint64_t step, count;
} Sweep;

static bool parse_number(const char *text, int64_t *number) {
    bool hex = g_str_has_prefix(text, "0x");
    return g_ascii_string_to_signed(hex ? text + 2 : text, hex ? 16 : 10, INT64_MIN, INT64_MAX, number, NULL);
}

static bool parse_sweep(Arena *arena, Diag *diag, LaunchFlag flag, Sweep *sweep) {
    *sweep = (Sweep){.count = 1};
    if (!g_str_equal(flag.name, "arg") && !g_str_equal(flag.name, "sweep")) return true;
    /* Other values, such as the range of an unknown, start with a word. */
    g_autoptr(GRegex) form = g_regex_new("^([^=]+)=(-?[0-9]\\w*)\\.\\.([^:]*)(?::(.*))?$", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(form, flag.value, 0, &match)) return true;
    g_auto(GStrv) parts = g_match_info_fetch_all(match);
    int64_t high, step = 1;
    if (!parse_number(parts[2], &sweep->low) || !parse_number(parts[3], &high) ||
        (parts[4] && !parse_number(parts[4], &step)) || high < sweep->low || step < 1)
        return diag_error(diag, NOWHERE, "--%s %s: a sweep is LOW..HIGH or LOW..HIGH:STEP, in integers that ascend",
                          flag.name, flag.value);
    sweep->index = arena_strdup(arena, parts[1]);
    sweep->step = (uint64_t)step;
    sweep->count = MIN(((uint64_t)high - (uint64_t)sweep->low) / sweep->step, MOST_SWEEP_POINTS) + 1;
    return true;
}

static SweepPoint extended(Arena *arena, const SweepPoint *point, LaunchFlag flag, const Sweep *sweep, uint64_t nth) {
    SweepPoint next = {.label = point->label};
    VEC_EACH (earlier, point->flags) VEC_PUSH(arena, next.flags, *earlier);
    if (sweep->index) {
        int64_t value = (int64_t)((uint64_t)sweep->low + nth * sweep->step);
        flag.value = arena_printf(arena, "%s=%" PRId64, sweep->index, value);
        next.label = point->label ? arena_printf(arena, "%s --arg %s", point->label, flag.value)
                                  : arena_printf(arena, "--arg %s", flag.value);
    }
    VEC_PUSH(arena, next.flags, flag);
    return next;
}

/* A later value for the same parameter would make every point of a sweep the same launch. */
static bool is_overridden(LaunchFlags flags, const LaunchFlag *flag) {
    size_t prefix = strcspn(flag->value, "=") + 1;
    for (const LaunchFlag *later = flag + 1; later < flags.at + flags.count; later++)
        if (g_str_equal(later->name, flag->name) && strncmp(later->value, flag->value, prefix) == 0) return true;
    return false;
}

bool sweep_expand(Arena *arena, Diag *diag, LaunchFlags flags, SweepPoints *points) {
    *points = (SweepPoints){0};
    VEC_PUSH(arena, *points, (SweepPoint){0});
    VEC_EACH (flag, flags) {
        Sweep sweep;
        if (!parse_sweep(arena, diag, *flag, &sweep)) return false;
        if (sweep.index && is_overridden(flags, flag))
            return diag_error(diag, NOWHERE, "--%s %s is swept and then given again", flag->name, sweep.index);
        if (points->count * sweep.count > MOST_SWEEP_POINTS)
            return diag_error(diag, NOWHERE, "--%s %s takes the sweep past the limit of %d launches", flag->name,
                              flag->value, MOST_SWEEP_POINTS);
        SweepPoints longer = {0};
        VEC_EACH (point, *points)
            for (uint64_t nth = 0; nth < sweep.count; nth++)
                VEC_PUSH(arena, longer, extended(arena, point, *flag, &sweep, nth));
        *points = longer;
    }
    return true;
}
