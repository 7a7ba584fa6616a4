/* Arrivals at mbarriers: those that happen now, and the signals of asynchronous work, which may land later. */
#ifndef WARPSPIN_EXTRACT_MACHINE_SIGNALS_H
#define WARPSPIN_EXTRACT_MACHINE_SIGNALS_H
#include "extract/machine/machine.h"

/* The mbarrier that was ever initialized at a shared address, or NULL. */
RunningMbarrier *mbarrier_at(RunningCta *cta, uint64_t address);
/* The live mbarrier at a shared address, or NULL with `lanes` blocked. */
RunningMbarrier *usable_mbarrier(Step *step, Lanes lanes, RunningCta *cta, uint64_t address);
void arrive_now(Machine *machine, RunningMbarrier *barrier, const Op *op);

/* Records `op` as an OP_SIGNAL to an mbarrier of `target`. */
void send_signal(Step *step, RunningCta *target, Op op);
/* Lands the signal that was just recorded, or keeps it for its turn. */
void carry_signal(Step *step, RunningCta *target);
/* Lands those whose turn has come. False if there are none. */
bool land_signals(Machine *machine);
/* Whether a signal is still on its way to a CTA of this cluster. */
bool awaits_signal(const Machine *machine, const RunningCta *cluster);

#endif
