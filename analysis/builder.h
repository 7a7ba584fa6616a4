/* What the files that turn one warp's ops into its steps have in common. */
#ifndef WARPSPIN_ANALYSIS_BUILDER_H
#define WARPSPIN_ANALYSIS_BUILDER_H
#include "analysis/plan.h"

#include <assert.h>
#include <glib.h>

/* Accesses that will become one step. */
typedef struct {
    Traits traits;
    VEC(Touch) touches;
    const Op *first, *last;
    uint32_t used_at; /* of pending reads: their point of use; see Builder */
} Batch;

/* What all the warps of a plan did, as far as one warp's steps depend on it. */
typedef struct {
    VEC(const Op *) invals, inits;
    Map overwritten; /* see overwritten_stores */
    Map awaited;     /* named barriers, by CTA and id */
    Map maps;        /* by address: 1 + the index of a tensor map in the plan */
    Map set_apart;   /* the times of accesses that the skeleton lists as apart from others */
} Context;

/* One warp while its ops become steps. */
typedef struct {
    Plan *plan;
    const Context *context;
    uint32_t index; /* of the actor */
    Actor *actor;
    uint32_t cta; /* in the skeleton */
    bool is_in_focus;
    VEC(Batch) batches;
    size_t open_batches;                    /* the rest are kept only for their memory */
    unsigned family;                        /* of the accesses in them */
    uint32_t groups[UNIT_COUNT][WARP_SIZE]; /* committed so far, by unit and first lane of a set */
    uint32_t bulk_stores[WARP_SIZE];        /* by lane: 1 + the group of its last bulk store */
    const Op *last_store;
    uint32_t end_of_edge; /* in a graph: the time at which that of the last op ends */
    Map used;             /* by mbarrier: the lanes that have used it */
    Map last_uses;        /* by mbarrier, kind of op, unit and lanes: the time of the last use */
    Map duplicated;       /* by site: the stores so far in which several lanes wrote one value */
    Map last_commits;     /* by CTA and lanes: the time of the last tcgen05.commit */
    Map unwaited;         /* the named barriers at which the warp's last op was a bare arrival */
    /* The results of pending reads are used at points in the warp's ops, which are numbered from 1. */
    uint32_t *points;                  /* by op: how many lie before it; NULL if there are none */
    uint32_t points_passed[WARP_SIZE]; /* by lane */
} Builder;

/* A step has the lanes of its op unless it names its own. In lock step it has the whole warp's. */
static inline void add_step(Builder *b, const Op *op, PlanStep step) {
    if (step.kind == DO_FAULT && !b->is_in_focus) return;
    if (!step.op) step.op = op;
    if (!step.lanes) step.lanes = op->lanes;
    if (b->plan->in_lock_step) step.lanes = b->actor->warp->lanes;
    step.actor = b->index;
    VEC_PUSH(b->plan->arena, b->actor->steps, step);
}

static inline const Op *end_of_ops(const Builder *b) { return b->actor->warp->ops.at + b->actor->warp->ops.count; }

static inline void add_fault(Builder *b, const Op *op, FindingKind kind, Assumption assumption, const char *message,
                             const Op *other) {
    add_step(b, op, plan_fault(b->plan, op, (Fault){kind, assumption, message, other ? other->site + 1 : 0}));
}

/* A fault only if the search finds its condition, a FAULT_*, to hold of `subject`. */
static inline void add_fault_if(Builder *b, const Op *op, unsigned condition, uint32_t subject, Fault fault) {
    assert(condition == FAULT_IF_USED || condition == FAULT_IF_LEAKED);
    PlanStep step = plan_fault(b->plan, op, fault);
    step.variant = (uint8_t)condition;
    step.amount = (int32_t)subject;
    add_step(b, op, step);
}

/* steps.c */
void add_lifetime(Builder *b, const Op *op, AccessEvent event, uint32_t subject, Unit unit);

/* access_steps.c */
void flush_accesses(Builder *b);
void find_points_of_use(Builder *b);
void pass_points_of_use(Builder *b, const Op *op);
void add_touches(Builder *b, const Op *op, Traits traits, uint32_t shape);
void commit_group(Builder *b, const Op *op, Unit unit);
void add_access(Builder *b, const Op *op);
void add_finish(Builder *b, const Op *op, Unit unit, uint8_t flags);

/* flag_steps.c */
void note_flag(Plan *plan, const Actor *actor, const Op *op);
void add_flag(Builder *b, const Op *op);

/* tmem_steps.c */
void add_management(Builder *b, const Op *op);

#endif
