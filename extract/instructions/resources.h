/* The two halves of a try_cancel, between which a run chooses its outcome. */
#ifndef WARPSPIN_EXTRACT_INSTRUCTIONS_RESOURCES_H
#define WARPSPIN_EXTRACT_INSTRUCTIONS_RESOURCES_H
#include "extract/instructions/delivery.h"

typedef struct {
    unsigned lane;
    Delivery delivery;
} Cancellation;

/* False if the lane is blocked or at fault. */
bool plan_cancellation(Step *step, unsigned lane, Cancellation *cancellation);
/* `first_cta` is the %ctaid with which the cancelled cluster begins, or NULL if there is none. */
void answer_cancellation(Step *step, const Cancellation *cancellation, const Value first_cta[3]);

#endif
