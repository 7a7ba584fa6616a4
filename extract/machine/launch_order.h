/* Which ops of a CTA come before the launch of a child grid. */
#ifndef WARPSPIN_EXTRACT_MACHINE_LAUNCH_ORDER_H
#define WARPSPIN_EXTRACT_MACHINE_LAUNCH_ORDER_H
#include "extract/machine/machine.h"

void note_passage(Step *step, const Op *op);
/* ChildLaunch.seen, for a launch that this lane makes now. */
const uint32_t *times_seen_by(const Step *step, unsigned lane);

#endif
