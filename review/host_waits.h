/* Waits that the host adds between two pieces of work. Like any edit, one applies wherever its lines ran. */
#ifndef WARPSPIN_REVIEW_HOST_WAITS_H
#define WARPSPIN_REVIEW_HOST_WAITS_H
#include "check/workload/workload.h"
#include "review/edit.h"

/* Adds the waits that would order the work which the finding names, if that is what it lacks. */
void propose_host_waits(Arena *arena, const Agenda *agenda, const Finding *finding, Proposals *proposals);
/* Whether the finding names work of the host, and so is not of one launch alone. */
bool names_host_work(Arena *arena, const Agenda *agenda, const Finding *finding);
/* A copy with the edges of the wait. */
const Workload *workload_with_wait(Arena *arena, const Workload *workload, HostWait wait);

#endif
