/* A plan is the part of a skeleton that one model covers, with all that is derived from it: who acts, in which
 * phases, and which accesses conflict. Its steps are those of models/steps.h. */
#ifndef WARPSPIN_ANALYSIS_PLAN_H
#define WARPSPIN_ANALYSIS_PLAN_H
#include "analysis/survey.h"
#include "models/steps.h"
#include "skeleton/graph.h"

enum { MOST_PROCESSES = 250, CTA_LIFETIME = WARP_SIZE /* the index of the actor that starts and ends a CTA */ };
enum { GRID_BARRIER = CLUSTER_BARRIER + OP_KIND_COUNT };
#define NONE UINT32_MAX

typedef uint8_t StepKind;    /* DO_* */
typedef uint8_t AccessEvent; /* EVENT_* */

/* models/steps.h says what the fields down to `bytes` hold for each kind. */
typedef struct {
    StepKind kind;
    Order order;
    Scope scope;
    uint8_t variant;
    uint8_t flags;
    uint8_t marks; /* MARK_* */
    Lanes lanes;
    int32_t object; /* for DO_FAULT, it indexes the plan's faults */
    int32_t phase, amount, bytes;
    uint32_t actor, process;
    uint32_t time;     /* its place in the undisturbed run, from 1; 0 if it never runs */
    uint32_t landed;   /* the same for a signal's arrival */
    const Op *op;      /* NULL for what a CTA does as a whole */
    uint32_t op_count; /* an access: the ops from `op` on among which its own are */
} PlanStep;
typedef VEC(PlanStep) PlanSteps;

typedef struct {
    uint32_t from, to;
    uint32_t first_step, end_step;
} PlanEdge;
typedef VEC(PlanEdge) PlanEdges;

/* A warp, or a CTA's lifetime. */
typedef struct {
    uint32_t cta; /* indexes the plan's */
    uint32_t index;
    const Warp *warp;
    VEC(Lanes) sets;
    PlanSteps steps;
    bool finishes;
    uint32_t first_class;
} Actor;

/* One process: an actor, or those of its lanes that block apart from the rest. */
typedef struct {
    uint32_t actor;
    uint32_t first, end; /* in the plan's steps */
} Process;

typedef enum {
    OBJECT_MBARRIER,
    OBJECT_BARRIER,
    OBJECT_START,
    OBJECT_EXIT,
    OBJECT_FLAG,
    OBJECT_REGISTERS,
    OBJECT_COLUMNS,
    OBJECT_SLOTS
} ObjectKind;

typedef struct {
    ObjectKind kind;
    Space space;
    uint32_t cta;
    uint64_t address; /* or a barrier's id */
    uint32_t life;    /* an mbarrier: tells it from others that had these bytes */
    int32_t capacity; /* a pool */
    uint32_t phases;  /* the highest that a step names, plus 1 */
} Object;

typedef struct {
    uint64_t address;
    uint32_t shape, cta;
    Lanes lanes;
    uint32_t unused; /* leaves no padding, as touches are hashed */
} Touch;

/* All that the accesses of a class share, their footprint aside. */
typedef struct {
    uint32_t actor;
    Lanes lanes; /* one set, or several if collective */
    uint32_t flags;
    uint32_t likeness; /* equal and not 0: writes of equal values, updates that commute, or inits with one count */
    uint32_t pipe;     /* PIPE_*, for the tensor core's accesses to TMEM */
    uint32_t commit;   /* COMMIT_*, for the use of an mbarrier by a tcgen05.commit */
    uint32_t subject;  /* the mbarrier or the allocation; for shared data in a cluster, 1 + its owner; likewise for a
                          tensor map */
    uint32_t line;     /* see Survey.lines */
    uint32_t alone;    /* the time of an access that shares its class with none */
    uint8_t event, unit, mode, space, scope;
    bool writes_flag;    /* its lanes' next flag step is its value side */
    bool is_pending;     /* a read whose result is still unused at some release */
    bool is_overwritten; /* a store that no mma reads, since other writes take its place first */
} Traits;

typedef struct {
    Traits traits;
    VEC(Touch) touches;
    uint32_t uses;
    uint32_t place; /* the one tensor map that it writes, or 1 + the CTA whose shared memory it is; or 0 */
    uint32_t first_conflict, conflicts_end;
    const Op *example;
} Class;

/* Something that the later of two accesses must know of the earlier, unless an assumption excuses it. */
typedef struct {
    uint16_t knowledge;
    uint8_t kind /* FindingKind */, assumption;
} Demand;

typedef struct {
    Demand demands[8]; /* the gravest first, ending with an empty one */
} Rule;

typedef struct {
    uint32_t earlier, later, rule;
    bool same_lane, within;
} Conflict;

typedef struct {
    uint32_t cta, column, count, time;
    const Op *op;
    uint32_t freed_at; /* the time of its first free, or 0 */
    uint32_t number;   /* among its CTA's */
} Allocation;

/* What all the warps of a part do to flags. */
typedef struct {
    Map writers; /* by byte: 1 + the cluster of a writer */
    Map edges;   /* the bytes at which some access to a flag starts or ends */
    Map sites;   /* the instructions that access a flag */
} FlagUses;

typedef struct Plan Plan;

typedef struct {
    size_t most_processes; /* a plan with more is left unfinished */
    const Indexes *focus;  /* if not NULL, other clusters have neither accesses nor faults */
    const Plan *whole;     /* for an excerpt: the plan of all its part, whose phases it keeps */
} PlanOptions;

struct Plan {
    Arena *arena;
    PlanOptions options;
    const Survey *survey;
    const Skeleton *skeleton;
    const Graph *graph; /* NULL unless it is the plan of one; see graph_plan.h */
    PlanEdges edges;    /* then by `from` */
    bool pairs_block;   /* a pair's management instructions wait for each other */
    bool in_lock_step, has_pairs;
    bool has_blind_tickets; /* they are taken to observe nothing, so the plan may lack an order that the kernel has */
    bool has_rejections;    /* its steps say more of some spin than the ops do */
    Indexes ctas;           /* the skeleton's */
    VEC(Actor) actors;
    VEC(Process) processes;
    PlanSteps steps;
    VEC(Object) objects;
    VEC(Class) classes;
    VEC(Conflict) conflicts;
    VEC(Rule) rules;
    VEC(Allocation) allocations;
    VEC(Fault) faults;
    Addresses maps;   /* that are acquired */
    VEC(Apart) apart; /* at least those of the skeleton that concern its ops */
    Map object_index, class_index, rule_index, conflict_index, cta_index;
    FlagUses flag_uses;
    Map flag_steps; /* by op and cell: 1 + the index of a DO_FLAG that runs */
    uint32_t flag_writes, most_in_flight;
    uint64_t relied_on; /* as Skeleton.relied_on */
};

/* The result may have more than MOST_PROCESSES processes; it then has no model. */
Plan *plan_part(Arena *arena, const Survey *survey, const Indexes *clusters, bool pairs_block);
Plan *plan_with(Arena *arena, const Survey *survey, const Indexes *clusters, bool pairs_block, PlanOptions options);

/* The passes of plan_part, in order. */
Plan *plan_actors(Arena *arena, const Survey *survey, const Indexes *clusters, PlanOptions options);
void plan_allocations(Plan *plan);
void plan_steps(Plan *plan);
void plan_conflicts(Plan *plan);
void plan_cta_lifetimes(Plan *plan);
void plan_processes(Plan *plan);
void plan_phases(Plan *plan);
/* Part of plan_phases. */
void plan_counter_runs(Plan *plan);

/* The steps of one flag, in the order of the undisturbed run. */
typedef VEC(PlanStep *) FlagHistory;
/* Gives them their phases and their writes. Returns the number of phases. */
uint32_t number_flag_steps(Plan *plan, const FlagHistory *history);
/* Once the phases are final: tells each spin in which of them it would go round again. */
void note_rejections(Plan *plan, const FlagHistory *history);
/* False for an excerpt's DO_FLAG that its whole part never gets to. */
bool runs_in_whole(const Plan *plan, const PlanStep *step);

/* Shared by the passes. */
uint32_t plan_object(Plan *plan, Object object);
uint32_t plan_class(Plan *plan, Traits traits, const Touch *touches, size_t count, const Op *example);
PlanStep plan_fault(Plan *plan, const Op *op, Fault fault);
/* The allocation that an op on these columns of a CTA means, or NONE. */
uint32_t plan_allocation_at(const Plan *plan, uint32_t cta, uint64_t column, uint64_t count, uint32_t time);
Rule rule_between(const Plan *plan, const Traits *first, const Traits *second, bool lanes_differ);
Policy plan_policy(const Plan *plan, Assumption assumption);
bool are_morally_strong(const Skeleton *skeleton, Scope first, uint32_t first_cta, Scope second, uint32_t second_cta);
/* All that decides whether two morally strong accesses may go unordered. */
typedef struct {
    Mode mode;
    uint32_t flags, likeness;
} Intent;
bool may_go_unordered(Intent first, Intent second);
/* The times of the stores to shared memory that are overwritten before any mma reads their bytes. */
Map overwritten_stores(const Plan *plan);
bool uses_async_proxy(Unit unit);

static inline uint32_t local_cta(const Plan *plan, uint32_t cta) { return map_get(&plan->cta_index, KEY(cta)) - 1; }
static inline uint32_t cta_of_actor(const Plan *plan, uint32_t actor) {
    return plan->ctas.at[plan->actors.at[actor].cta];
}
static inline bool is_in_focus(const Plan *plan, uint32_t cta) {
    if (!plan->options.focus) return true;
    VEC_EACH (cluster, *plan->options.focus)
        if (*cluster == cta / plan->skeleton->cluster_size) return true;
    return false;
}
static inline bool has_object(const PlanStep *step) { return step->kind >= DO_INIT; }
/* Whether the moment at which it runs can matter to another process. */
static inline bool is_scheduled(const PlanStep *step) { return step->kind >= DO_TAKE; }
static inline bool has_phase(const PlanStep *step) { return step->kind >= DO_WAIT; }
/* Whether a spin is known to go round again on all that its flag holds in this phase. */
static inline bool rejects_phase(const PlanStep *step, int32_t phase) {
    int32_t lead = step->phase - phase;
    if (lead == 1 && step->flags & STEP_BLOCKS) return true;
    return lead > 0 && (lead <= step->variant || step->variant == REJECTS_ALL);
}
/* Accesses of different widths cut a flag into cells, and an access has a step for each of its own. */
bool spans_cells(const Plan *plan, const PlanStep *step);

#endif
