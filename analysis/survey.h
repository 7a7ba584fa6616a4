/* A view of the whole grid, which every plan of a skeleton shares. It splits the grid into parts, each of which is
 * searched in a model of its own. */
#ifndef WARPSPIN_ANALYSIS_SURVEY_H
#define WARPSPIN_ANALYSIS_SURVEY_H
#include "base/interval.h"
#include "skeleton/skeleton.h"

typedef VEC(uint64_t) Addresses;

typedef struct {
    const Skeleton *skeleton;
    const Policies *policies;
    VEC(Interval) written; /* sorted and apart: all global writes lie within */
    VEC(uint64_t) shape_hashes;
    bool is_partial;       /* some warp could not be followed, so a hang may be none */
    VEC(Indexes) parts;    /* the clusters of each model */
    const uint32_t *lines; /* by site, or NULL: accesses whose numbers differ here share no class */
    bool merges_counts;    /* see SHORTCUT_COUNTS */
    const Map *rejections; /* as Extraction.rejections, or NULL */
} Survey;

Survey survey_grid(Arena *arena, const Skeleton *skeleton, const Policies *policies);
/* Makes all clusters one part, as SHORTCUT_PAIRS spares a check from doing. */
void survey_join_parts(Arena *arena, Survey *survey);
/* Equal for parts with the same ops, in whatever order the warps ran them. */
uint64_t survey_fingerprint(const Survey *survey, const Indexes *clusters);
/* Mixes an op into a hash, with `address` for its own if that is global, and CTAs counted from `first_cta`. */
uint64_t survey_hash_op(const Survey *survey, const Op *op, uint32_t first_cta, uint64_t address, uint64_t hash);
/* Whether two global accesses of different CTAs must be ordered if they overlap. */
bool accesses_may_race(const Skeleton *skeleton, const Op *a, uint32_t a_cta, const Op *b, uint32_t b_cta);
/* Whether the kernel may write any of these global bytes. */
bool survey_is_written(const Survey *survey, Interval read);
/* False for a read of global memory that nothing writes, which can race with nothing. */
bool survey_may_be_written(const Survey *survey, const Op *access);

/* The last pass of survey_grid, while each started cluster is in one part: appends the unions of parts that may race.
 */
void survey_pair_parts(Arena *arena, Survey *survey);

#endif
