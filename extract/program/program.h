/* A kernel ready to run: calls inlined, variables placed, and its control flow and slice worked out. */
#ifndef WARPSPIN_EXTRACT_PROGRAM_PROGRAM_H
#define WARPSPIN_EXTRACT_PROGRAM_PROGRAM_H
#include "extract/program/form.h"
#include "launch/launch.h"

/* One generic address space. Local, parameter and constant addresses are the same in their own state spaces. As in
 * the hardware, a shared address holds its CTA's rank from bit 24 and is the low half of the generic one. */
#define LOCAL_WINDOW UINT64_C(0x20000000)
#define PARAM_WINDOW UINT64_C(0x30000000)
#define CONST_WINDOW UINT64_C(0x40000000)
#define WINDOW_SIZE UINT64_C(0x10000000)
#define SHARED_WINDOW (UINT64_C(0x7f) << 32)
enum { RANK_SHIFT = 24, SHARED_SPAN = 1 << 18 };
/* The part of the first KiB of shared memory that cooperative groups use for tiles of several warps. It starts zeroed.
 */
enum { RESERVED_SHARED_START = 512, RESERVED_SHARED_SIZE = 512 };

#define NO_PC UINT32_MAX

typedef enum {
    ARG_SINK,
    ARG_REGISTER,
    ARG_IMMEDIATE,
    ARG_SHARED /* value, in the CTA's own window */,
    ARG_SPECIAL
} ArgKind;

/* clang-format off */
#define SPECIALS(X) \
    X(TID, "%tid") X(LANEID, "%laneid") X(LANEMASK_EQ, "%lanemask_eq") X(LANEMASK_LT, "%lanemask_lt") \
    X(LANEMASK_LE, "%lanemask_le") X(LANEMASK_GT, "%lanemask_gt") X(LANEMASK_GE, "%lanemask_ge") \
    X(NTID, "%ntid") X(CTAID, "%ctaid") X(NCTAID, "%nctaid") X(WARPID, "%warpid") X(CLUSTERID, "%clusterid") \
    X(NCLUSTERID, "%nclusterid") X(CLUSTER_CTAID, "%cluster_ctaid") X(CLUSTER_NCTAID, "%cluster_nctaid") \
    X(CLUSTER_CTARANK, "%cluster_ctarank") X(CLUSTER_NCTARANK, "%cluster_nctarank") \
    X(IS_EXPLICIT_CLUSTER, "%is_explicit_cluster") X(NSMID, "%nsmid") X(DYNAMIC_SMEM_SIZE, "%dynamic_smem_size") \
    X(TOTAL_SMEM_SIZE, "%total_smem_size") X(AGGR_SMEM_SIZE, "%aggr_smem_size") \
    X(ENVREG1, "%envreg1") X(ENVREG2, "%envreg2") X(RESERVED_SMEM, "%reserved_smem_offset_1") X(CLOCK, "%clock") \
    X(CLOCK64, "%clock64") X(GLOBALTIMER, "%globaltimer") X(MEMBER, "member of a joint launch")
/* clang-format on */
#define AS_SPECIAL(id, name) S_##id,
/* Those up to S_LANEMASK_GE differ between lanes. */
typedef enum { SPECIALS(AS_SPECIAL) S_UNMODELLED } Special;

typedef struct {
    uint8_t kind;
    bool negated;
    uint32_t reg;   /* or the Special */
    uint64_t value; /* or the Special's dimension */
} Arg;

/* Vectors and lists are flattened, and a 128-bit register is two items. An address has its base first. */
typedef struct {
    const Arg *items;
    uint32_t count;
    bool is_address;
    int64_t offset;
} Operand;

/* What a test_wait or try_wait is found to be; see machine/polls.c. */
typedef enum { POLL_UNSEEN, POLL_BLOCKS, POLL_PEEKS, POLL_PROBES } PollKind;

/* A branch on a hidden value takes both sides. Its guard may still say which lanes can take one of them. */
typedef enum { BLIND_NOT, BLIND_WHOLLY, BLIND_GUARDS_TARGET, BLIND_GUARDS_NEXT } Blindness;

/* The commonest integer instructions, decoded so that they can run on all lanes at once. */
typedef enum {
    QUICK_NONE,
    QUICK_ADD,
    QUICK_SUB,
    QUICK_MAD,
    QUICK_AND,
    QUICK_OR,
    QUICK_XOR,
    QUICK_SHL,
    QUICK_LSHR,
    QUICK_ASHR,
    QUICK_EQUAL,
    QUICK_LESS,
    QUICK_SELECT
} QuickOp;

/* It stands for ((register & mask) ^ sign) - sign; or, with no register, for `mask` itself. */
typedef struct {
    uint64_t mask, sign;
    uint32_t reg;
} QuickInput;

typedef struct {
    QuickOp op;
    uint32_t result;
    uint64_t result_mask, flip; /* the result is (value ^ flip) & result_mask */
    QuickInput inputs[3];
} Quick;
#define NO_REGISTER UINT32_MAX

typedef struct {
    const Form *form;
    const Quick *quick; /* or NULL */
    const Operand *operands;
    uint32_t operand_count;
    Arg guard;       /* ARG_SINK if there is none */
    Indexes targets; /* of a branch */
    Indexes defs, steering_uses, data_uses;
    uint32_t block;
    uint32_t next;         /* the first instruction from here on that is in the slice or ends the block */
    bool sliced;           /* it runs */
    bool needs_data;       /* its results, or the value that it stores, matter */
    bool tracked;          /* it names a register that wgmma or tcgen05.ld may be using */
    bool passes_holds;     /* a load or a store that may stand for a mov of such a register, in a -G build */
    bool is_unfollowed;    /* its result is not computed, whatever its operands */
    bool is_arbitrary;     /* and may be anything */
    bool hides_wait;       /* a tcgen05.wait on one of its sides is left out while both sides are taken */
    bool is_dropped;       /* a barrier or a fence that has been left out for the same reason */
    bool is_untallied;     /* an addition at unknown addresses that runs too often for machine/tallies.c */
    bool must_split;       /* unknown data here makes scenarios, as taking both sides has failed */
    bool is_compared;      /* it may race with another write, which is harmless if their values agree */
    bool is_only_compared; /* its result joined the slice for such a comparison, and steers nothing */
    Indexes witnesses;     /* in an outline: the registers that tell one cluster from another here */
    uint8_t poll_kind;     /* PollKind */
    uint16_t purpose;      /* see purpose.h, like the next */
    bool seeds_cas;
    bool keeps_exact_order;  /* see machine/draws.h */
    bool draws_peers;        /* see machine/peers.h */
    bool counts_lanes;       /* an mma, which runs only to see that its whole warp is there */
    bool skips_target;       /* a cp.async of which only the source is in the slice */
    bool has_read_free;      /* a load that has given values from an area that area_is_free holds for */
    bool has_read_other;     /* and from any other */
    bool shows_input;        /* in an outline: a load whose values the full run needs */
    uint8_t blindness;       /* Blindness, of a branch in a blind outline */
    bool decides_rounds;     /* likewise; see hidden.h */
    uint8_t sides_under_way; /* likewise: how many of its sides are being run, one within another */
    bool has_own_address;    /* in a blind outline: an access whose address varies */
    bool is_omitted;         /* likewise: a global access at the same places in all clusters of a kind */
    bool feeds_wgmma;        /* a load of shared memory; see IS_WGMMA_OPERAND */
    bool reads_warpid;
    uint8_t replica;      /* for a part of a multimem instruction: which member it reaches, from 1 */
    bool is_gate;         /* see gates.h */
    bool is_assert;       /* a trap that stands for a failed assert */
    bool never_ends;      /* a branch back into a loop that nothing within it can end */
    uint32_t pending;     /* see pending.h */
    const char *obstacle; /* of a call: why it is not inlined */
} Insn;

/* Nothing needs the value that it stores, so that does not tell clusters apart. */
static inline bool is_idle_global_store(const Insn *insn) {
    return insn->form->opcode == I_ST && insn->form->spaces[0] == STATE_GLOBAL && !insn->needs_data;
}

/* Its values are as unknown at one address as at another, as far as the runs have seen. */
static inline bool reads_only_free(const Insn *load) { return load->has_read_free && !load->has_read_other; }

typedef struct {
    uint32_t first, end;
    Indexes successors, predecessors;
    Indexes controllers; /* the blocks whose branch decides whether this one runs */
    uint32_t join;       /* the block where its successors meet again */
    uint32_t order;      /* loops are contiguous, and lanes that are behind run first */
    uint32_t loop;       /* the header of the innermost loop around it, or NO_PC */
    uint32_t loop_end;   /* in a header: the order of the loop's last block */
    bool doomed;         /* leads only to a trap */
    bool relevant;
} Block;

typedef struct {
    const PtxVariable *variable;
    uint64_t address, size;
} Placement;

/* See frame_parts.h. */
typedef struct {
    uint64_t address, size;
    uint64_t offset; /* among the thread's bytes, which have no gaps */
    bool has_parameters;
} FramePart;

typedef struct {
    Arena *arena;
    const PtxModule *module;
    const PtxFunction *kernel;
    const Launch *launch;
    VEC(Insn) insns; /* the last is the one exit; an instruction's index is also that of its site */
    VEC(Site) sites;
    VEC(uint8_t) register_bits;
    uint32_t carry; /* the register that stands for the carry flag */
    VEC(Block) blocks;
    Indexes *definers; /* by register */
    Indexes *users;    /* likewise; NULL until uses.c needs them */
    bool has_marked_seeds;
    bool has_sought_orders, has_orders; /* see orders_by_flags */
    bool *needed, *tracked;
    bool *is_temporary; /* by register; NULL until stretch.c needs it */
    bool has_all_frame_stores;
    uint32_t version;                     /* grows with the slice */
    VEC(Placement) placements;            /* the parameters come first, one for each argument of the launch */
    uint64_t window_used[PTX_GLOBAL + 1]; /* by PtxSpace */
    uint32_t static_shared, dynamic_shared_start;
    uint32_t padded_static_shared; /* up to where dynamic shared memory would begin */
    VEC(FramePart) frame_parts;    /* by address */
    uint64_t stack_start;          /* the address of the bytes that alloca hands out */
    unsigned barriers_used;
    bool uses_reserved_shared;
    Map summaries; /* see stretch.h */
    VEC(const struct Stretch *) stretches;
    VEC(struct PendingState) pendings; /* see pending.c, like the next two */
    Map pending_index, pending_uses, pending_moves;
    const bool *lane_varying; /* by register; see lanes.c */
    Map activemasks;          /* likewise: 1 + what was found for each, or 1 + its own pc */
    bool has[OPCODE_COUNT];   /* whether some instruction has this opcode */
} Program;

/* Of a kernel that has an alloca, for each thread. */
enum { STACK_BYTES = 16 * 1024, STACK_ALIGNMENT = 16 };

/* On failure, fills diag and returns NULL. */
Program *program_decode(Arena *arena, Diag *diag, const PtxModule *module, const PtxFunction *kernel,
                        const Launch *launch);
/* False if loops are nested deeper than this. */
enum { DEEPEST_LOOP = 200 };
bool program_trace_flow(Program *program);
void program_slice(Program *program);
/* Brings into the slice the value that an instruction stores. */
void program_demand(Program *program, uint32_t pc);
/* Likewise, but only to compare it with another. */
void program_demand_to_compare(Program *program, uint32_t pc);
/* Likewise some operands, given as bits. False if they were there. */
bool program_demand_operands(Program *program, uint32_t pc, unsigned operands);
void program_demand_register(Program *program, uint32_t reg);
/* Brings all arithmetic, branches and plain loads and stores into the slice. */
void program_keep_all(Program *program);
/* Slices a copy whose marks are cleared: for these instructions to run, and for its witnesses to be known. */
void program_reslice(Program *program, const Indexes *roots);
/* The program that runs only what can differ between clusters (see outline.c); NULL if there is none. */
Program *program_outline(Program *program, bool is_blind);
void program_find_quick(Program *program);
/* Whether a 64-bit parameter of the kernel is used as an address. */
bool program_is_pointer(const Program *program, uint64_t parameter_address);
/* Whether the generic address of a load, a store or an atomic is a shared one, converted, with an offset. */
bool program_points_into_shared(const Program *program, const Insn *access);
typedef struct {
    uint64_t offset, size;
} VariablePart;
typedef VEC(VariablePart) VariableParts;
/* The parts of a variable that the kernel may write, which is all if it lets the address out. They may overlap. */
VariableParts program_written_ranges(const Program *program, const Placement *placement);
/* Marks the branches that are `never_ends`. */
void program_find_endless_loops(Program *program);
/* Gives the variable an address if it has none. Shared addresses are offsets. */
uint64_t program_place(Program *program, const PtxVariable *variable, PtxSpace space);
/* Gives a parameter a new address, even if another member of the launch has the same kernel. */
void program_place_parameter(Program *program, const PtxVariable *parameter);
void program_place_shared(Program *program);

/* A volatile access has the widest scope [PTX ISA, volatile Operation], and so has a bulk reduction. */
static inline bool program_reaches_system(const Program *program, uint32_t pc) {
    const Form *form = program->insns.at[pc].form;
    return form_says(form, "sys") || has(form, W_volatile) || !form->scope;
}
static inline bool program_is_gate(const Program *program, uint32_t pc) { return program->insns.at[pc].is_gate; }

static inline uint32_t exit_pc(const Program *program) { return (uint32_t)program->insns.count - 1; }
static inline const Block *block_at(const Program *program, uint32_t pc) {
    return &program->blocks.at[program->insns.at[pc].block];
}
static inline uint32_t join_pc(const Program *program, uint32_t pc) {
    return program->blocks.at[block_at(program, pc)->join].first;
}

static inline bool can_leave_loop(const Program *program, uint32_t branch) {
    const Block *block = block_at(program, branch);
    const Block *blocks = program->blocks.at;
    return block->loop != NO_PC && (blocks[block->join].order > blocks[block->loop].loop_end ||
                                    blocks[block->join].order <= blocks[block->loop].order);
}

/* A sliced branch with two ways, of which one may leave its loop. */
static inline bool is_loop_exit(const Program *program, uint32_t pc) {
    const Insn *insn = &program->insns.at[pc];
    return insn->form->opcode == I_BRA && insn->sliced && insn->guard.kind && can_leave_loop(program, pc);
}

/* An absent operand or item reads as 0 and takes no write. */
static inline const Operand *operand(const Insn *insn, unsigned index) {
    static const Operand absent;
    return index < insn->operand_count ? &insn->operands[index] : &absent;
}
static inline const Arg *item(const Insn *insn, unsigned index, unsigned element) {
    static const Arg absent;
    return element < operand(insn, index)->count ? &operand(insn, index)->items[element] : &absent;
}

static inline bool names_special(const Insn *insn, Special special) {
    for (const Operand *own = insn->operands; own < insn->operands + insn->operand_count; own++)
        for (const Arg *arg = own->items; arg < own->items + own->count; arg++)
            if (arg->kind == ARG_SPECIAL && arg->reg == special) return true;
    return false;
}

#endif
