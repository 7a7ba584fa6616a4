/* What bulk copies, tensor copies and try_cancel share: data that lands in shared memory and signals an mbarrier. */
#ifndef WARPSPIN_EXTRACT_INSTRUCTIONS_DELIVERY_H
#define WARPSPIN_EXTRACT_INSTRUCTIONS_DELIVERY_H
#include "extract/machine/places.h"

enum { MOST_RANKS = 16 };

typedef struct {
    Place targets[MOST_RANKS], barriers[MOST_RANKS];
    unsigned count; /* the issuer's own CTA comes first, if it is among them */
} Delivery;

/* `ranks` is the multicast mask, or 0. False if the lanes are blocked or at fault. */
bool plan_delivery(Step *step, Lanes lanes, Place target, unsigned barrier_operand, uint64_t ranks, Delivery *delivery);
/* Records the write and the signal for one of its destinations. */
void deliver(Step *step, const Delivery *delivery, unsigned index, Op write, uint64_t bytes, bool keeps_values);
/* The mask of a .multicast::cluster form, which follows the mbarrier; 0 for other forms. */
bool multicast_ranks(Step *step, unsigned barrier_operand, unsigned lane, uint64_t *ranks);
/* The write of a copy or a reduction by lanes that all ask for the same. */
Op copy_write(const Step *step, Lanes lanes, Unit unit, uint32_t shape);

#endif
