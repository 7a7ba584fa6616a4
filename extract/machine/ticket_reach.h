/* How many places earlier or later a ticket could have been taken, with the code none the wiser. */
#ifndef WARPSPIN_EXTRACT_MACHINE_TICKET_REACH_H
#define WARPSPIN_EXTRACT_MACHINE_TICKET_REACH_H
#include "extract/machine/machine.h"

/* For the OP_FLAG of an atomic that is about to update `key`: sets Op.flag.addend and .reach, if it takes a ticket. */
void find_ticket_reach(const Step *step, uint64_t key, Op *op);

#endif
