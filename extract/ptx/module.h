/* A PTX module as written, with names resolved. It gives no instruction a meaning. */
#ifndef WARPSPIN_EXTRACT_PTX_MODULE_H
#define WARPSPIN_EXTRACT_PTX_MODULE_H
#include "base/diag.h"
#include "base/site.h"
#include "base/vec.h"

typedef enum { PTX_REG, PTX_PARAM, PTX_LOCAL, PTX_SHARED, PTX_CONST, PTX_GLOBAL } PtxSpace;

typedef struct PtxFunction PtxFunction;
typedef struct PtxVariable PtxVariable;

/* Eight bytes of an initializer that hold the address of a variable (NULL: of something else).
 * With a NULL target they may be part of an address only, and reach past the variable's end. */
typedef struct {
    uint64_t offset;
    const PtxVariable *target;
    const PtxFunction *function; /* if the something else is a whole function's address; or NULL */
    int64_t addend;
    bool generic;
} PtxRelocation;

struct PtxVariable {
    const char *name;
    int line;
    PtxSpace space;
    const char *type; /* of one element, without the dot: "u64", "f32", "b8" */
    uint64_t size;    /* bytes; 0 for an array of no stated size, as dynamic shared memory is */
    uint32_t align;   /* never 0 */
    bool is_array, is_extern, is_pointer /* .ptr */;
    uint32_t reg;           /* for a parameter in .reg space: its register */
    const uint8_t *initial; /* `size` bytes, or NULL with no initializer */
    VEC(PtxRelocation) relocations;
};

typedef enum {
    PTX_REGISTER, /* reg, negated. Each element of a vector register (%v.x) is a register; the whole is a VECTOR */
    PTX_INTEGER,  /* value; WARP_SZ is 32 */
    PTX_FLOAT32,  /* value holds the bits of a 0f literal */
    PTX_FLOAT64,  /* value holds the bits of a 0d or decimal literal */
    PTX_SPECIAL,  /* name of an undeclared % register, such as "%tid.x" */
    PTX_VARIABLE, /* variable, plus value */
    PTX_FUNCTION, /* function */
    PTX_LABEL,    /* value is the index of the instruction that follows the label */
    PTX_SINK,     /* _ */
    PTX_VECTOR,   /* {items} */
    PTX_LIST,     /* (items), and the labels of a .branchtargets list named by brx.idx */
    PTX_PAIR,     /* items[0]|items[1] */
    PTX_ADDRESS,  /* [items[0] + value, items[1], ...]; items[0] is a register, a variable or an integer */
    PTX_OTHER,    /* name: a call prototype, a texture, a register with a selector (%r.b0) */
} PtxOperandKind;

typedef struct PtxOperand {
    PtxOperandKind kind;
    bool negated;
    uint32_t reg, count;
    uint64_t value;
    union {
        const char *name;
        const PtxVariable *variable;
        const PtxFunction *function;
        const struct PtxOperand *items; /* `count` of them */
    };
} PtxOperand;

typedef struct {
    Site site;
    const PtxOperand *guard; /* the register of @p or @!p, or NULL */
    const PtxOperand *operands;
    uint32_t operand_count;
} PtxInstruction;

typedef struct {
    const char *name;
    uint8_t bits; /* 1 for a predicate; up to 128 */
} PtxRegister;

typedef VEC(const PtxVariable *) PtxVariables;
typedef VEC(const PtxFunction *) PtxFunctions;

struct PtxFunction {
    const char *name;
    int line;
    bool is_entry, has_body;
    PtxVariables parameters, results;
    PtxVariables variables;     /* declared anywhere in the body, registers aside */
    VEC(PtxRegister) registers; /* those in use; the same name in two scopes is two registers */
    VEC(PtxInstruction) body;   /* a label at the very end names body.count */
    /* Directives; all 0 where absent. */
    uint32_t reqntid[3], maxntid[3], reqnctapercluster[3], maxnreg, minnctapersm, maxclusterrank;
    bool explicit_cluster;    /* it must be launched with a cluster size */
    bool blocks_are_clusters; /* the grid that the host passes counts clusters, not CTAs */
};

typedef struct {
    const char *path;
    const char *target; /* "sm_100a" */
    unsigned arch;      /* 100 */
    unsigned address_bits;
    bool is_debug; /* built with -G */
    PtxVariables variables;
    PtxFunctions functions;
} PtxModule;

/* The arena owns the result, which keeps no pointer into `text`. On failure, both fill diag and return NULL. */
const PtxModule *ptx_parse(Arena *arena, Diag *diag, const char *path, const char *text, size_t size);
const PtxModule *ptx_read(Arena *arena, Diag *diag, const char *path);

/* The entry whose mangled or demangled name is `wanted` or, failing that, the only one whose name contains it.
 * With a NULL `wanted`, the only entry. Otherwise fills diag with the candidates and returns NULL. */
const PtxFunction *ptx_find_kernel(Diag *diag, const PtxModule *module, const char *wanted);

#endif
