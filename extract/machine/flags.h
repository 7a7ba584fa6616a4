/* Flags: the bytes whose value may depend on the schedule and steer a warp. */
#ifndef WARPSPIN_EXTRACT_MACHINE_FLAGS_H
#define WARPSPIN_EXTRACT_MACHINE_FLAGS_H
#include "extract/machine/memory.h"

/* The part of an access that touches flags. */
typedef struct {
    Lanes lanes;
    unsigned flags; /* OpFlags */
    uint32_t age;   /* see Turn */
} FlagAccess;

/* flags.c */
/* Narrows the spread to the lanes that may go now, and marks `access` as data or as a poll. */
FlagAccess admit(Step *step, Spread *spread, Op *access);
void emit_flags(Step *step, const Spread *spread, const Op *access, FlagAccess flagged);
/* Tells spinning warps of a store that changes these bytes. */
void note_change(Machine *machine, uint64_t key, unsigned size);
bool is_flag(const Machine *machine, uint64_t key, unsigned size);

/* coherence.c */
/* Between these two, the flags hold what they did at the access's place in coherence order. */
void rewind_flags(Step *step, const Spread *spread, const Op *access, FlagAccess flagged);
void restore_flags(Step *step, const Spread *spread, const Op *access, FlagAccess flagged);

/* counters.c */
/* The tag of an OP_FLAG that these lanes make with these flags. */
uint32_t counter_tag(const Step *step, const Spread *spread, Lanes lanes, unsigned flags);

#endif
