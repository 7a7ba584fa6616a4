/* Races on registers that asynchronous instructions are still using. */
#ifndef WARPSPIN_EXTRACT_MACHINE_HOLDS_H
#define WARPSPIN_EXTRACT_MACHINE_HOLDS_H
#include "extract/machine/machine.h"

/* Takes each instruction that is `tracked`, before it runs. */
void touch_registers(Step *step);

#endif
