/* Closing a graph keeps one core busy, and the look at a small size that comes before it often leaves one idle. So the
 * brisk proof is begun on another thread as soon as it is likely to be wanted. */
#ifndef WARPSPIN_CHECK_HEAD_START_H
#define WARPSPIN_CHECK_HEAD_START_H
#include "check/worklist.h"

/* Does nothing if the check has one job, or has begun it already. */
void begin_head_start(Check *check, const ProofRequest *request);
/* Waits for the graph. NULL if none was begun, or if the extractor has since learnt something that it lacks. */
Proof *take_head_start(Check *check);
/* Stops a proof that has not been taken. */
void drop_head_start(Check *check);

#endif
