/* Which clusters must share a model. Most share nothing and are checked alone; those that signal each other go
 * together; and for footprints that overlap across the grid, one pair of clusters stands for each pair of sites. */
#include "analysis/plan.h"

#include <glib.h>
#include <xxhash.h>

typedef struct {
    uint64_t start, end;
    const Op *op;
    uint32_t cta;
} Span;
typedef VEC(Span) Spans;

#define EACH_OP(op, cta, skeleton)                                                                                     \
    for (uint32_t cta = 0; cta < (skeleton)->ctas.count; cta++)                                                        \
        for (uint32_t warp = 0; warp < (skeleton)->warps_per_cta; warp++)                                              \
            VEC_EACH (op, (skeleton)->ctas.at[cta].warps[warp].ops)

static int by_start(const void *a, const void *b) {
    return COMPARE(((const Span *)a)->start, ((const Span *)b)->start);
}

static bool is_global_access(const Op *op) { return op->kind == OP_ACCESS && op->space == SPACE_GLOBAL; }

static Span hull(const Skeleton *skeleton, const Op *op) {
    const Shape *shape = &skeleton->shapes.at[op->access.shape];
    Span span = {op->address + (uint64_t)(shape->count ? shape->runs[0].offset : 0), 0, op, 0};
    for (const Run *run = shape->runs; run < shape->runs + shape->count; run++)
        span.end = MAX(span.end, op->address + (uint64_t)run->offset + run->length);
    return span;
}

static void find_written(Arena *arena, Survey *survey) {
    Spans spans = {0};
    EACH_OP(op, cta, survey->skeleton) {
        if (is_global_access(op) && op->mode != MODE_READ) VEC_PUSH(arena, spans, hull(survey->skeleton, op));
        survey->is_partial |= op->kind == OP_STOP;
    }
    VEC_SORT(spans, by_start);
    VEC_EACH (span, spans) {
        if (survey->written.count && span->start <= VEC_LAST(survey->written)) {
            VEC_LAST(survey->written) = MAX(VEC_LAST(survey->written), span->end);
        } else {
            VEC_PUSH(arena, survey->written, span->start);
            VEC_PUSH(arena, survey->written, span->end);
        }
    }
}

bool survey_may_be_written(const Survey *survey, const Op *access) {
    if (access->space != SPACE_GLOBAL || access->mode != MODE_READ) return true;
    Span span = hull(survey->skeleton, access);
    size_t low = 0, high = survey->written.count / 2;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (survey->written.at[2 * middle + 1] <= span.start)
            low = middle + 1;
        else
            high = middle;
    }
    return 2 * low < survey->written.count && survey->written.at[2 * low] < span.end;
}

static uint32_t root(uint32_t *parents, uint32_t cluster) {
    while (parents[cluster] != cluster) cluster = parents[cluster] = parents[parents[cluster]];
    return cluster;
}

static void unite(uint32_t *parents, uint32_t a, uint32_t b) {
    a = root(parents, a), b = root(parents, b);
    parents[MAX(a, b)] = MIN(a, b);
}

static void link_by_flags(Arena *arena, const Skeleton *skeleton, uint32_t *parents) {
    Map writers = {0};
    EACH_OP(op, cta, skeleton)
    if (op->kind == OP_FLAG && op->space == SPACE_GLOBAL && op->mode != MODE_READ)
        for (int32_t byte = 0; byte < op->flag.bytes; byte++)
            *map_slot(arena, &writers, KEY(op->address + byte)) = cta + 1;
    EACH_OP(op, cta, skeleton) {
        for (int32_t byte = 0; op->kind == OP_FLAG && op->space == SPACE_GLOBAL && byte < op->flag.bytes; byte++) {
            uint32_t writer = map_get(&writers, KEY(op->address + byte));
            if (writer) unite(parents, cta / skeleton->cluster_size, (writer - 1) / skeleton->cluster_size);
        }
    }
}

/* Neighbours on an SM can hang over its tensor memory only if one holds some while it waits for more, or for another
 * CTA. Those that are resident together in the first wave stand for all. */
static void link_by_columns(Arena *arena, const Skeleton *skeleton, uint32_t *parents) {
    if (skeleton->ctas_per_sm < 2) return;
    uint32_t *requests = NEW_ARRAY(arena, uint32_t, skeleton->ctas.count);
    bool holds_and_waits = false;
    EACH_OP(op, cta, skeleton) {
        if (op->kind == OP_TMEM_ALLOC) holds_and_waits |= requests[cta]++ || op->flags & IS_STUCK;
        holds_and_waits |= requests[cta] && op->kind == OP_FLAG && op->space == SPACE_GLOBAL && op->flags & IS_SPINNING;
    }
    Map tenants = {0};
    for (uint32_t cta = 0; holds_and_waits && cta < MIN(skeleton->ctas.count,
                                                        (size_t)skeleton->resident_clusters * skeleton->cluster_size);
         cta++) {
        uint32_t *tenant = map_slot(arena, &tenants, KEY(skeleton->ctas.at[cta].sm));
        if (requests[cta] && *tenant)
            unite(parents, cta / skeleton->cluster_size, (*tenant - 1) / skeleton->cluster_size);
        if (requests[cta]) *tenant = cta + 1;
    }
}

static Intent intent_of(const Op *op) { return (Intent){op->mode, op->flags, op->access.likeness}; }

static bool may_race(const Skeleton *skeleton, const Span *a, const Span *b) {
    bool are_strong = uses_async_proxy(a->op->unit) == uses_async_proxy(b->op->unit) &&
                      are_morally_strong(skeleton, a->op->scope, a->cta, b->op->scope, b->cta);
    return (a->op->mode != MODE_READ || b->op->mode != MODE_READ) &&
           !(are_strong && may_go_unordered(intent_of(a->op), intent_of(b->op)));
}

static bool stands_for(const Op *a, const Op *b) {
    return a->site == b->site && a->mode == b->mode && a->access.likeness == b->access.likeness &&
           a->flags == b->flags && !(a->flags & IS_UNCERTAIN) && (a->access.likeness || !(a->flags & IS_COMPARED));
}

/* Spans that are alike in all that may_race looks at stand for each other, which keeps a hot address cheap. Those of
 * two parts are enough, since any later span lies outside one of them. */
static void keep_active(Arena *arena, Spans *active, const Span *span, uint32_t *parents, uint32_t size) {
    size_t kept = 0;
    uint32_t own_part = root(parents, span->cta / size), other_part = NONE;
    bool is_covered = false;
    VEC_EACH (other, *active) {
        if (other->end <= span->start) continue;
        active->at[kept++] = *other;
        if (other->end < span->end || !stands_for(other->op, span->op)) continue;
        uint32_t part = root(parents, other->cta / size);
        is_covered |= part == own_part || (other_part != NONE && part != other_part);
        other_part = part;
    }
    active->count = kept;
    if (!is_covered) VEC_PUSH(arena, *active, *span);
}

static void pair_overlaps(Arena *arena, Survey *survey, uint32_t *parents, const Indexes *members) {
    const Skeleton *skeleton = survey->skeleton;
    uint32_t size = skeleton->cluster_size;
    Arena *scratch = arena_new();
    Spans spans = {0}, active = {0};
    EACH_OP(op, cta, skeleton) {
        if (!is_global_access(op) || !survey_may_be_written(survey, op)) continue;
        const Shape *shape = &skeleton->shapes.at[op->access.shape];
        for (const Run *run = shape->runs; run < shape->runs + shape->count; run++) {
            uint64_t start = op->address + (uint64_t)run->offset;
            if (!(run->lanes & op->lanes)) continue;
            if (spans.count && VEC_LAST(spans).op == op && VEC_LAST(spans).end == start)
                VEC_LAST(spans).end += run->length;
            else
                VEC_PUSH(scratch, spans, (Span){start, start + run->length, op, cta});
        }
    }
    VEC_SORT(spans, by_start);
    Map by_sites = {0}, by_parts = {0};
    VEC_EACH (span, spans) {
        VEC_EACH (other, active) {
            uint32_t a = root(parents, other->cta / size), b = root(parents, span->cta / size);
            if (other->end <= span->start || a == b || !may_race(skeleton, span, other)) continue;
            /* An overlap that may not be real, or may be excused, stands for no other. */
            bool may_agree = span->op->flags & other->op->flags & IS_COMPARED &&
                             !(span->op->access.likeness && span->op->access.likeness == other->op->access.likeness);
            bool is_certain = !may_agree && !((span->op->flags | other->op->flags) & IS_UNCERTAIN),
                 is_duplicate = span->op->access.likeness && span->op->access.likeness == other->op->access.likeness;
            if (is_certain && (*map_slot(scratch, &by_sites,
                                         KEY(MIN(span->op->site, other->op->site), MAX(span->op->site, other->op->site),
                                             is_duplicate)))++)
                continue;
            if ((*map_slot(scratch, &by_parts, KEY(MIN(a, b), MAX(a, b))))++) continue;
            Indexes both = {0};
            VEC_EACH (cluster, members[MIN(a, b)]) VEC_PUSH(arena, both, *cluster);
            VEC_EACH (cluster, members[MAX(a, b)]) VEC_PUSH(arena, both, *cluster);
            VEC_PUSH(arena, survey->parts, both);
        }
        keep_active(scratch, &active, span, parents, size);
    }
    arena_free(scratch);
}

Survey survey_grid(Arena *arena, const Skeleton *skeleton, const Policies *policies) {
    Survey survey = {.skeleton = skeleton, .policies = policies};
    VEC_EACH (shape, skeleton->shapes)
        VEC_PUSH(arena, survey.shape_hashes, XXH3_64bits(shape->runs, shape->count * sizeof *shape->runs));
    find_written(arena, &survey);
    uint32_t count = (uint32_t)skeleton->ctas.count / skeleton->cluster_size,
             *parents = NEW_ARRAY(arena, uint32_t, count);
    for (uint32_t cluster = 0; cluster < count; cluster++) parents[cluster] = cluster;
    link_by_flags(arena, skeleton, parents);
    link_by_columns(arena, skeleton, parents);
    Indexes *members = NEW_ARRAY(arena, Indexes, count);
    for (uint32_t cluster = 0; cluster < count; cluster++)
        if (skeleton->ctas.at[(size_t)cluster * skeleton->cluster_size].started)
            VEC_PUSH(arena, members[root(parents, cluster)], cluster);
    for (uint32_t cluster = 0; cluster < count; cluster++)
        if (members[cluster].count) VEC_PUSH(arena, survey.parts, members[cluster]);
    if (survey.parts.count > 1) pair_overlaps(arena, &survey, parents, members);
    return survey;
}

void survey_join_parts(Arena *arena, Survey *survey) {
    const Skeleton *skeleton = survey->skeleton;
    Indexes all = {0};
    for (uint32_t cta = 0; cta < skeleton->ctas.count; cta += skeleton->cluster_size)
        if (skeleton->ctas.at[cta].started) VEC_PUSH(arena, all, cta / skeleton->cluster_size);
    survey->parts.count = 0;
    VEC_PUSH(arena, survey->parts, all);
}

uint64_t survey_fingerprint(const Survey *survey, const Indexes *clusters) {
    const Skeleton *skeleton = survey->skeleton;
    const unsigned region_bits = 34;
    Arena *arena = arena_new();
    Map region_index = {0};
    Addresses origins = {0};
    uint64_t hash = survey->is_partial;
    VEC_EACH (cluster, *clusters)
        for (uint32_t first = *cluster * skeleton->cluster_size, cta = first; cta < first + skeleton->cluster_size;
             cta++)
            for (uint32_t warp = 0; warp < skeleton->warps_per_cta; warp++) {
                hash = XXH3_64bits_withSeed(KEY(warp), hash);
                VEC_EACH (op, skeleton->ctas.at[cta].warps[warp].ops) {
                    if (op->kind == OP_ACCESS && !survey_may_be_written(survey, op)) continue;
                    /* Moving all that a part touches in one stretch of global memory changes no conflict. */
                    uint64_t address = op->address;
                    bool is_global = op->space == SPACE_GLOBAL ||
                                     (op->kind == OP_FENCE && op->fence.kind == FENCE_TENSORMAP_ACQUIRE);
                    if (is_global) {
                        uint32_t *slot = map_slot(arena, &region_index, KEY(address >> region_bits));
                        if (!*slot) *slot = (uint32_t)origins.count + 1;
                        if (*slot > origins.count) VEC_PUSH(arena, origins, address);
                        address = address - origins.at[*slot - 1] + ((uint64_t)*slot << 56);
                    }
                    bool has_owner =
                        !is_global && (op->kind == OP_ACCESS || (op->kind >= OP_INIT && op->kind <= OP_FLAG));
                    OpOperands operands = op_operands(op);
                    /* Another skeleton numbers its shapes differently. */
                    uint64_t first_operand =
                        op->kind == OP_ACCESS ? survey->shape_hashes.at[op->access.shape] : operands.words[0];
                    hash = XXH3_64bits_withSeed(KEY(op->kind | op->unit << 8 | op->mode << 16 | op->order << 20 |
                                                        op->scope << 24 | (uint64_t)op->flags << 32,
                                                    op->lanes | (uint64_t)op->site << 32,
                                                    has_owner ? op->cta - first : 0, first_operand, operands.words[1],
                                                    operands.words[2], operands.words[3], address),
                                                hash);
                }
            }
    arena_free(arena);
    return hash;
}
