/* Chooses the pairs of clusters that stand for all. */
#include "analysis/excerpts.h"

#include "analysis/cluster_kinds.h"
#include "analysis/footprint.h"
#include <glib.h>
#include <xxhash.h>

enum { MOST_HUBS = 2, FEWEST_AROUND_HUB = 3, MOST_PAIRS = 1 << 14, MOST_COMPARISONS = 1 << 26 };

typedef struct {
    Arena *arena, *scratch;
    const Plan *whole;
    ClusterKinds kinds;
    Indexes hubs;
    Map paired;  /* clusters */
    Map covered; /* pairs of kinds, and pairs of the likenesses of spans */
    size_t comparisons;
    Excerpts excerpts;
} Chooser;

static int by_value(const void *a, const void *b) { return COMPARE(*(const uint32_t *)a, *(const uint32_t *)b); }

static void add_once(Arena *arena, Indexes *clusters, uint32_t cluster) {
    VEC_EACH (known, *clusters)
        if (*known == cluster) return;
    VEC_PUSH(arena, *clusters, cluster);
}

static void add_excerpt(Chooser *chooser, uint32_t first, uint32_t second, uint64_t self) {
    Excerpt excerpt = {.self = self};
    VEC_EACH (hub, chooser->hubs) add_once(chooser->arena, &excerpt.clusters, *hub);
    add_once(chooser->arena, &excerpt.clusters, first);
    add_once(chooser->arena, &excerpt.clusters, second);
    VEC_SORT(excerpt.clusters, by_value);
    VEC_PUSH(chooser->arena, chooser->excerpts.list, excerpt);
}

static void add_pair(Chooser *chooser, uint32_t first, uint32_t second) {
    assert(first != second);
    chooser->excerpts.is_cut_short |= chooser->paired.count == MOST_PAIRS;
    if (chooser->excerpts.is_cut_short) return;
    if (map_add(chooser->scratch, &chooser->paired, KEY(MIN(first, second), MAX(first, second))))
        add_excerpt(chooser, first, second, 0);
}

static bool may_compare(Chooser *chooser) {
    chooser->excerpts.is_cut_short |= ++chooser->comparisons > MOST_COMPARISONS;
    return !chooser->excerpts.is_cut_short;
}

static bool is_global_signal(const PlanStep *step) {
    return has_phase(step) && step->op && step->op->kind == OP_FLAG && step->op->space == SPACE_GLOBAL;
}

/* ---- Hubs ---- */

/* Where one cluster hears from all and then tells all, no two are ordered without it, so it is in every excerpt. */
static void find_hubs(Chooser *chooser) {
    const Plan *whole = chooser->whole;
    uint32_t *users = NEW_ARRAY(chooser->scratch, uint32_t, whole->objects.count);
    Map seen = {0};
    VEC_EACH (step, whole->steps)
        if (is_global_signal(step))
            users[step->object] +=
                map_add(chooser->scratch, &seen, KEY((uint64_t)step->object, cluster_of_actor(whole, step->actor)));
    VEC_EACH (step, whole->steps) {
        if (step->kind != DO_FLAG || !is_global_signal(step) || users[step->object] < FEWEST_AROUND_HUB) continue;
        if (step->flags & STEP_WRITES && !(step->op->flags & IS_COMMUTING))
            add_once(chooser->scratch, &chooser->hubs, cluster_of_actor(whole, step->actor));
        if (chooser->hubs.count <= MOST_HUBS) continue;
        chooser->hubs.count = 0;
        return;
    }
}

/* ---- Pairs that share bytes ---- */

/* Consecutive bytes that one access touches, with lanes that synchronize together. */
typedef struct {
    Interval bytes;
    const Op *op;
    uint32_t cta;
    uint64_t likeness; /* equal for those that are ordered alike with any other */
} Span;
typedef VEC(Span) Spans;

typedef VEC(Lanes) LaneSets;

static LaneSets sets_that_synchronize(Arena *arena, const Warp *warp) {
    LaneSets sets = {0};
    VEC_PUSH(arena, sets, warp->lanes);
    VEC_EACH (op, warp->ops)
        for (size_t set = 0, count = sets.count; synchronizes(op) && set < count; set++) {
            Lanes outside = sets.at[set] & ~op->lanes;
            if (!outside || outside == sets.at[set]) continue;
            sets.at[set] &= op->lanes;
            VEC_PUSH(arena, sets, outside);
        }
    return sets;
}

static uint64_t likeness_of(const Chooser *chooser, const GlobalAccess *access, Lanes set) {
    const Plan *whole = chooser->whole;
    const Op *op = access->op;
    uint32_t cta = cta_of_actor(whole, access->actor);
    uint64_t modifiers = op->unit | op->mode << 8 | op->scope << 16 | (uint64_t)op->flags << 32;
    Lanes together = op->flags & IS_COLLECTIVE ? op->lanes : 0;
    /* A fence may name one tensor map. */
    uint64_t address = whole->maps.count ? op->address : 0;
    return XXH3_64bits(KEY(chooser->kinds.kinds[cluster_of_actor(whole, access->actor)],
                           cta % whole->skeleton->cluster_size, whole->actors.at[access->actor].index, access->position,
                           op->site, modifiers, set, together, address));
}

static void add_spans(Chooser *chooser, const GlobalAccess *access, const LaneSets *sets, Spans *spans) {
    const Op *op = access->op;
    const Shape *shape = shape_of(chooser->whole->skeleton, op);
    VEC_EACH (set, *sets) {
        if (!(*set & op->lanes)) continue;
        Span span = {.op = op,
                     .cta = cta_of_actor(chooser->whole, access->actor),
                     .likeness = likeness_of(chooser, access, *set)};
        size_t first = spans->count;
        EACH_RUN (run, shape) {
            if (!(run->lanes & op->lanes & *set) || !run->length) continue;
            span.bytes = run_bytes(op->address, run);
            if (spans->count > first && VEC_LAST(*spans).bytes.end == span.bytes.start)
                VEC_LAST(*spans).bytes.end = span.bytes.end;
            else
                VEC_PUSH(chooser->scratch, *spans, span);
        }
    }
}

/* A payload needs a release even where it cannot race. */
static bool may_need_order(const Skeleton *skeleton, const Op *a, uint32_t a_cta, const Op *b, uint32_t b_cta) {
    if (a->mode == MODE_READ && b->mode == MODE_READ) return false;
    return (a->flags | b->flags) & IS_PAYLOAD || accesses_may_race(skeleton, a, a_cta, b, b_cta);
}

/* The solver is asked about each such pair on its own. */
static bool is_unique(const Op *op) { return op->flags & (IS_UNCERTAIN | IS_COMPARED); }

static void meet(Chooser *chooser, const Span *a, const Span *b) {
    const Skeleton *skeleton = chooser->whole->skeleton;
    uint32_t first = a->cta / skeleton->cluster_size;
    uint32_t second = b->cta / skeleton->cluster_size;
    if (first == second || !may_need_order(skeleton, a->op, a->cta, b->op, b->cta)) return;
    bool are_alike = a->op->access.likeness && a->op->access.likeness == b->op->access.likeness;
    bool may_agree = !are_alike && a->op->flags & b->op->flags & IS_COMPARED;
    bool stands_for_none = may_agree || (a->op->flags | b->op->flags) & IS_UNCERTAIN;
    if (stands_for_none || map_add(chooser->scratch, &chooser->covered,
                                   KEY(MIN(a->likeness, b->likeness), MAX(a->likeness, b->likeness), are_alike)))
        add_pair(chooser, first, second);
}

static int by_start(const void *a, const void *b) {
    return COMPARE(((const Span *)a)->bytes.start, ((const Span *)b)->bytes.start);
}

/* Meets the earlier spans that reach this one, and drops the rest. It joins them unless two clusters have one like it
 * there: any later span lies outside one of the two. */
static void sweep_over(Chooser *chooser, Spans *active, const Span *span) {
    uint32_t size = chooser->whole->skeleton->cluster_size;
    size_t kept = 0;
    uint32_t other_cluster = NONE;
    bool is_covered = false;
    VEC_EACH (other, *active) {
        if (!may_compare(chooser)) return;
        if (!intervals_overlap(other->bytes, span->bytes)) continue;
        meet(chooser, other, span);
        active->at[kept++] = *other;
        if (other->likeness != span->likeness || other->bytes.end < span->bytes.end || is_unique(span->op)) continue;
        if (other->op->access.likeness != span->op->access.likeness) continue;
        uint32_t cluster = other->cta / size;
        is_covered |= cluster == span->cta / size || (other_cluster != NONE && cluster != other_cluster);
        other_cluster = cluster;
    }
    active->count = kept;
    if (!is_covered) VEC_PUSH(chooser->scratch, *active, *span);
}

/* Whether some two of these accesses, in different clusters, would have to be ordered if they overlapped. */
static bool is_contended(const Chooser *chooser, const GlobalAccess *first, const GlobalAccess *end) {
    const Plan *whole = chooser->whole;
    bool has_several = false;
    bool has_write = false;
    bool are_all_alike = true;
    const Op *example = first->op;
    for (const GlobalAccess *access = first; access < end; access++) {
        const Op *op = access->op;
        has_several |= cluster_of_actor(whole, access->actor) != cluster_of_actor(whole, first->actor);
        has_write |= op->mode != MODE_READ;
        are_all_alike &= op->site == example->site && op->mode == example->mode && op->flags == example->flags &&
                         op->access.likeness == example->access.likeness;
    }
    if (!has_several || !has_write) return false;
    return !are_all_alike || may_need_order(whole->skeleton, example, 0, example, whole->skeleton->cluster_size);
}

/* Goes through global memory in stretches within which the accesses are linked by overlaps. */
static void pair_by_bytes(Chooser *chooser) {
    const Plan *whole = chooser->whole;
    LaneSets *sets = NEW_ARRAY(chooser->scratch, LaneSets, whole->actors.count);
    const GlobalAccess *accesses = chooser->kinds.accesses.at;
    size_t count = chooser->kinds.accesses.count;
    Spans spans = {0};
    Spans active = {0};
    for (size_t first = 0, end = 0; first < count && !chooser->excerpts.is_cut_short; first = end) {
        uint64_t reach = accesses[first].hull.end;
        for (end = first + 1; end < count && accesses[end].hull.start < reach; end++)
            reach = MAX(reach, accesses[end].hull.end);
        if (!is_contended(chooser, accesses + first, accesses + end)) continue;
        spans.count = active.count = 0;
        for (const GlobalAccess *access = accesses + first; access < accesses + end; access++) {
            LaneSets *own = &sets[access->actor];
            if (!own->count) *own = sets_that_synchronize(chooser->scratch, whole->actors.at[access->actor].warp);
            add_spans(chooser, access, own, &spans);
        }
        VEC_SORT(spans, by_start);
        VEC_EACH (span, spans) sweep_over(chooser, &active, span);
    }
}

/* ---- Pairs that share a flag ---- */

/* The clusters of one kind at one flag, or at the grid's barrier. */
typedef struct {
    uint32_t cluster, twin; /* two of them; the second may be NONE */
    int32_t first_phase, last_phase;
    bool writes;
} Users;
typedef VEC(Users) UsersByKind;

static const UsersByKind *find_users(Chooser *chooser) {
    const Plan *whole = chooser->whole;
    UsersByKind *by_object = NEW_ARRAY(chooser->scratch, UsersByKind, whole->objects.count);
    Map places = {0};
    VEC_EACH (step, whole->steps) {
        if (!is_global_signal(step)) continue;
        uint32_t cluster = cluster_of_actor(whole, step->actor);
        UsersByKind *all = &by_object[step->object];
        uint32_t *place =
            map_slot(chooser->scratch, &places, KEY((uint64_t)step->object, chooser->kinds.kinds[cluster]));
        if (!*place) {
            VEC_PUSH(chooser->scratch, *all, (Users){cluster, NONE, step->phase, step->phase, false});
            *place = (uint32_t)all->count;
        }
        Users *users = &all->at[*place - 1];
        if (cluster != users->cluster) users->twin = cluster;
        users->first_phase = MIN(users->first_phase, step->phase);
        users->last_phase = MAX(users->last_phase, step->phase);
        users->writes |= step->kind == DO_BAR_ARRIVE || (step->kind == DO_FLAG && step->flags & STEP_WRITES);
    }
    return by_object;
}

/* A read overtakes a read of an earlier phase only by overtaking the write between them. */
static bool may_overtake(const Users *a, const Users *b) {
    return (a->writes || b->writes) && MIN(a->first_phase, b->first_phase) < MAX(a->last_phase, b->last_phase);
}

static void pair_users(Chooser *chooser, const Users *a, const Users *b) {
    uint32_t other = a == b ? a->twin : b->cluster;
    if (other == NONE || !may_overtake(a, b)) return;
    uint64_t first = chooser->kinds.kinds[a->cluster];
    uint64_t second = chooser->kinds.kinds[other];
    if (map_add(chooser->scratch, &chooser->covered, KEY(MIN(first, second), MAX(first, second))))
        add_pair(chooser, a->cluster, other);
}

static void pair_by_flags(Chooser *chooser) {
    const UsersByKind *by_object = find_users(chooser);
    for (size_t object = 0; object < chooser->whole->objects.count; object++)
        VEC_EACH (later, by_object[object])
            for (const Users *earlier = by_object[object].at; earlier <= later && may_compare(chooser); earlier++)
                pair_users(chooser, earlier, later);
}

Excerpts choose_excerpts(Arena *arena, const Plan *whole) {
    Chooser chooser = {.arena = arena, .scratch = arena_new(), .whole = whole};
    chooser.kinds = find_cluster_kinds(chooser.scratch, whole);
    find_hubs(&chooser);
    uint32_t size = whole->skeleton->cluster_size;
    for (size_t cta = 0; cta < whole->ctas.count; cta += size) {
        uint32_t cluster = whole->ctas.at[cta] / size;
        add_excerpt(&chooser, cluster, cluster, chooser.kinds.selves[cluster] | 1);
    }
    pair_by_bytes(&chooser);
    chooser.excerpts.with_races = chooser.excerpts.list.count;
    pair_by_flags(&chooser);
    arena_free(chooser.scratch);
    return chooser.excerpts;
}

/* ---- What excerpts cannot show ---- */

/* An excerpt's own CTAs make a round, so in the whole each CTA must come to each round once. */
static bool has_even_rounds(Arena *arena, const Plan *whole) {
    uint32_t *arrivals = NEW_ARRAY(arena, uint32_t, whole->ctas.count);
    VEC_EACH (step, whole->steps)
        if (step->kind == DO_BAR_ARRIVE && is_global_signal(step) &&
            step->phase != (int32_t)arrivals[whole->actors.at[step->actor].cta]++)
            return false;
    for (size_t cta = 0; cta < whole->ctas.count; cta++)
        if (arrivals[cta] != arrivals[0]) return false;
    return true;
}

/* Who is granted registers or columns first could decide whether a cycle of waits through many clusters closes. Not so
 * if a CTA has all its registers before its cluster hears from another, and is alone in asking once for columns. */
static bool has_open_grants(Arena *arena, const Plan *whole) {
    uint32_t *first_signal = NEW_ARRAY(arena, uint32_t, whole->skeleton->ctas.count);
    bool *allocates = NEW_ARRAY(arena, bool, whole->ctas.count);
    VEC_EACH (step, whole->steps) {
        uint32_t *first = &first_signal[cluster_of_actor(whole, step->actor)];
        if (is_global_signal(step) && (!*first || step->op->time < *first)) *first = step->op->time;
    }
    VEC_EACH (step, whole->steps) {
        if (!step->op || (step->kind != DO_TAKE && step->kind != DO_GIVE)) continue;
        uint32_t first = first_signal[cluster_of_actor(whole, step->actor)];
        if (step->op->kind == OP_REGISTERS && first && first < step->op->time) return true;
        if (step->op->kind != OP_TMEM_ALLOC) continue;
        bool *has_allocated = &allocates[whole->actors.at[step->actor].cta];
        if (*has_allocated || whole->skeleton->ctas_per_sm > 1) return true;
        *has_allocated = true;
    }
    return false;
}

const char *excerpts_fall_short(const Plan *whole) {
    VEC_EACH (step, whole->steps) {
        if (!step->time) return "some warps never end";
        if (step->kind == DO_FLAG && step->op->flag.age) return "a flag shows an old value";
    }
    if (whole->has_pairs || has_open_grants(whole->arena, whole))
        return "they may wait for each other's registers or tensor memory";
    return has_even_rounds(whole->arena, whole) ? NULL : "they do not all come to the grid's barrier alike";
}
