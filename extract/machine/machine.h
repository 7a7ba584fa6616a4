/* The machine that runs a kernel, 32 lanes wide. This is its state, in parts that each belong to one file.
 *
 * Calls go one way, down this list:
 *   scheduling   grid, paths, branches, later_rounds, which reach extract/instructions/ only through `handlers`
 *   lanes        gather, guarded_syncs, divergence, holds, rounds, signals, dependency, launch_order
 *   accesses     flags, coherence, counters, histories, ticket_reach, spread, agreement, bounds, overruns,
 *                pointers, footprints, places, pending, uninitialized, tallies, index_limits, heap
 *   choices      faults, unknown, draws, statuses, status_values, retries, dispensers, draw_facts, peeks, polls,
 *                witness
 *   values       memory, lookahead, alu, alu_float, float_ranges, quick, registers, areas
 *   the record   record, script, and this file */
#ifndef WARPSPIN_EXTRACT_MACHINE_MACHINE_H
#define WARPSPIN_EXTRACT_MACHINE_MACHINE_H
#include "extract/machine/cta.h"
#include "extract/machine/extractor.h"
#include "extract/machine/hooks.h"
#include "launch/tensor_map.h"

/* script.c: the turns with which a scenario begins. */
typedef struct {
    const Choices *choices;
    Turns turns;
    size_t next;
    bool has_ages; /* some turn takes an earlier place in coherence order */
} Script;

/* machine.c: how far the run has come, and why it ends. */
typedef struct {
    uint64_t instructions;
    uint64_t changes; /* of any flag or phase */
    bool moved;       /* in this pass over the warps */
    bool ending;      /* nothing can move: each blocked instruction now records what it waits for */
    bool must_repeat; /* the slice has grown, so this run only goes on to find what else it lacks */
    bool halted;
    bool is_trial_over; /* the first cluster has run alone for long enough to show what the slice lacks */
} Progress;

/* grid.c: which clusters are on the device. */
typedef struct {
    uint32_t cluster_count;
    uint32_t next_cluster;
    uint32_t *sm_columns;      /* by SM, as RunningCta.columns */
    const Value *any_cluster;  /* if not NULL, the first cluster stands for the one with this %clusterid */
    bool depends_on_residency; /* the kernel could tell how many clusters run at once */
} GridState;

/* record.c */
typedef struct {
    uint32_t time; /* of the last op */
    Map warned;    /* by warp, instruction and assumption */
} RecordState;

/* unknown.c: the conditions on unknown data that this scenario has settled. */
typedef struct {
    Map outcomes;        /* by term */
    Map counts;          /* by warp and instruction */
    unsigned sync_forks; /* guarded_syncs.c */
} Decisions;

/* Bytes that a store whose value was not computed may have hit. */
typedef struct {
    Interval bytes;
    uint32_t pc;
} WideSkip;

/* memory.c */
typedef struct {
    VEC(WideSkip) wide_skips;
    Map page_index;
    VEC(struct Page *) pages;
    uint64_t last_page_number;
    struct Page *last_page;
    Map clobbered; /* areas that a store may have hit anywhere */
    uint32_t clobber_count;
    Map writes;               /* how often each object has been written */
    VEC(struct Table) tables; /* tables.c */
} Memory;

/* footprints.c: shapes that need not be worked out again. Each map leads to 1 + a shape. */
typedef struct {
    Map by_layout;
    Map by_lane_runs;
} ShapeCache;

/* flags.c */
typedef struct {
    Map versions;                      /* how often each byte of a flag has changed */
    bool has_read_strongly;            /* a strong read has taken some bytes for data */
    VEC(struct FlagChange) changes;    /* see awaits.c */
    Map latest;                        /* by byte: 1 + the place of its last change */
    VEC(struct PastWrite) past_writes; /* see histories.c */
    Map newest_write;                  /* by key and size: 1 + a place in those */
} FlagState;

/* coherence.c: kept only if the script has ages. */
typedef struct {
    VEC(struct FlagWrite) writes; /* each flag's in coherence order */
    Value newest[WIDEST_FLAG];    /* the bytes of a flag while it is rewound */
} Coherence;

/* instructions/tensors.c: the tensor maps among the parameters, which never change. */
typedef struct {
    Map index; /* from an address to 1 + an index in `decoded` */
    VEC(TensorMap) decoded;
} MapCache;

/* heap.c */
typedef struct {
    Map counts; /* by CTA and thread: the blocks that it has allocated */
    Map freed;  /* by address */
} Heap;

typedef void Handler(Step *step);

struct Machine {
    /* What it runs, and where the results go */
    Extractor *extractor;
    Program *program;
    const Launch *launch;
    Terms *terms;
    Arena *arena;
    Diag *diag;
    Skeleton *skeleton;
    Extraction *extraction;
    Handler *const *handlers; /* by Opcode */
    const Hooks *hooks;
    void *hook_state;

    Script script;
    Progress progress;
    GridState grid;
    RecordState recording;
    Decisions decisions;
    Memory memory;
    ShapeCache shapes;
    FlagState flags;
    Coherence coherence;
    MapCache maps;
    Heap heap;
    uint32_t streams_created;
    VEC(struct Signal) in_flight; /* signals.c */
    Map informed;                 /* dependency.c */
    Map likenesses;               /* agreement.c: from a hash to Op.access.likeness */
    Map accumulators;             /* instructions/tmem.c: from a place and a shape to Op.access.pipe */
};

/* One instruction, for the lanes of a path whose guard holds. */
struct Step {
    Machine *machine;
    RunningWarp *warp;
    const Insn *insn;
    const Form *form;
    Terms *terms;
    uint32_t pc;
    Lanes lanes;
    const Value *addresses; /* pointers.c: by lane, in place of the address operand; or NULL */

    /* Set by the handler */
    Lanes blocked;  /* these try again later */
    bool gathering; /* they wait for other lanes of their warp */
    Lanes joined;   /* lanes of other paths that took part in a collective instruction */
};

static inline Step step_at(Machine *machine, RunningWarp *warp, uint32_t pc, Lanes lanes) {
    const Insn *insn = &machine->program->insns.at[pc];
    return (Step){.machine = machine,
                  .warp = warp,
                  .insn = insn,
                  .form = insn->form,
                  .terms = machine->terms,
                  .pc = pc,
                  .lanes = lanes};
}

static inline bool has_ended(const Step *step) { return step->warp->stopped || step->machine->progress.halted; }
/* Whether unknown data decides if the lanes are here at all. */
static inline bool is_guarded(const Step *step) { return step->warp->guard_pc != NO_PC; }

/* An access with a scope is strong [PTX ISA, Scope]. But code for lock-step warps marks plain data volatile. */
static inline bool is_strong(const Step *step) {
    return step->form->scope && !(has(step->form, W_volatile) && step->machine->extractor->in_lock_step);
}

/* This run has learnt something that it needed earlier. It goes on to find what else it lacks. */
void repeat_run(Machine *machine);
/* Likewise, but what follows would mean nothing, so it ends now. */
void restart_run(Machine *machine);
/* True, with the run ended, if this kind of run does not follow unknown data. */
bool gives_up_on_unknown(Machine *machine);
void rely_on(Machine *machine, Assumption assumption);
/* Counts one instruction against the limits. */
void count_instruction(Machine *machine);

#endif
