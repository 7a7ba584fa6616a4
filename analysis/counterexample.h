/* What a search of a plan can find. promela/ reads it from SPIN's trail, and reports/explain/ puts it into words. */
#ifndef WARPSPIN_ANALYSIS_COUNTEREXAMPLE_H
#define WARPSPIN_ANALYSIS_COUNTEREXAMPLE_H
#include "base/vec.h"
#include <stdbool.h>

/* As numbered in models/state.pml. */
typedef enum {
    VIOLATION_RACE = 1,
    VIOLATION_DEADLOCK,
    VIOLATION_UNINITIALIZED,
    VIOLATION_OVERRUN,
    VIOLATION_SURPLUS_ARRIVAL,
    VIOLATION_SURPLUS_BYTES,
    VIOLATION_TOO_MANY_BYTES,
    VIOLATION_COMPLETED,
    VIOLATION_ARRIVED_TWICE,
    VIOLATION_MISMATCH,
    VIOLATION_FAULT,
    VIOLATION_UNKNOWN,
    VIOLATION_INCOMPLETE,
    VIOLATION_STALE_PEEK,
    VIOLATION_OTHER_PHASE,
    VIOLATION_REORDERING,
    VIOLATION_EXCUSED_RACE,
    VIOLATION_EXCUSED_FAULT,
    VIOLATION_EARLY_ARRIVAL,
    VIOLATION_ARRIVED_THEN_WAITS,
    VIOLATION_LAST = VIOLATION_ARRIVED_THEN_WAITS
} Violation;

/* A failed assertion, with the end of its trail. The steps taken, in the reference run's order, are a schedule that
 * leads there. Steps are indexes in the plan, or NONE. */
typedef struct {
    Violation kind;
    uint32_t step, watched, delayed;
    unsigned known;  /* what the step's lanes knew of the watched access */
    bool still_held; /* the delayed step had not run yet */
    Indexes at;      /* each process's next step */
    Indexes flying;  /* signals that had not landed */
} Counterexample;

#endif
