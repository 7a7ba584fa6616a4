/* Flags: the bytes whose value may depend on the schedule and steer a warp. */
#ifndef WARPSPIN_EXTRACT_MACHINE_FLAGS_H
#define WARPSPIN_EXTRACT_MACHINE_FLAGS_H
#include "extract/machine/places.h"

/* The part of an access that touches flags. */
typedef struct {
    Lanes lanes;
    OpFlags flags;
    uint32_t age;        /* see Turn */
    bool draws;          /* the access is at no flag, and its results are draws */
    bool reads_statuses; /* see statuses.h */
} FlagAccess;

/* Narrows the spread to the lanes that may go now, and marks `access` as data or as a poll. */
FlagAccess admit(Step *step, Spread *spread, Op *access);
/* Records an OP_FLAG for each flag that the lanes touch. */
void emit_flags(Step *step, const Spread *spread, const Op *access, FlagAccess flagged);
/* Tells spinning warps of a store that changes these bytes. */
void note_change(Machine *machine, uint64_t key, unsigned size);
bool is_flag(const Machine *machine, uint64_t key, unsigned size);

#endif
