/* Each warp's old and new scripts are aligned, and each line that differs becomes a change. Warps with the same change
 * share it. */
#include "review/protocol.h"

#include "reports/explain/who.h"
#include "reports/wording.h"
#include "review/script.h"
#include <glib.h>

typedef struct {
    const char *change, *words;
    const Site *site;
    Warps warps;
} Change;

typedef struct {
    Arena *arena;
    VEC(Change) changes;
    Warps cut_short; /* in either version */
    Map unreached;   /* the places of the lines that lie behind that point */
} Comparison;

static void add_change(Comparison *comparison, uint32_t warp, const char *kind, const Site *site, const char *words) {
    VEC_EACH (change, comparison->changes)
        if (g_str_equal(change->words, words) && is_same_place(change->site, site)) {
            change->warps |= LANE_BIT(warp);
            return;
        }
    VEC_PUSH(comparison->arena, comparison->changes, (Change){kind, words, site, LANE_BIT(warp)});
}

static const char *reuse_of(Arena *arena, Script script, const Line *line) {
    if (line->op->kind != OP_BAR_ARRIVE || !line->op->bar.threads) return "";
    VEC_EACH (other, script)
        if (other->partner && other->op->kind == OP_BAR_ARRIVE && other->op->address == line->op->address)
            return arena_printf(arena, ", reusing the barrier of %s", line_in_brief(arena, other->site));
    return "";
}

static const char *new_position(Arena *arena, Script script, const Line *line) {
    return line == script.at ? "first" : arena_printf(arena, "after %s", line_in_brief(arena, line[-1].site));
}

static void compare_line(Comparison *comparison, uint32_t warp, Script script, const Line *line) {
    Arena *arena = comparison->arena;
    const Line *old = line->partner;
    /* An access that has moved only past other accesses changes no protocol. */
    if (old && line->is_moved && (line->op->kind != OP_ACCESS || line->steps_before != old->steps_before))
        add_change(comparison, warp, "moved", line->site,
                   arena_printf(arena, "%s at another point, now %s", line->words, new_position(arena, script, line)));
    if (line->op->kind == OP_ACCESS) return;
    const char *words = NULL;
    bool ran_in_full = !(comparison->cut_short & LANE_BIT(warp));
    if (!old)
        words = arena_printf(arena, "now %s%s", line->words, reuse_of(arena, script, line));
    else if (!g_str_equal(line->words, old->words))
        words = arena_printf(arena, "now %s; was: %s", line->words, old->words);
    else if (line->runs != old->runs && ran_in_full)
        words = arena_printf(arena, "%s %s instead of %u", line->words, counted(arena, line->runs, "time"), old->runs);
    else if (strncmp(line->parities, old->parities, MIN(line->runs, old->runs)) != 0)
        words =
            arena_printf(arena, "%s with the parities %s instead of %s", line->words, line->parities, old->parities);
    if (words) add_change(comparison, warp, old ? "changed" : "added", line->site, words);
}

/* "no longer frees ...", and who still does. */
static const char *removal_words(Comparison *comparison, const Scripts *scripts, const Line *line) {
    Arena *arena = comparison->arena;
    Warps before = 0;
    Warps still = 0;
    for (uint32_t warp = 0; warp < WARP_SIZE; warp++)
        VEC_EACH (other, scripts->of[warp]) {
            if (other->op->kind != line->op->kind || !statement_holds(line->site, other->site)) continue;
            before |= LANE_BIT(warp);
            if (other->partner) still |= LANE_BIT(warp);
        }
    if (!still) return arena_printf(arena, "no longer %s", line->words);
    return arena_printf(arena, "no longer %s, which leaves that to %s instead of %d: %s", line->words,
                        counted(arena, (uint64_t)__builtin_popcount(still), "warp"), __builtin_popcount(before),
                        who_text(arena, (Who){.warps = still}));
}

/* A change is worded for one warp, before it is known how many share it. */
static const char *in_plural(Arena *arena, const char *words) {
    g_autoptr(GString) text = g_string_new(words);
    g_string_replace(text, "has its ", "have their ", 0);
    g_string_replace(text, " its ", " their ", 0);
    g_autoptr(GRegex) verb = g_regex_new("(^|^now |^no longer |; was: )([a-z]+)s ", G_REGEX_RAW, 0, NULL);
    g_autofree char *plural = g_regex_replace(verb, text->str, -1, 0, "\\1\\2 ", 0, NULL);
    return arena_strdup(arena, plural);
}

/* If the warp's other version hangs, the lines behind the last that both have may be there all the same. */
static Script reached_part(Comparison *comparison, Script script, bool is_other_cut_short) {
    while (is_other_cut_short && script.count && (!VEC_LAST(script).partner || VEC_LAST(script).is_moved)) {
        const Line *line = &script.at[--script.count];
        if (line->op->kind != OP_ACCESS)
            map_add(comparison->arena, &comparison->unreached, KEY(place_hash(line->site)));
    }
    return script;
}

void compare_protocols(Arena *arena, const Skeleton *old, const Skeleton *new, Difference *difference) {
    WarpMap old_map = map_warps(arena, old);
    WarpMap new_map = map_warps(arena, new);
    Scripts old_scripts = scripts_of(arena, &old_map);
    Scripts new_scripts = scripts_of(arena, &new_map);
    Comparison comparison = {.arena = arena, .cut_short = old_scripts.cut_short | new_scripts.cut_short};
    for (uint32_t warp = 0; warp < WARP_SIZE; warp++) {
        align_scripts(old_scripts.of[warp], new_scripts.of[warp]);
        Script script = reached_part(&comparison, new_scripts.of[warp], old_scripts.cut_short & LANE_BIT(warp));
        VEC_EACH (line, script) compare_line(&comparison, warp, script, line);
    }
    size_t first_removal = comparison.changes.count;
    for (uint32_t warp = 0; warp < WARP_SIZE; warp++) {
        Script script = reached_part(&comparison, old_scripts.of[warp], new_scripts.cut_short & LANE_BIT(warp));
        VEC_EACH (line, script)
            if (!line->partner && line->op->kind != OP_ACCESS)
                add_change(&comparison, warp, "removed", line->site, removal_words(&comparison, &old_scripts, line));
    }
    if (comparison.unreached.count)
        VEC_PUSH(arena, difference->notes,
                 arena_printf(arena, "not compared: %s behind the point at which a run hangs or stops",
                              counted(arena, comparison.unreached.count, "line")));
    for (size_t index = 0; index < comparison.changes.count; index++) {
        const Change *change = &comparison.changes.at[index];
        const char *who = warps_text(arena, index < first_removal ? &new_map : &old_map, change->warps);
        const char *words = is_plural(who) ? in_plural(arena, change->words) : change->words;
        VEC_PUSH(arena, difference->changes, (ProtocolChange){change->change, {*change->site, who, words}});
    }
}
