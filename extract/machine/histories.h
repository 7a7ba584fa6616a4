/* The values that each flag has held, and what they say of the orders in which its accesses could have come. */
#ifndef WARPSPIN_EXTRACT_MACHINE_HISTORIES_H
#define WARPSPIN_EXTRACT_MACHINE_HISTORIES_H
#include "extract/machine/machine.h"

/* Takes an OP_FLAG that was just recorded, before it changes the flag. Fills Extraction.rejections and .tickets. */
void note_history(const Step *step, uint64_t key, const Op *op);

#endif
