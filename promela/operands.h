/* The operands of a model's statements, as formulas over `cta`, `warp` and the loops' counters, and the names and
 * footprints that they use. */
#ifndef WARPSPIN_PROMELA_OPERANDS_H
#define WARPSPIN_PROMELA_OPERANDS_H
#include "promela/identifiers.h"
#include "promela/model_ops.h"
#include "skeleton/roles.h"

/* mbarriers at equal distances, through which some statement goes: a ring's stages. It may be just one. */
typedef struct {
    const char *name;
    uint64_t first, last, stride;
} MbarrierArray;

typedef struct {
    Arena *arena;
    const Skeleton *skeleton;
    const Map *identities;
    Identifiers *identifiers;
    const char **region_names; /* by region; NULL until an operand uses it */
    VEC(MbarrierArray) arrays;
    Map array_index;    /* by address: 1 + its array */
    Indexes footprints; /* the shapes that need a declaration; FOOTPRINT(1) is the first */
} Operands;

Operands operands_new(Arena *arena, const ModelOps *ops, const RolePrograms *roles, Identifiers *identifiers);

extern const char *const model_variables[MOST_VARIABLES];

typedef int64_t OperandOf(const Op *op);
const char *number_text(Operands *operands, const Statement *statement, OperandOf *operand);
/* Whether the operand is 0 in every execution. */
bool is_always_zero(const Statement *statement, OperandOf *operand);
/* Of memory, an mbarrier or a tensor map. */
const char *address_text(Operands *operands, const Statement *statement);
const char *footprint_text(Operands *operands, const Statement *statement);
/* NULL if it is always the whole warp. */
const char *lanes_text(Operands *operands, const Statement *statement);
/* NULL if no execution has one. */
const char *identity_text(Operands *operands, const Statement *statement);
/* "ALL", "LANE(0)", "LANES(0, 15)" */
const char *mask_text(Arena *arena, int64_t mask);
/* The name of a region, or of where it would be: "shared", "SHARED(0)". */
const char *place_text(Operands *operands, Space space, uint64_t address);

#endif
