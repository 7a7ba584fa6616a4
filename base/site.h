/* Where an instruction stands: in the PTX, and in the source that it was compiled from. */
#ifndef WARPSPIN_BASE_SITE_H
#define WARPSPIN_BASE_SITE_H

/* One link of an inlining chain. */
typedef struct SourceLine {
    const char *file;
    int line;
    const char *function;            /* mangled; NULL where the PTX does not name it */
    const struct SourceLine *caller; /* where this was inlined; NULL in the kernel's own body */
} SourceLine;

typedef struct {
    int ptx_line;
    const char *opcode;       /* with its modifiers, as written */
    const SourceLine *source; /* innermost first; NULL without line info */
} Site;

#endif
