/* Once the cluster or tile is given, what is left of an address is a constant, plus multiples of unknowns. With a
 * common divisor of all those factors in a buffer, two accesses can meet only if they do modulo that divisor. */
#include "extract/instructions/boxes.h"
#include "extract/proof/ownership.h"

enum { MOST_CLAIMS = 1 << 23, DEEPEST_CHOICE = 10 };

typedef struct {
    uint64_t start;
    uint32_t size;
    uint32_t cluster;
    uint32_t use;
    uint8_t lane;
} Claim;

typedef struct {
    Ownership *owners;
    Arena *arena;
    VEC(Claim) all;
    uint64_t divisor; /* 0 while all addresses are known */
    Linear shift;     /* what all the addresses have in common */
} Claims;

static bool is_small(const Terms *terms, const Linear *sum, int64_t scale) {
    EACH_ADDEND (addend, sum)
        if (magnitude(addend->factor) > INT32_MAX) return false;
    return magnitude(scale) <= INT16_MAX && magnitude(sum->constant) <= UINT32_MAX &&
           lies_within(linear_extremes(terms, sum), 0, UINT32_MAX);
}

/* Narrows the divisor until `scale` times the sum has only one remainder, and returns a number with that remainder. */
static uint64_t take_sum(Claims *c, const Linear *sum, int64_t scale, unsigned depth) {
    const Terms *terms = c->owners->terms;
    uint64_t start = (uint64_t)scale * (uint64_t)sum->constant;
    EACH_ADDEND (addend, sum) {
        const Term *atom = &terms->all.at[addend->atom];
        int64_t factor = scale * addend->factor;
        if (atom->op == T_ITE && depth) {
            Linear first = linear_of(terms, as_value(terms, atom->operands[1]));
            Linear second = linear_of(terms, as_value(terms, atom->operands[2]));
            if (is_small(terms, &first, factor) && is_small(terms, &second, factor)) {
                uint64_t one = take_sum(c, &first, factor, depth - 1);
                uint64_t other = take_sum(c, &second, factor, depth - 1);
                c->divisor = common_divisor(c->divisor, magnitude((int64_t)(one - other)));
                start += one;
                continue;
            }
        }
        c->divisor = common_divisor(c->divisor, magnitude(factor) << MIN(atom->zeros, 16));
    }
    return start;
}

static void claim_lanes(Claims *c, Substitution *whose, Claim claim) {
    const GlobalAccess *access = c->owners->uses.at[claim.use].access;
    EACH_LANE (lane, access->lanes) {
        if (same_value(substituted(whose, access->guards[lane]), known(0))) continue;
        Linear address = linear_of(c->owners->terms, substituted(whose, access->addresses[lane]));
        bool may_wrap = !lies_within(linear_extremes(c->owners->terms, &address), 0, UINT64_MAX);
        linear_add(&address, &c->shift, -1);
        claim.start = take_sum(c, &address, 1, DEEPEST_CHOICE);
        /* A sum that may wrap keeps only its remainders by powers of two. */
        if (may_wrap) c->divisor &= -c->divisor;
        claim.size = access->size;
        claim.lane = (uint8_t)lane;
        VEC_PUSH(c->arena, c->all, claim);
    }
}

/* A box whose corner is unknown may be anywhere. */
static void claim_box(Claims *c, Substitution *whose, Claim claim) {
    const GlobalAccess *access = c->owners->uses.at[claim.use].access;
    int64_t corner[TENSOR_MAP_RANKS] = {0};
    for (unsigned axis = 0; axis < access->map->rank; axis++) {
        Value coordinate = substituted(whose, access->addresses[axis]);
        if (coordinate.term) c->divisor = 1;
        corner[axis] = (int32_t)coordinate.bits;
    }
    Arena *arena = arena_new();
    Intervals rows = rows_of_box(arena, access->map, corner, access->mode);
    claim.lane = (uint8_t)first_lane(access->lanes);
    VEC_EACH (row, rows) {
        claim.start = row->start;
        claim.size = (uint32_t)(row->end - row->start);
        VEC_PUSH(c->arena, c->all, claim);
    }
    arena_free(arena);
}

/* The uses of one tile on different edges mostly have the same claims. */
static void drop_repeats(Claims *c, Arena *arena, Map *seen, size_t first) {
    const GlobalAccess *access = c->owners->uses.at[c->all.at[first].use].access;
    uint64_t hash = 0;
    for (const Claim *claim = &c->all.at[first]; claim <= &VEC_LAST(c->all); claim++)
        hash = XXH3_64bits_withSeed(KEY(claim->start, claim->size, claim->lane), hash);
    if (!map_add(arena, seen, KEY(access->actor, access->pc, hash))) c->all.count = first;
}

/* Puts one cluster in the place of each use's own tile. Any other tile in its guards stays unknown. */
typedef struct {
    Arena *arena;
    Value cluster;
    Map index; /* by tile */
    VEC(Substitution *) all;
} Owner;

static Substitution *owning(const Claims *c, Owner *owner, const BufferUse *use) {
    uint32_t *index = map_slot(owner->arena, &owner->index, KEY(use->tile));
    if (!*index) {
        Substitution *whose = NEW(owner->arena, Substitution);
        *whose = (Substitution){c->owners->terms, .arena = owner->arena};
        if (use->tile) substitution_set(whose, use->tile, owner->cluster);
        VEC_PUSH(owner->arena, owner->all, whose);
        *index = (uint32_t)owner->all.count;
    }
    return owner->all.at[*index - 1];
}

static void claim_for_cluster(Claims *c, Value cluster) {
    Arena *arena = arena_new();
    Owner owner = {arena, .cluster = cluster};
    Map seen = {0};
    VEC_EACH (use, c->owners->uses) {
        Substitution *whose = owning(c, &owner, use);
        bool runs = true;
        VEC_EACH (condition, use->conditions) runs &= !same_value(substituted(whose, *condition), known(0));
        size_t first = c->all.count;
        if (runs)
            (use->access->map ? claim_box : claim_lanes)(
                c, whose, (Claim){.cluster = (uint32_t)cluster.bits, .use = (uint32_t)(use - c->owners->uses.at)});
        if (c->all.count > first) drop_repeats(c, arena, &seen, first);
    }
    arena_free(arena);
}

static void take_remainders(Claims *c) {
    for (size_t index = 0, count = c->all.count; index < count; index++) {
        Claim *claim = &c->all.at[index];
        claim->start = (uint64_t)(((__int128_t)(int64_t)claim->start % c->divisor + c->divisor) % c->divisor);
        claim->size = (uint32_t)MIN(claim->size, c->divisor);
        if (claim->start + claim->size <= c->divisor) continue;
        Claim rest = *claim;
        rest.size = (uint32_t)(claim->start + claim->size - c->divisor);
        rest.start = 0;
        VEC_PUSH(c->arena, c->all, rest);
    }
}

static bool are_of_one_thread(const Claims *c, const Claim *a, const Claim *b) {
    const BufferUse *uses = c->owners->uses.at;
    return a->cluster == b->cluster && a->lane == b->lane && uses[a->use].access->actor == uses[b->use].access->actor;
}

static bool may_meet(const Claims *c, const Claim *first, const Claim *second) {
    const GlobalAccess *a = c->owners->uses.at[first->use].access;
    const GlobalAccess *b = c->owners->uses.at[second->use].access;
    uint32_t warps = c->owners->proof->machine.skeleton->warps_per_cta;
    bool are_in_one_cta = first->cluster == second->cluster && a->actor / warps == b->actor / warps;
    return commute(a, b, are_in_one_cta) || (are_of_one_thread(c, first, second) && suit_one_thread(a, b));
}

static int by_start(const void *a, const void *b) {
    return COMPARE(((const Claim *)a)->start, ((const Claim *)b)->start);
}

/* Whether whatever meets `claim` meets an earlier one of its instruction, as much to its harm. That may be the same
 * thread's, or of updates that commute those of two threads: any third access is not of both. */
static bool is_covered_by(const Claims *c, const Claim *claim, const Claim *other, const Claim **one_update) {
    const GlobalAccess *access = c->owners->uses.at[claim->use].access;
    if (access->pc != c->owners->uses.at[other->use].access->pc) return false;
    if (other->start + other->size < claim->start + claim->size) return false;
    if (are_of_one_thread(c, claim, other)) return true;
    if (!access->likeness) return false;
    if (!*one_update) *one_update = other;
    return !are_of_one_thread(c, *one_update, other);
}

/* Claims come in order, and those that others cover are not kept for comparison. */
static bool check_claims(Claims *c) {
    if (c->divisor) take_remainders(c);
    VEC_SORT(c->all, by_start);
    VEC(const Claim *) active[2] = {0}; /* those that read, and those that write */
    VEC_EACH (claim, c->all) {
        const BufferUse *use = &c->owners->uses.at[claim->use];
        bool writes = use->access->mode != MODE_READ;
        bool is_covered = false;
        const Claim *one_update = NULL;
        for (int list = !writes; list < 2; list++) {
            size_t kept = 0;
            VEC_EACH (entry, active[list]) {
                const Claim *other = *entry;
                if (other->start + other->size <= claim->start) continue;
                active[list].at[kept++] = other;
                is_covered |= is_covered_by(c, claim, other, &one_update);
                if (may_meet(c, other, claim)) continue;
                c->owners->suspects[0] = use;
                c->owners->suspects[1] = &c->owners->uses.at[other->use];
                return false;
            }
            active[list].count = kept;
        }
        if (!is_covered) VEC_PUSH(c->arena, active[writes], claim);
    }
    return true;
}

static bool has_room(const Claims *c) { return c->all.count <= MOST_CLAIMS && has_time(c->owners); }

static bool keeps_apart(Ownership *o, uint32_t first, uint32_t end) {
    Claims c = {o, .arena = arena_new()};
    for (uint32_t cluster = first; cluster < end && has_room(&c); cluster++) claim_for_cluster(&c, known(cluster));
    bool are_apart = has_room(&c) && check_claims(&c);
    arena_free(c.arena);
    return are_apart;
}

bool remainders_keep_all_apart(Ownership *o) { return keeps_apart(o, 0, (uint32_t)o->tiles); }

/* Only what stays the same throughout a cluster's run, or a tile's, may be left out of every address. */
static void find_shift(Claims *c, Value cluster) {
    Ownership *o = c->owners;
    Owner owner = {c->arena, .cluster = cluster};
    bool is_first = true;
    VEC_EACH (use, o->uses)
        EACH_LANE (lane, use->access->lanes) {
            Linear own = linear_of(o->terms, substituted(owning(c, &owner, use), use->access->addresses[lane]));
            Linear common = {0};
            EACH_ADDEND (addend, is_first ? &own : &c->shift)
                if (is_fixed(&o->proof->unknowns, (Value){0, addend->atom}) &&
                    factor_of(&own, addend->atom) == addend->factor)
                    linear_add_atom(&common, addend->atom, addend->factor);
            c->shift = common;
            is_first = false;
        }
}

static bool keeps_apart_in_any_cluster(Ownership *o) {
    Claims c = {o, .arena = arena_new()};
    Value cluster = cluster_value(&o->proof->unknowns);
    find_shift(&c, cluster);
    claim_for_cluster(&c, cluster);
    bool are_apart = check_claims(&c);
    arena_free(c.arena);
    return are_apart;
}

bool remainders_keep_threads_apart(Ownership *o) {
    if (o->uses.at[0].access->map || keeps_apart_in_any_cluster(o)) return true;
    for (uint32_t cluster = 0; cluster < o->tiles; cluster++)
        if (!keeps_apart(o, cluster, cluster + 1)) return false;
    return true;
}
