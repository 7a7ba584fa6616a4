/* Chooses the pairs of clusters that stand for all. */
#include "analysis/excerpts.h"

#include "analysis/overlaps.h"
#include <assert.h>
#include <glib.h>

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

static void pair_overlap(void *data, const Span *a, const Span *b) {
    Chooser *chooser = data;
    const Skeleton *skeleton = chooser->whole->skeleton;
    uint32_t first = a->cta / skeleton->cluster_size;
    uint32_t second = b->cta / skeleton->cluster_size;
    bool are_alike = a->op->access.likeness && a->op->access.likeness == b->op->access.likeness;
    bool may_agree = !are_alike && a->op->flags & b->op->flags & IS_COMPARED;
    /* The solver is asked about each such pair on its own. */
    bool stands_for_none = may_agree || (a->op->flags | b->op->flags) & IS_UNCERTAIN;
    if (stands_for_none || map_add(chooser->scratch, &chooser->covered,
                                   KEY(MIN(a->likeness, b->likeness), MAX(a->likeness, b->likeness), are_alike)))
        add_pair(chooser, first, second);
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
    if (!sweep_overlaps(whole, &chooser.kinds, pair_overlap, &chooser)) chooser.excerpts.is_cut_short = true;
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
