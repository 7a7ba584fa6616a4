/* What a search of a plan can find. promela/ reads it from SPIN's trail, and reports/explain/ puts it into words. */
#ifndef WARPSPIN_ANALYSIS_COUNTEREXAMPLE_H
#define WARPSPIN_ANALYSIS_COUNTEREXAMPLE_H
#include "base/vec.h"
#include "models/steps.h"
#include <stdbool.h>

typedef unsigned Violation; /* VIOLATION_* */

/* A failed assertion, with the end of its trail. The steps taken, in the undisturbed run's order, are a schedule that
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
