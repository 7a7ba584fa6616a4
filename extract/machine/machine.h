/* The machine that runs a kernel, 32 lanes wide, and what its instruction families share. */
#ifndef WARPSPIN_EXTRACT_MACHINE_MACHINE_H
#define WARPSPIN_EXTRACT_MACHINE_MACHINE_H
#include "extract/extract.h"
#include "extract/program/stretch.h"
#include "launch/tensor_map.h"
#include "skeleton/mbarrier.h"
#include <glib.h>

/* The buffers of omitted pointers. The sum of two such addresses lies outside all memory. */
#define OMITTED_START (UINT64_C(1) << 55)
#define OMITTED_SPAN (UINT64_C(1) << 40)
#define GRID_WORKSPACE (OMITTED_START - OMITTED_SPAN)
/* The keys of the unknowns that say whether a try_cancel fails. */
#define CANCEL_KEY (UINT64_C(4) << 60)
/* That of the unknown which says whether lanes that have diverged stay apart at an activemask. */
#define APART_KEY (UINT64_C(6) << 60)
/* Those of the unknowns that stand for all that an object holds. */
#define CONTENTS_KEY (UINT64_C(5) << 60)
/* How far from its address a buffer of unknown size may be used. */
#define UNSIZED_REACH (UINT64_C(1) << 35)

typedef struct {
    const char *name;
    uint64_t address, size;
    bool sized, omitted;
    Contents contents;
    bool is_variable;
} Area;

struct Extractor {
    Arena *arena;
    Program *program;
    const Launch *launch;
    ExtractLimits limits;
    Terms terms;
    Solver *solver;
    Values premises;           /* the launch's bounds on unknown inputs */
    Map ranged;                /* the terms of those inputs */
    VEC(Area) areas;           /* parameters, constants and global memory, by address */
    Map wanted_pages;          /* those whose every store is followed, as a needed load reads them */
    Map flags;                 /* the bytes whose value may steer a warp, each with a level of flags.c */
    VEC(uint64_t) flag_keys;   /* the same, listed */
    Map float_calls;           /* by the function of a term: 1 + the pc of an instruction that computes it */
    unsigned registers;        /* per thread; 0 if not known */
    const bool *chosen;        /* by cluster: those that stand for all; NULL if all run */
    uint32_t chosen_for;       /* the version of the slice that the choice holds for */
    unsigned launch_registers; /* per thread, as setmaxnreg finds them; 0 if there is no limit */
    bool asked_ptxas, in_lock_step, lanes_diverge, lanes_scatter;
    VEC(Lanes) divisions[WARP_SIZE]; /* by warp: the groups of lanes that have synchronized on their own */
};

/* Apart, so that known values can be worked on with vector instructions. */
typedef struct {
    uint64_t bits[WARP_SIZE];
    uint32_t terms[WARP_SIZE]; /* of the lanes that are `unknown` */
} LaneValues;

typedef struct {
    Value all; /* of every lane, unless `spread` */
    LaneValues *lanes;
    Lanes unknown;
    bool spread;
} Register;

/* Lanes that run together. */
typedef struct {
    Lanes lanes;
    uint32_t pc;
    uint32_t rank;  /* the lowest runs first */
    bool gathering; /* waits at a collective instruction for other lanes */
    bool tried;     /* found blocked in this turn */
} Path;

/* The asynchronous instruction that last named a register. */
typedef struct {
    uint32_t pc, ticket; /* its wgmma group or its number among tcgen05.ld, from 1 */
    uint32_t touched;    /* wgmma fences so far, plus 1, when a thread last used it */
    bool is_source;
} Hold;

/* A lane's last visit to the poll of a loop. */
typedef struct {
    uint32_t pc, first_op;
    uint64_t state, seen;
} Poll;

/* Groups of a warp's lanes. A zeroed one has all in one group. */
typedef struct {
    Lanes others[WARP_SIZE]; /* by lane: those outside its group */
    bool is_split;
} Partition;

typedef struct RunningCta RunningCta;

typedef struct {
    RunningCta *cta;
    Warp *record;
    uint32_t index;
    Lanes alive;
    bool stopped, yielded;
    Path paths[WARP_SIZE];
    unsigned path_count;
    Register *registers;
    LaneValues *spare; /* where the next result of all lanes goes */
    Hold *holds;
    Map frame_words; /* from a local address to 1 + an index in `frame_holds` */
    VEC(Hold) frame_holds;
    uint32_t opaque_count, signal_counts[WARP_SIZE];
    Lanes apart;         /* lanes that have synchronized on their own since the warp last met */
    Partition branched;  /* by the branches that they took since they last met; kept only for activemask */
    Partition scattered; /* by their sleeps, spins and waits since then */
    bool met_exits;      /* the __syncthreads where it stands was completed with some threads gone */
    VEC(struct PendingRead) pending_reads;

    bool arrived; /* at the barrier instruction where it now stands */
    uint32_t barrier_round, cluster_round;
    bool cluster_arrived;
    Value reduction_sum, reduction_threads;

    Poll polls[WARP_SIZE];
    Lanes acted, met; /* since their last poll: changed something; passed a barrier or read data */
    Lanes owing;      /* took a peek as false, and must now wait for what it asked */
    uint32_t owed_pc;
    uint64_t owed_phase;

    Register guard;    /* the condition under which the lanes are here */
    uint32_t guard_pc; /* the outermost branch whose sides are both being taken, or NO_PC */
    unsigned guard_depth, load_depth;
    bool unwaited[2], unwaited_outside[2]; /* tcgen05.ld, tcgen05.st */
    uint32_t loads_issued, loads_done;
    uint32_t wgmma_committed, wgmma_done, wgmma_fences;
    bool wgmma_fenced;
    unsigned register_count;
    Lanes saw_cancel_fail;
    Lanes mismatched[WARP_SIZE]; /* by lane: those that ran the collective at which it waits, with another mask */
} RunningWarp;

typedef struct {
    uint32_t round, expected; /* in warps; 0 for all that are alive */
    uint32_t arrivals, warps; /* the latter a bit each */
    Value sum, threads;
    uint32_t syncing, synced_threads,
        first_pc; /* of __syncthreads: its warps as bits, their lanes, and where the first is */
} NamedBarrier;

typedef struct {
    uint32_t address;
    bool live, used;
    Mbarrier counters;
} RunningMbarrier;

struct RunningCta {
    uint32_t index, rank;
    RunningCta *cluster; /* its CTAs, in rank order */
    Arena *arena;        /* the cluster's */
    Cta *record;
    RunningWarp *warps;
    unsigned warps_alive;
    NamedBarrier barriers[CLUSTER_BARRIER + 1];
    VEC(RunningMbarrier) mbarriers;
    int64_t free_registers;
    uint32_t last_request;
    uint32_t columns; /* a bit for each 32 columns of TMEM that it holds */
    uint32_t cancels_asked;
    bool *written;    /* by byte of shared memory; NULL until first accessed */
    bool is_scripted; /* the scenario's turns apply to it */
};

typedef struct {
    RunningWarp *warp;
    RunningCta *target;
    uint32_t op, lane, ordinal;
} Signal;

/* What is not known of an uncertain access. */
typedef struct {
    Value guard[WARP_SIZE], address[WARP_SIZE]; /* the address is known(0) where the shape is exact */
    uint32_t size;
    bool unbounded;
} Doubt;

/* What each lane of a store or an atomic writes, and where. */
typedef struct {
    const Form *form;
    Value guard[WARP_SIZE], address[WARP_SIZE];
    const Value *items; /* `count` for each lane */
    uint32_t size, count;
} Written;

typedef struct Doubts {
    Map by_time, written_by_time;
    VEC(Doubt) all;
    VEC(Written) written;
} Doubts;

typedef struct {
    Extractor *extractor;
    Program *program;
    const Launch *launch;
    Terms *terms;
    Arena *arena;
    Diag *diag;
    Skeleton *skeleton;
    Extraction *extraction;
    Doubts *doubts;
    const Choices *choices;
    const Turns *turns;
    size_t next_turn;
    VEC(Signal) in_flight;
    Map decided, decisions_at, shapes, accumulators, stored_values;
    Map page_index;
    VEC(struct Page *) pages;
    Map versions;                      /* how often each byte of a flag has changed */
    Map writes;                        /* how often each object has been written */
    VEC(struct FlagWrite) flag_writes; /* each flag's in coherence order; kept only if `has_aged_turns` */
    Value newest[WIDEST_FLAG];         /* the bytes of a flag while it is rewound */
    bool has_aged_turns;
    bool has_read_strongly; /* a strong read has taken some bytes for data */
    uint64_t changes;       /* of any flag or phase */
    Map clobbered;          /* areas that a store may have hit anywhere */
    uint32_t clobber_count;
    uint32_t *sm_columns; /* by SM, as RunningCta.columns */
    uint32_t next_cluster, cluster_count;
    struct Outline *outline; /* NULL in a full run */
    uint64_t last_page_number;
    struct Page *last_page;
    Map lane_shapes;    /* from runs in lane order to 1 + their shape */
    Map parameter_maps; /* from a tensor map's address to 1 + its index in `maps` */
    VEC(TensorMap) maps;
    Map warned; /* by warp, instruction and assumption */
    uint32_t time;
    uint64_t instructions;
    bool progressed;
    bool ending;      /* nothing can move: each blocked instruction now records what it waits for */
    bool must_repeat; /* the slice has grown, so this run only goes on to find what else it lacks */
    bool halted;
    bool depends_on_residency;
    bool is_trial_over; /* the first cluster has run alone for long enough to show what the slice lacks */
} Machine;

/* One instruction, for the lanes of a path whose guard holds. */
typedef struct {
    Machine *machine;
    RunningWarp *warp;
    const Insn *insn;
    const Form *form;
    Terms *terms;
    uint32_t pc;
    Lanes lanes;
    Lanes blocked;  /* set by the handler: these try again later */
    bool gathering; /* likewise */
    Lanes joined;   /* lanes of other paths that took part in a collective instruction */
} Step;

#define AS_HANDLER(id, names, effect, result, data, fewest, handler, modifiers) void run_##handler(Step *step);
OPCODES(AS_HANDLER)

static inline unsigned first_lane(Lanes lanes) { return (unsigned)__builtin_ctz(lanes); }
static inline int lane_count(Lanes lanes) { return __builtin_popcount(lanes); }
static inline Value lane_value(const Register *reg, unsigned lane) {
    if (!reg->spread) return reg->all;
    return (Value){reg->lanes->bits[lane], reg->unknown >> lane & 1 ? reg->lanes->terms[lane] : 0};
}
static inline bool is_guarded(const Step *step) { return step->warp->guard_pc != NO_PC; }

static inline Lanes group_of(const Partition *partition, unsigned lane) { return ~partition->others[lane]; }

/* Code for lock-step warps marks plain data volatile. */
static inline bool is_strong(const Step *step) {
    return step->form->scope && !(has(step->form, W_volatile) && step->machine->extractor->in_lock_step);
}

/* registers.c */
Value read_special(const Step *step, const Arg *arg, unsigned lane);
static inline Value read_arg(const Step *step, const Arg *arg, unsigned lane) {
    if (arg->kind == ARG_IMMEDIATE) return known(arg->value);
    if (arg->kind != ARG_REGISTER) return read_special(step, arg, lane);
    Value value = lane_value(&step->warp->registers[arg->reg], lane);
    return arg->negated ? negation(step->terms, value) : value;
}
static inline Value read_operand(const Step *step, unsigned index, unsigned lane) {
    return read_arg(step, item(step->insn, index, 0), lane);
}
static inline bool is_uniform(const Step *step, const Arg *arg) {
    return arg->kind == ARG_REGISTER ? !step->warp->registers[arg->reg].spread
                                     : arg->kind != ARG_SPECIAL || arg->reg > S_LANEMASK_GE;
}
/* Gives each lane a value of its own, as it stands. */
void spread_register(RunningWarp *warp, Register *reg);
void set_register(RunningWarp *warp, Register *reg, Lanes lanes, Value value);
void write_arg(const Step *step, const Arg *arg, Lanes lanes, Value value);
/* Notes that a result written lane by lane is the same in all, if it is. */
void settle_results(const Step *step);
Value opaque_value(const Step *step, unsigned size, unsigned taint);
/* Those of `lanes` whose operands all equal the first one's. */
Lanes lanes_alike(const Step *step, Lanes lanes);

/* quick.c */
/* Runs the instruction if it is plain integer arithmetic on known values, and otherwise returns false. */
bool run_quickly(RunningWarp *warp, const Insn *insn, Lanes lanes);
/* An operand's value in all lanes at once, if all are known. */
bool read_known(const Step *step, const Arg *arg, uint64_t bits[WARP_SIZE]);

/* outline.c */
/* Chooses the clusters that stand for the rest, or lets all run. */
void choose_clusters(Extractor *extractor);
/* While outlining: each takes the place of what a full run does. */
void outline_witness(const Step *step);
Op *outline_op(Step *step, Op op);
bool outline_skips_read(Machine *machine, uint64_t address);
void outline_value_read(Machine *machine, uint64_t key);
void outline_fail(Machine *machine);

/* record.c */
/* Fills in the site, the time and, if it names none, the lanes. The pointer lasts until the next op. */
Op *emit(Step *step, Op op);
void fault(Step *step, FindingKind kind, const char *format, ...) __attribute__((format(printf, 3, 4)));
void emit_fault(Step *step, OpKind kind, Fault fault);
/* For a habit that an assumption excuses. A warp tells of it once at each instruction. */
void warn(Step *step, Fault habit);
bool has_warned(const Step *step, Assumption assumption);
/* Ends the warp's run, as inconclusive. */
void stop(Step *step, const char *format, ...) __attribute__((format(printf, 2, 3)));
void repeat_run(Machine *machine, bool at_once);
void rely_on(Machine *machine, Assumption assumption);
static inline bool has_ended(const Step *step) { return step->warp->stopped || step->machine->halted; }
/* Those of `lanes` that may take a scheduled op now. The rest are blocked. */
Lanes take_turn(Step *step, Lanes lanes);
static inline bool is_replaying(const Machine *machine) { return machine->next_turn < machine->turns->count; }
static inline bool keeps_to_turns(const Machine *machine, const RunningCta *cta) {
    return cta->is_scripted && is_replaying(machine);
}

/* divergence.c */
/* Whether the lanes of this instruction take it in groups, each at a time of its own. */
bool may_diverge(const Step *step);
/* The first of those groups. */
Lanes first_group(const Step *step, Lanes lanes);
void note_division(const Step *step, const Op *op);
/* The lanes are no longer in a group with any other. */
void split_off(Partition *partition, Lanes lanes, Lanes alive);
/* The step's lanes have waited for each other. */
void rejoin(const Step *step);

/* pending.c */
/* Takes each op before it is appended. */
void note_pending(Step *step, const Op *op);
/* The step, which may_release, has left its ops. */
void pass_release(Step *step);

/* uninitialized.c */
void note_shared_access(Step *step, RunningCta *owner, const Op *access);

/* unknown.c */
/* Each may split the scenario, or end the warp's run and return false. */
bool decide(Step *step, Value condition);
bool concrete(Step *step, Value value, const char *what, uint64_t *bits);
bool concrete_operand(Step *step, unsigned index, unsigned lane, const char *what, uint64_t *bits);
bool is_usable(Step *step, Value value, const char *what);
bool is_possible(Step *step, Value condition);
/* False, with the run set to repeat, if the lanes may not be here at all. */
bool require_certainty(Step *step);
void stop_unbounded(Step *step, Value value, const char *what);
const char *describe_unbounded(const Extractor *extractor, Arena *arena, Value value, const char *what);
/* The Area that holds an address, or NULL. */
const Area *area_at(const Extractor *extractor, uint64_t address);

/* branches.c */
/* Where each of the step's lanes goes from the branch that it stands at. */
void follow_branch(Step *step, uint32_t targets[WARP_SIZE]);
/* Runs any other instruction for those of the step's lanes whose guard holds. */
void execute(Step *step);

/* paths.c */
void run_warp(Machine *machine, RunningWarp *warp, bool past_blocked_lanes);
/* True once every live lane of `members` stands at this kind of instruction; they are then the step's lanes. */
bool gather(Step *step, Lanes members, bool aligned);
/* The same step as a gathered lane sees it, which may stand at another instruction. */
Step step_of_lane(const Step *step, unsigned lane);
/* For .sync.aligned instructions, which need every live lane. */
bool gather_warp(Step *step);
/* For those that are undefined unless the warp has all 32. */
bool gather_whole_warp(Step *step);
/* Counts one instruction against the limits. */
void count_instruction(Step *step);

/* polls.c */
PollRole poll_role(const Step *step);
/* True if the lanes have come round a loop with nothing changed, and are now blocked. */
bool spins_in_vain(Step *step, const uint64_t seen[WARP_SIZE]);
bool may_spin(const Step *step);
void take_as_probe(Machine *machine, uint32_t pc);
/* True if the branch only skips a wait when a peek succeeded; `taken` then says which way the wait lies. */
bool skips_wait(Step *step, Value condition, bool *taken);

/* integer.c and floating.c: one lane's results from its operands */
void compute(const Step *step, const Value *in, Value *out);
bool compute_float(const Step *step, const Value *in, Value *out);
/* For witnesses: more instructions than compute_float takes, the approximate ones to the host's precision. */
bool can_evaluate_float(const Form *form, size_t operands);
uint64_t evaluate_float(const Form *form, const uint64_t in[3]);
Value compare_floats(const Step *step, unsigned bits, Value a, Value b);
Value as_type(Terms *terms, Value value, Type type);
Value uninterpreted_result(const Step *step, const Value *in, size_t count, unsigned element);
/* Gives the results values that are not followed. */
void run_opaque(Step *step);
Value combine(const Step *step, Type type, Value old, Value operand);

/* barriers.c, mbarriers.c, tmem.c, holds.c, grid.c */
void leave_barriers(Machine *machine, RunningWarp *warp);
RunningMbarrier *mbarrier_at(RunningCta *cta, uint64_t address);
/* The live mbarrier at a shared address, or NULL with `lanes` blocked. */
RunningMbarrier *usable_mbarrier(Step *step, Lanes lanes, RunningCta *cta, uint64_t address);
void send_signal(Step *step, RunningCta *target, Op op);
bool land_signals(Machine *machine);
void touch_registers(Step *step);
void run_grid(Machine *machine);
/* extract.c: a machine that is ready for run_grid. */
Machine new_machine(Extractor *extractor, Arena *arena, Diag *diag, const Choices *choices, Extraction *extraction);
void cluster_position(const Launch *launch, uint32_t cluster, uint32_t rank, uint32_t ctaid[3]);

#endif
