/* Reads scripts from a skeleton, with the words for each line. */
#include "review/script.h"

#include "analysis/names.h"
#include "analysis/rings.h"
#include "base/demangle.h"
#include "reports/wording.h"
#include "skeleton/useful_lines.h"
#include <glib.h>

enum { NEIGHBOURING_INSTRUCTIONS = 3 };

typedef struct {
    Arena *arena;
    const Skeleton *skeleton;
    const Rings *rings;
    Wrappers wrappers;
    Sources sources;
} Reader;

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
static const char *op_words(const Reader *reader, const Op *op, bool blocks) {
    Arena *arena = reader->arena;
    const Skeleton *skeleton = reader->skeleton;
    static const char *const verbs[] = {"", "reads", "writes", "updates"};
    const char *opcode = skeleton->sites.at[op->site].opcode ? skeleton->sites.at[op->site].opcode : "an instruction";
    const char *place = place_name(arena, skeleton, op->space ? op->space : SPACE_SHARED, op->address);
    if (op->kind >= OP_INIT && op->kind <= OP_PEEK)
        place = mbarrier_name(arena, reader->rings, skeleton, op->address, false);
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

static SiteKeys *keys_of(Arena *arena, const WarpMap *map) {
    const Skeleton *skeleton = map->skeleton;
    SiteKeys *keys = NEW_ARRAY(arena, SiteKeys, skeleton->sites.count);
    Map first_at = {0};
    for (uint32_t site = 0; site < skeleton->sites.count; site++) {
        if (!map->at_site[site]) continue;
        uint64_t place = place_hash(&skeleton->sites.at[site]);
        uint32_t *first = map_slot(arena, &first_at, KEY(place));
        keys[site] = *first ? keys[*first - 1] : (SiteKeys){place, route_hash(arena, &skeleton->sites.at[site])};
        *first = site + 1;
    }
    return keys;
}

static bool is_bar_sync(const Warp *warp, const Op *op) {
    return op < &VEC_LAST(warp->ops) && op[1].kind == OP_BAR_WAIT && op->address != CLUSTER_BARRIER;
}

static void count_run(Line *line, const Op *op) {
    if (op->kind == OP_WAIT && line->runs < SHOWN_PARITIES) line->parities[line->runs] = op->wait.parity ? '1' : '0';
    line->runs++;
}

static uint64_t hash_of_opcodes(const Skeleton *skeleton, uint32_t site, int direction) {
    uint64_t hash = 0;
    for (int distance = 1; distance <= NEIGHBOURING_INSTRUCTIONS; distance++) {
        uint32_t other = site + (uint32_t)(direction * distance);
        if (other < skeleton->sites.count && skeleton->sites.at[other].opcode)
            hash = 31 * hash + g_str_hash(skeleton->sites.at[other].opcode);
    }
    return hash;
}

static Line new_line(Reader *reader, const Op *op, uint64_t route, const char *words) {
    Site *site = arena_copy(reader->arena, &reader->skeleton->sites.at[op->site], sizeof *site);
    mark_wrappers(reader->arena, &reader->wrappers, site);
    Line line = {.op = op, .site = site, .route = route, .words = words};
    line.landmarks[0] = hash_of_opcodes(reader->skeleton, op->site, -1);
    line.landmarks[1] = hash_of_opcodes(reader->skeleton, op->site, 1);
    const SourceLine *frame = line_to_edit(reader->arena, site);
    for (int index = 2; frame && index < LANDMARKS; index++) {
        const char *text = source_text(&reader->sources, frame->file, frame->line + index - 3);
        if (text) line.landmarks[index] = g_str_hash(text);
    }
    return line;
}

/* A line's runs are those of the first CTA that reaches it. */
static Script script_of(Reader *reader, const SiteKeys *keys, uint32_t warp_index) {
    Arena *arena = reader->arena;
    const Skeleton *skeleton = reader->skeleton;
    const uint32_t no_line = UINT32_MAX;
    Script script = {0};
    Map numbers = {0}; /* by place and kind of op: 1 + the index of its line, or no_line */
    VEC_EACH (cta, skeleton->ctas) {
        const Warp *warp = &cta->warps[warp_index];
        size_t earlier_lines = script.count;
        VEC_EACH (op, warp->ops) {
            uint32_t *number = map_slot(arena, &numbers, KEY(keys[op->site].place, op->kind));
            if (!*number) {
                const char *words = op_words(reader, op, is_bar_sync(warp, op));
                if (words) VEC_PUSH(arena, script, new_line(reader, op, keys[op->site].route, words));
                *number = words ? (uint32_t)script.count : no_line;
            }
            if (*number > earlier_lines && *number <= script.count) count_run(&script.at[*number - 1], op);
        }
    }
    return script;
}

Scripts scripts_of(Arena *arena, const WarpMap *map) {
    const SiteKeys *keys = keys_of(arena, map);
    Scripts scripts = {0};
    const Skeleton *skeleton = map->skeleton;
    Reader reader = {arena, skeleton, find_rings(arena, skeleton),
                     .sources = {.arena = arena, .ptx_path = skeleton->ptx_path}};
    note_wrappers(arena, &reader.wrappers, skeleton);
    EACH_LANE (warp, map->all) scripts.of[warp] = script_of(&reader, keys, warp);
    EACH_WARP (cta, warp, skeleton)
        VEC_EACH (op, warp->ops)
            if (op->kind == OP_STOP || op->flags & IS_STUCK) scripts.cut_short |= LANE_BIT(warp - cta->warps);
    return scripts;
}
