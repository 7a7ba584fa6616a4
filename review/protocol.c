/* A warp's script is its places in the order in which it first reaches them. Two scripts are aligned by what their
 * lines do and by the functions that they lie in, never by line numbers. Accesses are in a script to show what a
 * release has moved past. */
#include "review/protocol.h"

#include "analysis/names.h"
#include "base/demangle.h"
#include "reports/explain/who.h"
#include "reports/wording.h"
#include "review/warp_map.h"
#include <glib.h>

enum { SHOWN_PARITIES = 8 };

typedef struct Line {
    const Op *op; /* the first that ran there */
    const Site *site;
    uint64_t route;
    const char *words;
    unsigned runs;
    char parities[SHOWN_PARITIES + 1];
    const struct Line *partner; /* in the other script */
    bool is_moved;
    size_t steps_before; /* the aligned lines before it that are not accesses */
} Line;
typedef VEC(Line) Script;

typedef struct {
    const char *change, *words;
    const Site *site;
    Warps warps;
} Change;

typedef struct {
    Arena *arena;
    WarpMap old, new;
    VEC(Change) changes;
} Comparison;

uint64_t route_hash(Arena *arena, const Site *site) {
    uint64_t hash = 0;
    Chain chain = site_chain(arena, site);
    VEC_EACH (frame, chain.own) {
        /* The outermost is the kernel, which may have been renamed along with its file. */
        if (frame == chain.own.at || !(*frame)->function) continue;
        hash = 31 * hash + g_str_hash(demangle_briefly(arena, (*frame)->function));
    }
    return hash;
}

static const char *semantics(Arena *arena, const Op *op, Order usual) {
    static const char *const orders[] = {"relaxed", "acquire", "release", "acq_rel"};
    static const char *const scopes[] = {"", ".cta", ".cluster", ".gpu"};
    if (op->order == usual && op->scope <= SCOPE_CTA) return "";
    return arena_printf(arena, " (%s%s)", orders[op->order], scopes[op->scope]);
}

static const char *barrier_words(Arena *arena, const Op *op, bool blocks) {
    const char *verb = blocks ? "waits" : "arrives";
    if (op->address == CLUSTER_BARRIER)
        return arena_printf(arena, "%s at the cluster barrier%s", verb,
                            op->kind == OP_BAR_ARRIVE ? semantics(arena, op, ORDER_RELEASE) : "");
    return arena_printf(arena, "%s at barrier %lu with %s", verb, op->address,
                        op->bar.threads ? counted(arena, (uint64_t)op->bar.threads, "thread") : "all threads");
}

/* NULL for an op that is no part of the protocol. */
static const char *op_words(Arena *arena, const Skeleton *skeleton, const Op *op, bool blocks) {
    static const char *const verbs[] = {"", "reads", "writes", "updates"};
    const char *opcode = skeleton->sites.at[op->site].opcode ? skeleton->sites.at[op->site].opcode : "an instruction";
    const char *place = place_name(arena, skeleton, op->space ? op->space : SPACE_SHARED, op->address);
    bool has_bytes = (op->kind == OP_ARRIVE || op->kind == OP_SIGNAL) && op->arrival.bytes;
    const char *bytes = has_bytes ? arena_printf(arena, " for %d bytes", abs(op->arrival.bytes)) : "";
    switch (op->kind) {
    case OP_ACCESS: return arena_printf(arena, "%s %s", verbs[op->mode], op->space == SPACE_TMEM ? "TMEM" : place);
    case OP_WARP_SYNC: return "syncs its lanes";
    case OP_FENCE:
    case OP_GROUP_COMMIT:
    case OP_RELINQUISH: return arena_printf(arena, "runs %s", opcode);
    case OP_GROUP_WAIT:
        return arena_printf(arena, "waits with %s pending (%s)", counted(arena, (uint64_t)op->group.pending, "group"),
                            opcode);
    case OP_BAR_ARRIVE: return barrier_words(arena, op, blocks);
    case OP_BAR_WAIT: return op->address == CLUSTER_BARRIER ? barrier_words(arena, op, true) : NULL;
    case OP_INIT:
        return arena_printf(arena, "initializes mbarrier %s for %s", place,
                            counted(arena, (uint64_t)op->init.arrivals, "arrival"));
    case OP_INVAL: return arena_printf(arena, "invalidates mbarrier %s", place);
    case OP_ARRIVE:
        return arena_printf(arena, "gives mbarrier %s %s%s%s", place,
                            counted(arena, (uint64_t)op->arrival.count, "arrival"), bytes,
                            semantics(arena, op, ORDER_RELEASE));
    case OP_SIGNAL: return arena_printf(arena, "has its asynchronous work signal mbarrier %s%s", place, bytes);
    case OP_WAIT: return arena_printf(arena, "waits on mbarrier %s%s", place, semantics(arena, op, ORDER_ACQUIRE));
    case OP_PROBE: return arena_printf(arena, "tests mbarrier %s", place);
    case OP_FLAG:
        return arena_printf(arena, "%s flag %s%s", verbs[op->mode], place, semantics(arena, op, ORDER_RELAXED));
    case OP_TMEM_ALLOC: return arena_printf(arena, "allocates %d TMEM columns", op->tmem.columns);
    case OP_TMEM_FREE: return arena_printf(arena, "frees %d TMEM columns", op->tmem.columns);
    case OP_REGISTERS:
        return arena_printf(arena, "%s %d registers", op->registers.taken > 0 ? "takes" : "gives back",
                            abs(op->registers.taken));
    default: return NULL;
    }
}

/* By site, so that each is hashed once. */
typedef struct {
    uint64_t place, route;
} SiteKeys;

static SiteKeys *keys_of(Arena *arena, const WarpMap *roles) {
    const Skeleton *skeleton = roles->skeleton;
    SiteKeys *keys = NEW_ARRAY(arena, SiteKeys, skeleton->sites.count);
    Map first_at = {0};
    for (uint32_t site = 0; site < skeleton->sites.count; site++) {
        if (!roles->at_site[site]) continue;
        uint64_t place = place_hash(&skeleton->sites.at[site]);
        uint32_t *first = map_slot(arena, &first_at, KEY(place));
        keys[site] = *first ? keys[*first - 1] : (SiteKeys){place, route_hash(arena, &skeleton->sites.at[site])};
        *first = site + 1;
    }
    return keys;
}

/* Over all CTAs; a line's runs are those of the first CTA that reaches it. */
static Script script_of(Arena *arena, const Skeleton *skeleton, const SiteKeys *keys, uint32_t warp_index) {
    Script script = {0};
    Map index = {0};
    if (warp_index >= skeleton->warps_per_cta) return script;
    VEC_EACH (cta, skeleton->ctas) {
        const Warp *warp = &cta->warps[warp_index];
        size_t earlier_lines = script.count;
        VEC_EACH (op, warp->ops) {
            uint32_t *slot = map_slot(arena, &index, KEY(keys[op->site].place, op->kind));
            if (!*slot) {
                bool blocks = op < &VEC_LAST(warp->ops) && op[1].kind == OP_BAR_WAIT && op->address != CLUSTER_BARRIER;
                const char *words = op_words(arena, skeleton, op, blocks);
                if (words)
                    VEC_PUSH(arena, script,
                             (Line){op, &skeleton->sites.at[op->site], keys[op->site].route, words, .runs = 0});
                *slot = words ? (uint32_t)script.count : UINT32_MAX;
            }
            if (*slot > script.count || *slot <= earlier_lines || !script.at) continue;
            Line *line = &script.at[*slot - 1];
            if (op->kind == OP_WAIT && line->runs < SHOWN_PARITIES)
                line->parities[line->runs] = op->wait.parity ? '1' : '0';
            line->runs++;
        }
    }
    return script;
}

static uint32_t likeness(const Line *a, const Line *b) {
    if (a->op->kind != b->op->kind || a->op->unit != b->op->unit || a->op->mode != b->op->mode) return 0;
    bool does_the_same = g_str_equal(a->words, b->words);
    uint32_t score = 4 * does_the_same + 2 * (a->route == b->route);
    if (!score && a->op->address == b->op->address) score = 1;
    /* Of an access and a release that swap places, it is the release that has moved. */
    return score + (does_the_same && a->op->kind == OP_ACCESS);
}

static void pair(Line *a, Line *b, bool is_moved, size_t steps_before) {
    a->partner = b, b->partner = a;
    a->is_moved = b->is_moved = is_moved;
    if (!is_moved) a->steps_before = b->steps_before = steps_before;
}

/* The common subsequence of the greatest likeness. */
static void align(Script old, Script new) {
    size_t width = new.count + 1, steps = 0;
    Arena *scratch = arena_new();
    uint32_t *best = NEW_ARRAY(scratch, uint32_t, (old.count + 1) * width);
    for (size_t i = old.count; i--;)
        for (size_t j = new.count; j--;) {
            uint32_t paired = likeness(&old.at[i], &new.at[j]) + best[(i + 1) * width + j + 1];
            best[i * width + j] = MAX(paired, MAX(best[(i + 1) * width + j], best[i * width + j + 1]));
        }
    for (size_t i = 0, j = 0; i < old.count || j < new.count;) {
        uint32_t score = i < old.count && j < new.count ? likeness(&old.at[i], &new.at[j]) : 0;
        if (score && best[i * width + j] == score + best[(i + 1) * width + j + 1]) {
            pair(&old.at[i], &new.at[j++], false, steps);
            steps += old.at[i++].op->kind != OP_ACCESS;
        } else if (i < old.count && best[i * width + j] == best[(i + 1) * width + j]) {
            old.at[i++].steps_before = steps;
        } else if (j < new.count) {
            new.at[j++].steps_before = steps;
        }
    }
    arena_free(scratch);
    VEC_EACH (a, old)
        VEC_EACH (b, new)
            if (!a->partner && !b->partner && a->route == b->route && g_str_equal(a->words, b->words))
                pair(a, b, true, 0);
}

static void note(Comparison *comparison, uint32_t warp, const char *kind, const Site *site, const char *words) {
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
            return arena_printf(arena, ", reusing the barrier of %s", site_in_brief(arena, other->site));
    return "";
}

static const char *new_position(Arena *arena, Script script, const Line *line) {
    return line == script.at ? "first" : arena_printf(arena, "after %s", site_in_brief(arena, line[-1].site));
}

static void tell_of_new_line(Comparison *comparison, uint32_t warp, Script script, const Line *line) {
    Arena *arena = comparison->arena;
    const Line *old = line->partner;
    if (old && line->is_moved && (line->op->kind != OP_ACCESS || line->steps_before != old->steps_before))
        note(comparison, warp, "moved", line->site,
             arena_printf(arena, "%s at another point, now %s", line->words, new_position(arena, script, line)));
    if (line->op->kind == OP_ACCESS) return;
    const char *words = NULL;
    if (!old)
        words = arena_printf(arena, "now %s%s", line->words, reuse_of(arena, script, line));
    else if (!g_str_equal(line->words, old->words))
        words = arena_printf(arena, "now %s; was: %s", line->words, old->words);
    else if (line->runs != old->runs)
        words = arena_printf(arena, "%s %s instead of %u", line->words, counted(arena, line->runs, "time"), old->runs);
    else if (!g_str_equal(line->parities, old->parities))
        words =
            arena_printf(arena, "%s with the parities %s instead of %s", line->words, line->parities, old->parities);
    if (words) note(comparison, warp, old ? "changed" : "added", line->site, words);
}

/* "no longer frees ...", and who still does. */
static const char *removal_words(Comparison *comparison, const Script *scripts, const Line *line) {
    Arena *arena = comparison->arena;
    Warps before = 0, still = 0;
    for (uint32_t warp = 0; warp < WARP_SIZE; warp++)
        VEC_EACH (other, scripts[warp])
            if (other->op->kind == line->op->kind && statement_holds(line->site, other->site))
                before |= LANE_BIT(warp), still |= (Warps)(other->partner != NULL) << warp;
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

void compare_protocols(Arena *arena, const Skeleton *old, const Skeleton *new, Difference *difference) {
    Comparison comparison = {.arena = arena, .old = map_warps(arena, old), .new = map_warps(arena, new)};
    const SiteKeys *old_keys = keys_of(arena, &comparison.old), *new_keys = keys_of(arena, &comparison.new);
    Script old_scripts[WARP_SIZE];
    for (uint32_t warp = 0; warp < WARP_SIZE; warp++) {
        Script script = script_of(arena, new, new_keys, warp);
        old_scripts[warp] = script_of(arena, old, old_keys, warp);
        align(old_scripts[warp], script);
        VEC_EACH (line, script) tell_of_new_line(&comparison, warp, script, line);
    }
    size_t first_removal = comparison.changes.count;
    for (uint32_t warp = 0; warp < WARP_SIZE; warp++)
        VEC_EACH (line, old_scripts[warp])
            if (!line->partner && line->op->kind != OP_ACCESS)
                note(&comparison, warp, "removed", line->site, removal_words(&comparison, old_scripts, line));
    for (size_t index = 0; index < comparison.changes.count; index++) {
        const Change *change = &comparison.changes.at[index];
        const char *who = warps_text(arena, index < first_removal ? &comparison.new : &comparison.old, change->warps);
        const char *words = is_plural(who) ? in_plural(arena, change->words) : change->words;
        VEC_PUSH(arena, difference->changes, (ProtocolChange){change->change, {*change->site, who, words}});
    }
}
