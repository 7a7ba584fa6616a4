/* Where the program made the call that is running now. */
#ifndef WARPSPIN_CAPTURE_PRELOAD_HOST_SITE_H
#define WARPSPIN_CAPTURE_PRELOAD_HOST_SITE_H
#include "launch/workload.h"

/* `kernel` is the brief name of the kernel that the call launches, or NULL. */
HostSite host_site(const char *kernel);
/* Equal for calls that come from one place through the same callers. */
uint64_t host_stack_digest(void);
/* The call of a real runtime that is running, and that has called this library; or NULL. */
const char *host_runtime_call(void);

#endif
