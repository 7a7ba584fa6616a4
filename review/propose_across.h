/* Proposals for a finding between launches. No one skeleton shows both sides, so they are direct edits of the
 * instructions that the finding and its causes name. */
#ifndef WARPSPIN_REVIEW_PROPOSE_ACROSS_H
#define WARPSPIN_REVIEW_PROPOSE_ACROSS_H
#include "check/workload/workload.h"
#include "review/edit.h"

typedef struct {
    const Subject *subject; /* the first launch of its kernel */
    const PtxInstruction *instruction;
} Located;

/* Where a finding's site lies in the unedited kernels. Both are NULL if it is in none's own body. */
Located locate_site(const Agenda *agenda, const Site *site);
/* The likelier come first. */
Proposals propose_across(Arena *arena, const Agenda *agenda, const Finding *finding);

#endif
