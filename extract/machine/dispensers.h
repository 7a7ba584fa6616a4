/* Which draws come from the same words, and how many tickets those give out. */
#ifndef WARPSPIN_EXTRACT_MACHINE_DISPENSERS_H
#define WARPSPIN_EXTRACT_MACHINE_DISPENSERS_H
#include "extract/machine/places.h"

enum { MOST_TICKETS = INT32_MAX };

/* For an atomic that is about to touch `span` bytes from `place`. NO_DISPENSER if the words are in another use too. */
uint32_t find_dispenser(Machine *machine, const Place *place, uint64_t span, DrawOperation operation);
/* What the word at an address held before the dispenser's first draw. */
Value start_at(Machine *machine, const Dispenser *dispenser, Value address);
/* Counts an amount that may be taken so many times. */
void ask_supply(Dispenser *dispenser, const Terms *terms, Value amount, uint32_t times);

/* For each write of the object with this key that is no thread's atomic. */
void close_dispensers(Machine *machine, uint64_t object_key, const Op *write);
/* For a read of one word that is checked for races with the draws there, and so follows all that have run. */
void note_counter_read(Machine *machine, const Place *place, unsigned size, Value value);

typedef enum { SUPPLY_SUFFICED, SUPPLY_GREW, SUPPLY_UNBOUNDED } SupplyOutcome;
/* At the end of a run: keeps what it has asked for, for the next. */
SupplyOutcome learn_supplies(Machine *machine);

#endif
