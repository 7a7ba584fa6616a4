/* When an address that was freed may be given out again. A stale pointer to it then looks like the new one, so that
 * happens only in a loop, whose launches would otherwise never repeat. */
#ifndef WARPSPIN_CAPTURE_PRELOAD_REUSE_H
#define WARPSPIN_CAPTURE_PRELOAD_REUSE_H
#include <stdbool.h>
#include <stdint.h>

/* One place in the program that allocates, with its callers. */
typedef struct Allocator Allocator;

typedef struct {
    const Allocator *allocator; /* NULL if nothing was freed */
    uint32_t round;
    const void *by; /* the thread or the stream that freed it */
} Vacancy;

/* Notes an allocation by the call that is running. */
Allocator *reuse_note_allocation(void);
Vacancy reuse_note_free(Allocator *allocator, const void *by);
/* `stream` may also be the calling thread. */
bool reuse_is_allowed(Vacancy vacancy, const Allocator *allocator, const void *stream);

#endif
