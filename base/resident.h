/* How much memory processes hold, as /proc tells. Address space is no measure: threads, Z3 and the sanitizers reserve
 * far more than they use. */
#ifndef WARPSPIN_BASE_RESIDENT_H
#define WARPSPIN_BASE_RESIDENT_H
#include <stdint.h>
#include <sys/types.h>

/* 0 for a process that is gone. */
uint64_t resident_bytes(pid_t process);
/* Of a copy of this program, with the other programs that it has started, and all that those have. */
uint64_t resident_bytes_with_children(pid_t process);

#endif
