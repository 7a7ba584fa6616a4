/* What all runs of one launch share, and what each run learns for the next. */
#ifndef WARPSPIN_EXTRACT_MACHINE_EXTRACTOR_H
#define WARPSPIN_EXTRACT_MACHINE_EXTRACTOR_H
#include "extract/machine/areas.h"
#include "extract/machine/draw_log.h"
#include "extract/program/program.h"
#include <glib.h>

/* Of a block, a cluster or a grid. */
static inline uint32_t volume(const uint32_t sides[3]) { return sides[0] * sides[1] * sides[2]; }

/* What a blind outline has left to the chosen clusters; see omissions.h. */
typedef struct {
    const Program *program;   /* the outline's; NULL if the clusters were chosen by no such */
    const uint8_t *seen_uses; /* by area: what the outline did with it */
    const bool *pairs;        /* two clusters of each kind; NULL if two cannot stand for any two */
    const uint32_t *left_out; /* by the first cluster of a kind: how many of that kind are not among the pairs */
} Omissions;

struct Extractor {
    Arena *arena;
    Program *program;
    const Launch *launch;
    ExtractLimits limits;
    unsigned without;     /* Shortcut bits */
    const Area *unpinned; /* the next, as they were before extractor_pin */
    VEC(Area) areas;      /* by address */

    /* Unknown data */
    Terms terms;
    Solver *solver;
    Values premises;      /* the launch's bounds on unknown inputs */
    Map ranged;           /* the terms of those inputs */
    Map float_calls;      /* by the function of a term: 1 + the pc of an instruction that computes it */
    Map float_test_index; /* alu_float.c: by a truth value, 1 + an index in `float_tests` */
    VEC(struct FloatTest) float_tests;
    struct Guess *plainest_input; /* witness.c */
    struct Guess *growing_input;  /* bounds.c */
    GuardedSyncs guarded_syncs;
    bool stops_at_unwritten;

    DrawState draws;

    /* How lanes run, by the policies */
    bool in_lock_step;  /* as before sm_70 */
    bool notes_uses;    /* the first use of an asynchronous result is an op, even after its wait */
    bool lanes_diverge; /* they may take one mbarrier or flag instruction at different times */
    bool lanes_scatter; /* those that have waited apart need not rejoin the others */

    bool finds_awaited_writes;
    bool has_pins;
    bool ignores_buffer_ends;         /* the launch has been given other sizes than its buffers were made for */
    uint64_t most_rounds, cut_rounds; /* see extractor_limit_rounds; 0 for no limit */
    bool cuts_all_loops;
    bool has_long_loop;        /* some warp has reached that */
    bool splits_in_loop;       /* unknown data has made scenarios within a loop */
    bool cancels_in_any_order; /* which cluster a try_cancel wins is a scenario */

    uint64_t most_steered_ops; /* see extractor_stop_at_bulk_data */

    /* Registers for each thread */
    unsigned registers;        /* 0 if not known */
    unsigned launch_registers; /* as setmaxnreg finds them; 0 if there is no limit */
    bool asked_ptxas;
    bool puts_off_ptxas, has_put_off_ptxas; /* see extractor_put_off_residency */

    Intervals awaited; /* see extractor_await, as for the next two */
    bool awaits_hastily, has_read_awaited;
    unsigned questions_since;
    Intervals kept; /* the bytes whose final values are asked for */
    const Kin *kin; /* NULL unless the device runtime is followed */

    /* Learnt by earlier runs */
    Intervals unknown_reads;
    Map noted_unknown;                   /* the same, so that each is listed once */
    Map steering_areas;                  /* by address: those whose given values some run has needed */
    VEC(struct IndexLimit) index_limits; /* index_limits.c */
    Map untested_indexes;                /* overruns.c */
    Map blocks;                          /* heap.c */
    Map tables;                          /* tables.c: by address */
    Map wanted_pages;                    /* those whose every store is followed, as a needed load reads them */
    Map flags;                           /* the bytes whose value may steer a warp, each with a level of flags.c */
    VEC(uint64_t) flag_keys;             /* the same, listed */
    const bool *chosen;                  /* by cluster: those that stand for all; NULL if all run */
    uint32_t chosen_for;                 /* the version of the slice that the choice holds for */
    const uint8_t *outlined_uses;        /* by area: what the outline that made it did there; NULL if none did */
    Omissions omissions;
    VEC(Lanes) divisions[WARP_SIZE]; /* by warp: the groups of lanes that have synchronized on their own */
};

#endif
