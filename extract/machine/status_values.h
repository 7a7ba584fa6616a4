/* What a spin on status words gets. A look-back adds up counts from them, and if it is right, its sum is the same
 * whichever statuses it meets. */
#ifndef WARPSPIN_EXTRACT_MACHINE_STATUS_VALUES_H
#define WARPSPIN_EXTRACT_MACHINE_STATUS_VALUES_H
#include "extract/machine/machine.h"

enum { MOST_STATUSES = 8, MOST_STATUS_ITEMS = 8 };

/* One item of one lane's load. */
typedef struct {
    const Arg *result;
    uint32_t word;     /* indexes the log's */
    uint32_t accepted; /* a bit for each place */
    Value value;
} StatusItem;

/* At place 0 that of the launch, and then each that it is given. */
Value status_value(Machine *machine, const StatusWord *word, size_t place);
/* Fills in each item's `value`, which may be any that is accepted. The whole load has `size` bytes. */
void choose_statuses(Step *step, StatusItem *items, size_t count, unsigned size);
/* For an operand of a store: a register that comes out the same for all statuses gets that value, with no unknown of
 * theirs in it. */
void settle_look_backs(Step *step, const Operand *values);

#endif
