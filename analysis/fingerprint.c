/* Most parts of a grid do the same thing to different tiles. A hash of their ops that leaves out which CTAs they are,
 * where their tiles lie and when they ran lets one search stand for all of them. */
#include "analysis/survey.h"

#include <xxhash.h>

/* Global memory is taken in regions of 2^REGION_BITS bytes. A moved address has its region's number at the top. */
enum { REGION_BITS = 34, NUMBER_SHIFT = 56 };

typedef struct {
    Arena *arena;
    const Survey *survey;
    Map region_numbers; /* from 1, in the order of their first use */
    Addresses origins;  /* by number: the first address used there */
    uint64_t hash;
} Hasher;

/* Moving all that a part touches in one region changes no conflict. */
static uint64_t moved_address(Hasher *hasher, uint64_t address) {
    uint32_t *number = map_slot(hasher->arena, &hasher->region_numbers, KEY(address >> REGION_BITS));
    if (!*number) {
        VEC_PUSH(hasher->arena, hasher->origins, address);
        *number = (uint32_t)hasher->origins.count;
    }
    return address - hasher->origins.at[*number - 1] + ((uint64_t)*number << NUMBER_SHIFT);
}

static bool has_global_address(const Op *op) {
    return op->space == SPACE_GLOBAL || (op->kind == OP_FENCE && op->fence.kind == FENCE_TENSORMAP_ACQUIRE);
}

static bool names_a_cta(const Op *op) { return op->kind == OP_ACCESS || (op->kind >= OP_INIT && op->kind <= OP_FLAG); }

uint64_t survey_hash_op(const Survey *survey, const Op *op, uint32_t first_cta, uint64_t address, uint64_t hash) {
    uint32_t rank = 0;
    if (!has_global_address(op)) {
        address = op->address;
        if (names_a_cta(op)) rank = op->cta - first_cta;
    }
    OpOperands operands = op_operands(op);
    /* Another skeleton numbers its shapes differently. */
    uint64_t first_operand = op->kind == OP_ACCESS ? survey->shape_hashes.at[op->access.shape] : operands.words[0];
    uint64_t modifiers = op->kind | op->unit << 8 | op->mode << 16 | op->order << 20 | op->scope << 24;
    return XXH3_64bits_withSeed(KEY(modifiers | (uint64_t)op->flags << 32, op->lanes | (uint64_t)op->site << 32, rank,
                                    address, first_operand, operands.words[1], operands.words[2], operands.words[3]),
                                hash);
}

static void hash_op(Hasher *hasher, const Op *op, uint32_t first_cta) {
    uint64_t address = has_global_address(op) ? moved_address(hasher, op->address) : 0;
    hasher->hash = survey_hash_op(hasher->survey, op, first_cta, address, hasher->hash);
}

static void hash_cluster(Hasher *hasher, uint32_t cluster) {
    const Skeleton *skeleton = hasher->survey->skeleton;
    uint32_t first_cta = cluster * skeleton->cluster_size;
    for (uint32_t cta = first_cta; cta < first_cta + skeleton->cluster_size; cta++)
        for (uint32_t warp = 0; warp < skeleton->warps_per_cta; warp++) {
            hasher->hash = XXH3_64bits_withSeed(KEY(warp), hasher->hash);
            VEC_EACH (op, skeleton->ctas.at[cta].warps[warp].ops)
                if (op->kind != OP_ACCESS || survey_may_be_written(hasher->survey, op)) hash_op(hasher, op, first_cta);
        }
}

uint64_t survey_fingerprint(const Survey *survey, const Indexes *clusters) {
    Hasher hasher = {.arena = arena_new(), .survey = survey, .hash = survey->is_partial};
    VEC_EACH (cluster, *clusters) hash_cluster(&hasher, *cluster);
    arena_free(hasher.arena);
    return hasher.hash;
}
