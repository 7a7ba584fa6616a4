/* What the skeleton cannot say of an access, kept as terms for the solver. */
#ifndef WARPSPIN_EXTRACT_MACHINE_SYMBOLIC_H
#define WARPSPIN_EXTRACT_MACHINE_SYMBOLIC_H
#include "extract/program/form.h"
#include "extract/terms/term.h"
#include "skeleton/skeleton.h"

/* An access of which unknown data decides whether or where it happens. Its op is marked IS_UNCERTAIN. */
typedef struct {
    Value guard[WARP_SIZE];
    Value address[WARP_SIZE]; /* known(0) where the op's shape is exact */
    uint32_t size;            /* of one lane's access; 0 where the shape is exact */
    bool unbounded;           /* the address could be anything */
} SymbolicAccess;

/* What each lane of a store or an atomic writes, and where. */
typedef struct {
    const Form *form;
    Value guard[WARP_SIZE], address[WARP_SIZE];
    const Value *items; /* `count` for each lane */
    uint32_t size, count;
} Written;

/* Each map leads from an op's time to 1 + an index. */
typedef struct SymbolicLog {
    VEC(SymbolicAccess) accesses;
    Map access_by_time;
    VEC(Written) written;
    Map written_by_time;
} SymbolicLog;

#endif
