/* The places in pageable memory into which the host has read bytes that a kernel would have written. What it copies
 * back from there is as unknown as what it read. */
#ifndef WARPSPIN_CAPTURE_PRELOAD_RESULTS_H
#define WARPSPIN_CAPTURE_PRELOAD_RESULTS_H
#include <stddef.h>
#include <stdint.h>

/* After a copy to `bytes`. `states` has their ByteState, or is NULL if they hold no results of `kernel`. */
void results_note(const uint8_t *bytes, const uint8_t *states, size_t size, const char *kernel);
/* Sets in `states` those of the bytes that still hold such results. Returns their kernel, or NULL if there are none. */
const char *results_recall(const uint8_t *bytes, uint8_t *states, size_t size);

#endif
