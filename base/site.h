/* Where an instruction stands: in the PTX, and in the source that it was compiled from. */
#ifndef WARPSPIN_BASE_SITE_H
#define WARPSPIN_BASE_SITE_H
#include <stdbool.h>

/* One link of an inlining chain. */
typedef struct SourceLine {
    const char *file;
    int line;
    const char *function;            /* mangled; NULL where the PTX does not name it */
    const struct SourceLine *caller; /* where this was inlined; NULL in the kernel's own body */
    int loc_line;                    /* what the PTX says, if `line` is instead the start of that statement; or 0 */
    bool is_wrapper;                 /* in a report: it lies within the call that is the line to edit */
} SourceLine;

/* The line by which two sites are compared. */
static inline int compiled_line(const SourceLine *frame) { return frame->loc_line ? frame->loc_line : frame->line; }

typedef struct {
    int ptx_line;
    const char *opcode;       /* with its modifiers, as written */
    const SourceLine *source; /* innermost first; NULL without line info */
} Site;

#endif
