/* Finding how long the result of a read stays unused, which is Op.access.unused_for. */
#ifndef WARPSPIN_EXTRACT_MACHINE_PENDING_H
#define WARPSPIN_EXTRACT_MACHINE_PENDING_H
#include "extract/machine/machine.h"
#include "extract/program/pending.h"

typedef struct PendingRead {
    uint32_t op; /* in the warp's record */
    Pending state;
} PendingRead;

/* Takes each op before it is appended. */
void note_pending(Step *step, const Op *op);
/* The step, which may_release, has left its ops. */
void pass_release(Step *step);

#endif
