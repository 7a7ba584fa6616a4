/* Footprints as integer sets. The accesses that differ only by constants make one set: a base, which is a term, plus
 * some ranges of offsets. Of each two sets the solver is asked whether two clusters, or two tiles, can meet in them.
 * The cost does not grow with the grid. */
#include "extract/instructions/boxes.h"
#include "extract/program/uses.h"
#include "extract/proof/ownership.h"

#include <string.h>

enum { MOST_SETS = 160, MOST_RANGES = 256, DEEPEST_PRODUCT = 8 };
/* Offsets are kept with this added, since they may be negative. */
#define BIAS (UINT64_C(1) << 60)

/* An address has one axis, and a box those of its tensor. */
typedef struct {
    const BufferUse *use;
    Value tile;
    Value bases[TENSOR_MAP_RANKS];
    Intervals offsets[TENSOR_MAP_RANKS];
    Values conditions;
} FootprintSet;

typedef struct {
    Ownership *owners;
    Terms *terms;
    Arena *arena;
    VEC(FootprintSet) sets;
    Map index;
} Sets;

static unsigned axes_of(const GlobalAccess *access) { return access->map ? access->map->rank : 1; }

/* Two boxes of such a tensor share bytes only if they share coordinates. */
static bool is_one_to_one(const TensorMap *map) {
    TensorMap lower = *map;
    for (lower.rank = 0; lower.rank < map->rank; lower.rank++) {
        unsigned axis = lower.rank;
        if (map->element_strides[axis] != 1) return false;
        if (axis && map->sizes[axis] != 1 && map->strides[axis - 1] < tensor_extent(&lower)) return false;
    }
    return true;
}

bool have_one_layout(const GlobalAccess *a, const GlobalAccess *b) {
    if (!a->map || !b->map) return !a->map && !b->map;
    return memcmp(a->map, b->map, sizeof *a->map) == 0 && is_one_to_one(a->map);
}

static bool may_differ(Sets *s, uint32_t leaf) {
    return is_cluster(&s->terms->all.at[leaf]) || !is_fixed(&s->owners->proof->unknowns, (Value){0, leaf});
}

/* Those that say something of the bases, or only of the inputs. */
static Values conditions_on(Sets *s, const BufferUse *use, const Value *bases) {
    Indexes own = {0};
    for (unsigned axis = 0; axis < TENSOR_MAP_RANKS; axis++) term_leaves(s->terms, s->arena, bases[axis], &own);
    Values conditions = {0};
    for (size_t index = 0; index < use->access->conditions; index++) {
        Indexes leaves = {0};
        term_leaves(s->terms, s->arena, use->edge->conditions.at[index], &leaves);
        bool is_relevant = true;
        VEC_EACH (leaf, leaves) is_relevant &= !may_differ(s, *leaf) || lists_register(&own, *leaf);
        if (is_relevant) VEC_PUSH(s->arena, conditions, use->edge->conditions.at[index]);
    }
    return conditions;
}

static FootprintSet *set_for(Sets *s, const BufferUse *use, const Value *bases) {
    const GlobalAccess *access = use->access;
    uint64_t place = hash_values(bases, TENSOR_MAP_RANKS, use->tile);
    uint32_t *earlier = map_slot(s->arena, &s->index, KEY(place, (uintptr_t)use));
    if (*earlier) return &s->sets.at[*earlier - 1];
    Values conditions = conditions_on(s, use, bases);
    uint64_t thread = access->map ? 1 + access->actor * WARP_SIZE + first_lane(access->lanes) : 0;
    uint32_t *index = map_slot(s->arena, &s->index,
                               KEY(hash_values(conditions.at, conditions.count, place), access->mode, access->likeness,
                                   access->is_async, access->is_within_cta, thread));
    if (!*index) {
        VEC_PUSH(s->arena, s->sets, (FootprintSet){use, {0, use->tile}, .conditions = conditions});
        memcpy(VEC_LAST(s->sets).bases, bases, sizeof VEC_LAST(s->sets).bases);
        *index = (uint32_t)s->sets.count;
    }
    uint32_t found = *index;
    *map_slot(s->arena, &s->index, KEY(place, (uintptr_t)use)) = found;
    return &s->sets.at[found - 1];
}

/* False if an offset is too large to reckon with. */
static bool add_to_set(Sets *s, const BufferUse *use, const Value *corner) {
    const GlobalAccess *access = use->access;
    Value bases[TENSOR_MAP_RANKS] = {0};
    uint64_t starts[TENSOR_MAP_RANKS] = {0};
    for (unsigned axis = 0; axis < axes_of(access); axis++) {
        Value value = access->map ? apply_to(s->terms, T_SEXT, corner[axis], 32) : corner[axis];
        int64_t constant = linear_of(s->terms, value).constant;
        if (magnitude(constant) >= BIAS / 2) return false;
        bases[axis] = apply_to(s->terms, T_SUB, value, (uint64_t)constant);
        starts[axis] = BIAS + (uint64_t)constant;
    }
    FootprintSet *set = set_for(s, use, bases);
    for (unsigned axis = 0; axis < axes_of(access); axis++)
        intervals_add(s->arena, &set->offsets[axis],
                      (Interval){starts[axis], starts[axis] + (access->map ? access->map->box[axis] : access->size)});
    return s->sets.count <= MOST_SETS;
}

/* Closes the narrowest gaps, until few ranges are left. */
static void coarsen(Intervals *ranges) {
    intervals_tidy(ranges);
    for (uint64_t gap = 4; ranges->count > MOST_RANGES; gap *= 2) {
        size_t last = 0;
        VEC_EACH (range, *ranges) {
            if (range->start > ranges->at[last].end + gap) ranges->at[++last].start = range->start;
            ranges->at[last].end = range->end;
        }
        ranges->count = last + 1;
    }
}

/* The same set, with unknowns of its own for all that may differ between two accesses. */
static FootprintSet twin_of(Sets *s, const FootprintSet *set) {
    Indexes leaves = {0};
    for (unsigned axis = 0; axis < TENSOR_MAP_RANKS; axis++) term_leaves(s->terms, s->arena, set->bases[axis], &leaves);
    term_leaves(s->terms, s->arena, set->tile, &leaves);
    Substitution twins = {s->terms, .arena = s->arena};
    VEC_EACH (leaf, leaves)
        if (may_differ(s, *leaf)) substitution_set(&twins, *leaf, twin_value(&s->owners->proof->unknowns, *leaf));
    FootprintSet twin = *set;
    twin.tile = substituted(&twins, set->tile);
    for (unsigned axis = 0; axis < TENSOR_MAP_RANKS; axis++) twin.bases[axis] = substituted(&twins, set->bases[axis]);
    twin.conditions = (Values){0};
    VEC_EACH (condition, set->conditions) VEC_PUSH(s->arena, twin.conditions, substituted(&twins, *condition));
    return twin;
}

static Value meet_on_axis(Sets *s, const FootprintSet *a, const FootprintSet *b, unsigned axis) {
    Intervals distances = {0};
    VEC_EACH (first, a->offsets[axis])
        VEC_EACH (second, b->offsets[axis])
            intervals_add(s->arena, &distances,
                          (Interval){BIAS + second->start - first->end + 1, BIAS + second->end - first->start});
    coarsen(&distances);
    Terms *t = s->terms;
    Value distance = apply(t, T_SUB, a->bases[axis], b->bases[axis]);
    Value meets = known(0);
    VEC_EACH (range, distances) {
        Value is_above = apply(t, T_SLT, known(range->start - BIAS - 1), distance);
        meets = apply(t, T_OR, meets, apply(t, T_AND, is_above, apply_to(t, T_SLT, distance, range->end - BIAS)));
    }
    return meets;
}

static void find_products(Sets *s, uint32_t id, unsigned depth, Indexes *products) {
    const Term *term = &s->terms->all.at[id];
    if (!id || !depth) return;
    if (term->op == T_MUL && !term->is_sum && !lists_register(products, id)) VEC_PUSH(s->arena, *products, id);
    for (int index = 0; index < 3; index++) find_products(s, term->operands[index], depth - !term->is_sum, products);
}

/* The solver knows nothing of products. So it is told that rows of one length, such as x * n, lie a row apart. */
static void relate_products(Sets *s, Term first, Term second, const Value products[2], Values *facts) {
    Terms *t = s->terms;
    for (int way = 0; way < 4; way++) {
        if (first.operands[way / 2] != second.operands[way % 2]) continue;
        Value length = as_value(t, first.operands[way / 2]);
        Value rows[] = {as_value(t, first.operands[!(way / 2)]), as_value(t, second.operands[!(way % 2)])};
        if ((__uint128_t)highest(t, length) * MAX(highest(t, rows[0]), highest(t, rows[1])) >= BIAS) continue;
        for (int low = 0; low < 2; low++) {
            Value is_lower = apply(t, T_ULT, rows[low], rows[!low]);
            Value is_close = apply(t, T_ULT, products[!low], apply(t, T_ADD, products[low], length));
            VEC_PUSH(s->arena, *facts, negation(t, apply(t, T_AND, is_lower, is_close)));
            VEC_PUSH(s->arena, *facts,
                     apply(t, T_OR, is_lower, negation(t, apply(t, T_ULT, products[low], products[!low]))));
        }
    }
}

static Values facts_of(Sets *s, const FootprintSet *a, const FootprintSet *b) {
    Values facts = {0};
    VEC_EACH (condition, a->conditions) VEC_PUSH(s->arena, facts, *condition);
    VEC_EACH (condition, b->conditions) VEC_PUSH(s->arena, facts, *condition);
    Indexes products = {0};
    for (unsigned axis = 0; axis < TENSOR_MAP_RANKS; axis++) {
        find_products(s, a->bases[axis].term, DEEPEST_PRODUCT, &products);
        find_products(s, b->bases[axis].term, DEEPEST_PRODUCT, &products);
    }
    VEC_EACH (second, products)
        for (const uint32_t *first = products.at; first < second; first++)
            relate_products(s, s->terms->all.at[*first], s->terms->all.at[*second],
                            (Value[]){{0, *first}, {0, *second}}, &facts);
    return facts;
}

static bool may_meet(Sets *s, const FootprintSet *a, const FootprintSet *b) {
    const GlobalAccess *first = a->use->access;
    const GlobalAccess *second = b->use->access;
    bool is_one_thread = first->actor == second->actor && first->lanes == second->lanes;
    bool minds_same_tile = first->map && !(is_one_thread && suit_one_thread(first, second));
    Value meets = known(1);
    if (!minds_same_tile && s->owners->proof->unknowns.clusters == 1) return false;
    if (!minds_same_tile && a->tile.term && b->tile.term)
        meets = negation(s->terms, apply(s->terms, T_EQ, a->tile, b->tile));
    for (unsigned axis = 0; axis < axes_of(first); axis++)
        meets = apply(s->terms, T_AND, meets, meet_on_axis(s, a, b, axis));
    Values facts = facts_of(s, a, b);
    if (!integers_allow(s->owners->proof->unknowns.integers, &facts, meets)) return false;
    VEC_PUSH(s->arena, facts, meets);
    s->owners->meeting = facts;
    return true;
}

static bool find_sets(Sets *s) {
    VEC_EACH (use, s->owners->uses) {
        const GlobalAccess *access = use->access;
        if (!have_one_layout(access, s->owners->uses.at[0].access)) return false;
        EACH_LANE (lane, access->lanes)
            if (!add_to_set(s, use, access->map ? access->addresses : &access->addresses[lane])) return false;
    }
    VEC_EACH (set, s->sets)
        for (unsigned axis = 0; axis < TENSOR_MAP_RANKS; axis++) coarsen(&set->offsets[axis]);
    return true;
}

bool solver_keeps_clusters_apart(Ownership *o) {
    Sets s = {o, o->terms, .arena = o->arena};
    if (!find_sets(&s)) return false;
    VEC_EACH (second, s.sets) {
        FootprintSet twin = twin_of(&s, second);
        for (const FootprintSet *first = s.sets.at; first <= second; first++) {
            if (commute(first->use->access, second->use->access, false)) continue;
            if (has_time(o) && !may_meet(&s, first, &twin)) continue;
            o->suspects[0] = second->use;
            o->suspects[1] = first->use;
            return false;
        }
    }
    return true;
}
