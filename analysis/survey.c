/* Which clusters must share a model. Most share nothing and are checked alone. Those that signal each other, or that
 * may hang over one SM's tensor memory, go together. */
#include "analysis/survey.h"

#include "analysis/footprint.h"
#include "skeleton/warps.h"
#include <glib.h>
#include <xxhash.h>

static int by_start(const void *a, const void *b) {
    return COMPARE(((const Interval *)a)->start, ((const Interval *)b)->start);
}

static void find_written(Arena *arena, Survey *survey) {
    VEC(Interval) writes = {0};
    EACH_OP (op, cta, survey->skeleton) {
        if (is_global_access(op) && op->mode != MODE_READ) VEC_PUSH(arena, writes, access_hull(survey->skeleton, op));
        survey->is_partial |= op->kind == OP_STOP;
    }
    VEC_SORT(writes, by_start);
    VEC_EACH (write, writes) {
        Interval *last = survey->written.count ? &VEC_LAST(survey->written) : NULL;
        if (last && write->start <= last->end)
            last->end = MAX(last->end, write->end);
        else
            VEC_PUSH(arena, survey->written, *write);
    }
}

bool survey_may_be_written(const Survey *survey, const Op *access) {
    if (access->space != SPACE_GLOBAL || access->mode != MODE_READ) return true;
    return survey_is_written(survey, access_hull(survey->skeleton, access));
}

bool survey_is_written(const Survey *survey, Interval read) {
    /* Bisects for the first written interval that ends after the read starts. */
    size_t low = 0;
    size_t high = survey->written.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (survey->written.at[middle].end <= read.start)
            low = middle + 1;
        else
            high = middle;
    }
    return low < survey->written.count && intervals_overlap(survey->written.at[low], read);
}

/* A union-find over clusters. The root of a group is its first cluster. */
typedef struct {
    const Skeleton *skeleton;
    uint32_t *parents;
} Groups;

static uint32_t root_of(Groups *groups, uint32_t cluster) {
    uint32_t *parents = groups->parents;
    while (parents[cluster] != cluster) {
        parents[cluster] = parents[parents[cluster]];
        cluster = parents[cluster];
    }
    return cluster;
}

static void unite_ctas(Groups *groups, uint32_t first, uint32_t second) {
    uint32_t a = root_of(groups, first / groups->skeleton->cluster_size);
    uint32_t b = root_of(groups, second / groups->skeleton->cluster_size);
    groups->parents[MAX(a, b)] = MIN(a, b);
}

static bool is_global_flag(const Op *op) { return op->kind == OP_FLAG && op->space == SPACE_GLOBAL; }

static void unite_by_flags(Arena *arena, Groups *groups) {
    Map writers = {0}; /* by byte: 1 + some CTA that writes it */
    EACH_OP (op, cta, groups->skeleton) {
        if (!is_global_flag(op) || op->mode == MODE_READ) continue;
        for (int32_t byte = 0; byte < op->flag.bytes; byte++)
            *map_slot(arena, &writers, KEY(op->address + byte)) = cta + 1;
    }
    EACH_OP (op, cta, groups->skeleton) {
        if (!is_global_flag(op)) continue;
        for (int32_t byte = 0; byte < op->flag.bytes; byte++) {
            uint32_t writer = map_get(&writers, KEY(op->address + byte));
            if (writer) unite_ctas(groups, cta, writer - 1);
        }
    }
}

/* An allocation blocks until its columns are free [PTX ISA, tcgen05.alloc]. So neighbours on an SM can hang, but only
 * if one holds some while it waits for more, or for another CTA. Those of the first wave stand for all. */
static void unite_by_columns(Arena *arena, Groups *groups) {
    const Skeleton *skeleton = groups->skeleton;
    if (skeleton->ctas_per_sm < 2) return;
    bool *allocates = NEW_ARRAY(arena, bool, skeleton->ctas.count);
    bool may_hang = false;
    EACH_OP (op, cta, skeleton) {
        if (op->kind == OP_TMEM_ALLOC) {
            may_hang |= allocates[cta] || op->flags & IS_STUCK;
            allocates[cta] = true;
        }
        may_hang |= allocates[cta] && is_global_flag(op) && op->flags & IS_SPINNING;
    }
    if (!may_hang) return;
    size_t first_wave = MIN(skeleton->ctas.count, (size_t)skeleton->resident_clusters * skeleton->cluster_size);
    Map holders = {0}; /* by SM: 1 + the last CTA there that allocates */
    for (uint32_t cta = 0; cta < first_wave; cta++) {
        if (!allocates[cta]) continue;
        uint32_t *holder = map_slot(arena, &holders, KEY(skeleton->ctas.at[cta].sm));
        if (*holder) unite_ctas(groups, cta, *holder - 1);
        *holder = cta + 1;
    }
}

static uint32_t count_clusters(const Skeleton *skeleton) {
    assert(skeleton->cluster_size && skeleton->ctas.count % skeleton->cluster_size == 0);
    return (uint32_t)skeleton->ctas.count / skeleton->cluster_size;
}

static bool has_started(const Skeleton *skeleton, uint32_t cluster) {
    return skeleton->ctas.at[(size_t)cluster * skeleton->cluster_size].started;
}

static void find_parts(Arena *arena, Survey *survey) {
    const Skeleton *skeleton = survey->skeleton;
    uint32_t count = count_clusters(skeleton);
    Groups groups = {skeleton, NEW_ARRAY(arena, uint32_t, count)};
    for (uint32_t cluster = 0; cluster < count; cluster++) groups.parents[cluster] = cluster;
    unite_by_flags(arena, &groups);
    unite_by_columns(arena, &groups);
    Indexes *members = NEW_ARRAY(arena, Indexes, count);
    for (uint32_t cluster = 0; cluster < count; cluster++) {
        uint32_t root = root_of(&groups, cluster);
        if (has_started(skeleton, cluster)) VEC_PUSH(arena, members[root], cluster);
    }
    for (uint32_t root = 0; root < count; root++)
        if (members[root].count) VEC_PUSH(arena, survey->parts, members[root]);
}

Survey survey_grid(Arena *arena, const Skeleton *skeleton, const Policies *policies) {
    Survey survey = {.skeleton = skeleton, .policies = policies};
    VEC_EACH (shape, skeleton->shapes)
        VEC_PUSH(arena, survey.shape_hashes, XXH3_64bits(shape->runs, shape->count * sizeof *shape->runs));
    find_written(arena, &survey);
    find_parts(arena, &survey);
    if (survey.parts.count > 1) survey_pair_parts(arena, &survey);
    return survey;
}

void survey_join_parts(Arena *arena, Survey *survey) {
    Indexes all = {0};
    for (uint32_t cluster = 0; cluster < count_clusters(survey->skeleton); cluster++)
        if (has_started(survey->skeleton, cluster)) VEC_PUSH(arena, all, cluster);
    survey->parts.count = 0;
    VEC_PUSH(arena, survey->parts, all);
}
