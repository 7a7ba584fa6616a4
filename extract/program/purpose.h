/* What a kernel does with the result of a load or an atomic. That tells a flag from data that is merely volatile. */
#ifndef WARPSPIN_EXTRACT_PROGRAM_PURPOSE_H
#define WARPSPIN_EXTRACT_PROGRAM_PURPOSE_H
#include "extract/program/program.h"

typedef enum {
    PURPOSE_KNOWN = 1 << 0,        /* the others have been worked out */
    PURPOSE_USED = 1 << 1,         /* anything reads it */
    PURPOSE_STEERS = 1 << 2,       /* it reaches a branch, a guard or a barrier's operand */
    PURPOSE_SPINS = 1 << 3,        /* it decides whether the same instruction runs again */
    PURPOSE_STARTS_SPIN = 1 << 4,  /* it decides whether a spin begins, as a loop's first round does when peeled off */
    PURPOSE_HANDED_ON = 1 << 5,    /* it is stored, and may steer whoever loads it */
    PURPOSE_WRITTEN_BACK = 1 << 6, /* it is stored with a strong store, as in an update done by hand */
    PURPOSE_FEEDS_ATOMIC = 1 << 7,
    PURPOSE_INDEXES = 1 << 8, /* it is part of an address */
    PURPOSE_PACED = 1 << 9,   /* its loop has a barrier of the whole CTA, so no warp can spin there for another */
} Purpose;

/* Purpose bits. */
unsigned purpose_of(Program *program, uint32_t pc);
/* Whether a compare-and-swap expects the very value that this load gives. */
bool seeds_cas(Program *program, uint32_t pc);
/* Whether it has a fence, or a load, store or atomic that releases or acquires. */
bool orders_by_flags(Program *program);

#endif
