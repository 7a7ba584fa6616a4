#include "promela/operands.h"

#include "base/divisor.h"
#include "models/messages.h"
#include <assert.h>
#include <glib.h>

const char *const model_variables[MOST_VARIABLES] = {"cta", "warp", "i", "j", "k", "l", "m", "n"};

/* ---- Formulas ---- */

typedef const Formula *Fit(Arena *arena, const Sample *samples, size_t count);

/* One for each execution, with no value yet. */
static Sample *samples_of(Operands *operands, const Statement *statement) {
    assert(statement->executions.count);
    Sample *samples = NEW_ARRAY(operands->arena, Sample, statement->executions.count);
    for (size_t index = 0; index < statement->executions.count; index++)
        samples[index].at = statement->executions.at[index].at;
    return samples;
}

#define EACH_SAMPLE(sample, op, samples, statement)                                                                    \
    for (Sample *sample = (samples); sample < (samples) + (statement)->executions.count; sample++)                     \
        for (const Op *op = (statement)->executions.at[sample - (samples)].op; op; op = NULL)

static const char *fitted_text(Operands *operands, const Statement *statement, const Sample *samples, Fit *fit,
                               ConstantText *constant) {
    const Formula *formula = fit(operands->arena, samples, statement->executions.count);
    return formula_text(operands->arena, formula, model_variables, constant);
}

static const char *plain_text(Operands *operands, const Statement *statement, const Sample *samples) {
    return fitted_text(operands, statement, samples, formula_fit, NULL);
}

const char *number_text(Operands *operands, const Statement *statement, OperandOf *operand) {
    Sample *samples = samples_of(operands, statement);
    EACH_SAMPLE(sample, op, samples, statement) sample->value = operand(op);
    return plain_text(operands, statement, samples);
}

bool is_always_zero(const Statement *statement, OperandOf *operand) {
    VEC_EACH (execution, statement->executions)
        if (operand(execution->op)) return false;
    return true;
}

const char *mask_text(Arena *arena, int64_t mask) {
    Lanes lanes = (Lanes)mask;
    assert(lanes);
    int first = __builtin_ctz(lanes);
    int count = __builtin_popcount(lanes);
    if (lanes == ALL_LANES) return "ALL";
    if (count == 1) return arena_printf(arena, "LANE(%d)", first);
    if (lanes >> first == LANE_BIT(count) - 1) return arena_printf(arena, "LANES(%d, %d)", first, first + count - 1);
    if (count == WARP_SIZE - 1) return arena_printf(arena, "~LANE(%d)", __builtin_ctz(~lanes));
    /* Promela has no hexadecimal, and no number from 2^31 on. */
    return lanes >> (WARP_SIZE - 1) ? arena_printf(arena, "~%u", ~lanes) : arena_printf(arena, "%u", lanes);
}

const char *lanes_text(Operands *operands, const Statement *statement) {
    Sample *samples = samples_of(operands, statement);
    bool is_whole = true;
    EACH_SAMPLE(sample, op, samples, statement) {
        const Cta *cta = &operands->skeleton->ctas.at[sample->at.of[VARIABLE_CTA]];
        bool is_all = op->lanes == cta->warps[sample->at.of[VARIABLE_WARP]].lanes;
        sample->value = is_all ? ALL_LANES : op->lanes;
        is_whole &= is_all;
    }
    return is_whole ? NULL : fitted_text(operands, statement, samples, formula_fit_mask, mask_text);
}

const char *identity_text(Operands *operands, const Statement *statement) {
    Sample *samples = samples_of(operands, statement);
    bool has_any = false;
    EACH_SAMPLE(sample, op, samples, statement) {
        sample->value = map_get(operands->identities, KEY(op->time));
        has_any |= sample->value != 0;
    }
    return has_any ? plain_text(operands, statement, samples) : NULL;
}

/* ---- Footprints ---- */

enum { LARGEST_PLAIN_SIZE = 1 << 28 };

/* What statements call the shape: see PLAIN_FOOTPRINT. */
static int64_t footprint_of(Operands *operands, uint32_t index) {
    const Shape *shape = &operands->skeleton->shapes.at[index];
    int64_t size = shape->runs[0].length;
    bool is_per_lane = shape->count == WARP_SIZE;
    for (size_t lane = 0; is_per_lane && lane < WARP_SIZE; lane++) {
        const Run *run = &shape->runs[lane];
        is_per_lane = run->offset == (int64_t)lane * size && run->length == size && run->lanes == LANE_BIT(lane);
    }
    bool is_whole = shape->count == 1 && !shape->runs[0].offset && shape->runs[0].lanes == ALL_LANES;
    if ((is_whole || is_per_lane) && size < LARGEST_PLAIN_SIZE)
        return PLAIN_FOOTPRINT(is_whole ? FORM_WHOLE : FORM_PER_LANE, size);
    size_t place = 0;
    while (place < operands->footprints.count && operands->footprints.at[place] != index) place++;
    if (place == operands->footprints.count) VEC_PUSH(operands->arena, operands->footprints, index);
    return (int64_t)place + 1;
}

static const char *bytes_text(Arena *arena, int64_t footprint) {
    if (footprint > 0) return arena_printf(arena, "FOOTPRINT(%ld)", footprint);
    return arena_printf(arena, "%s(%ld)", FORM_IN(footprint) == FORM_WHOLE ? "BYTES" : "PER_LANE", SIZE_IN(footprint));
}

static const char *cells_text(Arena *arena, int64_t footprint) {
    bool is_columns = footprint < 0 && FORM_IN(footprint) == FORM_WHOLE && SIZE_IN(footprint) % TMEM_LANES == 0;
    if (!is_columns) return bytes_text(arena, footprint);
    return arena_printf(arena, "COLUMNS(%ld)", SIZE_IN(footprint) / TMEM_LANES);
}

const char *footprint_text(Operands *operands, const Statement *statement) {
    Sample *samples = samples_of(operands, statement);
    EACH_SAMPLE(sample, op, samples, statement) sample->value = footprint_of(operands, op->access.shape);
    bool is_tmem = statement->executions.at->op->space == SPACE_TMEM;
    return fitted_text(operands, statement, samples, formula_fit_choice, is_tmem ? cells_text : bytes_text);
}

/* ---- Addresses ---- */

static bool is_on_mbarrier(const Op *op) { return op->kind >= OP_INIT && op->kind <= OP_PEEK; }

static Space space_of(const Op *op) {
    if (op->kind == OP_FENCE) return SPACE_GLOBAL;
    return is_on_mbarrier(op) ? SPACE_SHARED : op->space;
}

/* The last region that starts at or before the address, or NULL. */
static const Region *region_at(const Skeleton *skeleton, Space space, uint64_t address) {
    const Region *best = NULL;
    VEC_EACH (region, skeleton->regions)
        if (region->space == space && region->address <= address && (!best || region->address > best->address))
            best = region;
    return best;
}

static const char *region_name(Operands *operands, const Region *region) {
    const char **name = &operands->region_names[region - operands->skeleton->regions.at];
    if (!*name) *name = new_identifier(operands->identifiers, region->name);
    return *name;
}

/* `offset` is added to the start of the region. */
static const char *offset_text(Operands *operands, Space space, const Region *region, const char *offset) {
    if (!region) return arena_printf(operands->arena, "%s(%s)", space == SPACE_SHARED ? "SHARED" : "GLOBAL", offset);
    const char *name = region_name(operands, region);
    if (g_str_equal(offset, "0")) return name;
    return arena_printf(operands->arena, *offset == '-' ? "%s + (%s)" : "%s + %s", name, offset);
}

const char *place_text(Operands *operands, Space space, uint64_t address) {
    const Region *region = region_at(operands->skeleton, space, address);
    uint64_t offset = address - (region ? region->address : 0);
    return offset_text(operands, space, region, arena_printf(operands->arena, "%lu", offset));
}

static const char *memory_text(Operands *operands, const Statement *statement, Space space) {
    uint64_t lowest = UINT64_MAX;
    VEC_EACH (execution, statement->executions) lowest = MIN(lowest, execution->op->address);
    const Region *region = region_at(operands->skeleton, space, lowest);
    Sample *samples = samples_of(operands, statement);
    EACH_SAMPLE(sample, op, samples, statement) sample->value = (int64_t)(op->address - (region ? region->address : 0));
    return offset_text(operands, space, region, plain_text(operands, statement, samples));
}

static int64_t column_of(const Op *op) { return (int64_t)op->address / TMEM_LANES; }
static int64_t row_of(const Op *op) { return (int64_t)op->address % TMEM_LANES; }

/* NULL if the statement goes through several arrays, as a loop of inits may. */
static const char *mbarrier_text(Operands *operands, const Statement *statement) {
    uint32_t place = map_get(&operands->array_index, KEY(statement->executions.at->op->address));
    VEC_EACH (execution, statement->executions)
        if (map_get(&operands->array_index, KEY(execution->op->address)) != place) return NULL;
    assert(place);
    const MbarrierArray *array = &operands->arrays.at[place - 1];
    if (array->first == array->last) return array->name;
    Sample *samples = samples_of(operands, statement);
    EACH_SAMPLE(sample, op, samples, statement) sample->value = (int64_t)((op->address - array->first) / array->stride);
    return arena_printf(operands->arena, "%s(%s)", array->name, plain_text(operands, statement, samples));
}

static const char *local_address_text(Operands *operands, const Statement *statement) {
    const Op *first = statement->executions.at->op;
    if (space_of(first) == SPACE_TMEM)
        return arena_printf(operands->arena, "TMEM(%s, %s)", number_text(operands, statement, column_of),
                            number_text(operands, statement, row_of));
    const char *text = is_on_mbarrier(first) ? mbarrier_text(operands, statement) : NULL;
    return text ? text : memory_text(operands, statement, space_of(first));
}

const char *address_text(Operands *operands, const Statement *statement) {
    const char *address = local_address_text(operands, statement);
    if (space_of(statement->executions.at->op) == SPACE_GLOBAL) return address;
    Sample *ranks = samples_of(operands, statement);
    bool is_remote = false;
    EACH_SAMPLE(rank, op, ranks, statement) {
        rank->value = op->cta % operands->skeleton->cluster_size;
        is_remote |= op->cta != (uint32_t)rank->at.of[VARIABLE_CTA];
    }
    if (!is_remote) return address;
    return arena_printf(operands->arena, "mapa(%s, %s)", address, plain_text(operands, statement, ranks));
}

/* ---- Arrays of mbarriers ---- */

/* A union-find over addresses. */
typedef struct {
    Arena *arena;
    Map index; /* by address: 1 + its place */
    VEC(uint64_t) addresses;
    Indexes parents;
} Rings;

static uint32_t ring_of(Rings *rings, uint64_t address) {
    uint32_t *slot = map_slot(rings->arena, &rings->index, KEY(address));
    if (!*slot) {
        VEC_PUSH(rings->arena, rings->parents, (uint32_t)rings->parents.count);
        VEC_PUSH(rings->arena, rings->addresses, address);
        *slot = (uint32_t)rings->parents.count;
    }
    uint32_t root = *slot - 1;
    while (rings->parents.at[root] != root) root = rings->parents.at[root];
    return root;
}

/* One loop often initializes several rings, so inits and invals join none. */
static void join_rings(Rings *rings, const Statements *body) {
    VEC_EACH (statement, *body) {
        join_rings(rings, &statement->body);
        VEC_EACH (execution, statement->executions) {
            const Op *op = execution->op;
            if (!is_on_mbarrier(op)) break;
            uint32_t first = ring_of(rings, statement->executions.at->op->address);
            uint32_t own = ring_of(rings, op->address);
            if (op->kind != OP_INIT && op->kind != OP_INVAL) rings->parents.at[own] = first;
        }
    }
}

static int by_value(const void *a, const void *b) { return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b); }

/* Named as reports name its first mbarrier: `full_8` for full+8. */
static const char *array_name(Operands *operands, uint64_t address) {
    const Region *region = region_at(operands->skeleton, SPACE_SHARED, address);
    const char *stem = region ? region->name : "mbarrier";
    uint64_t offset = address - (region ? region->address : 0);
    return new_identifier(operands->identifiers, arena_printf(operands->arena, "%s_%lu", stem, offset));
}

static void find_arrays(Operands *operands, const RolePrograms *roles) {
    Arena *arena = operands->arena;
    Rings rings = {.arena = arena};
    VEC_EACH (role, *roles) join_rings(&rings, &role->body);
    uint32_t *array_of_ring = NEW_ARRAY(arena, uint32_t, rings.parents.count);
    VEC_SORT(rings.addresses, by_value);
    VEC_EACH (address, rings.addresses) {
        uint32_t *place = &array_of_ring[ring_of(&rings, *address)];
        if (!*place) {
            VEC_PUSH(arena, operands->arrays, (MbarrierArray){array_name(operands, *address), .first = *address});
            *place = (uint32_t)operands->arrays.count;
        }
        MbarrierArray *array = &operands->arrays.at[*place - 1];
        array->last = *address;
        array->stride = common_divisor(array->stride, *address - array->first);
        *map_slot(arena, &operands->array_index, KEY(*address)) = *place;
    }
}

Operands operands_new(Arena *arena, const ModelOps *ops, const RolePrograms *roles, Identifiers *identifiers) {
    Operands operands = {.arena = arena,
                         .skeleton = ops->skeleton,
                         .identities = &ops->identities,
                         .identifiers = identifiers,
                         .region_names = NEW_ARRAY(arena, const char *, ops->skeleton->regions.count)};
    find_arrays(&operands, roles);
    return operands;
}
