/* A check that runs out of time or memory may have searched nothing. Most bugs also show in the first rounds of a few
 * clusters, so those are tried instead. They can never verify the launch. */
#ifndef WARPSPIN_CHECK_SMALLER_H
#define WARPSPIN_CHECK_SMALLER_H
#include "check/worklist.h"

/* In microseconds: what the check of the launch itself must leave of its time. */
int64_t time_for_smaller_launches(const Subject *subject, const CheckOptions *options);
/* Once the launch has been checked. Does nothing unless a limit has ended that with no error. */
void try_smaller_launches(Check *check);

#endif
