/* Atomics and hints whose results are draws: see draw_log.h. Where that will not do, the instruction goes back to its
 * exact order, in which its word is a flag. */
#ifndef WARPSPIN_EXTRACT_MACHINE_DRAWS_H
#define WARPSPIN_EXTRACT_MACHINE_DRAWS_H
#include "extract/machine/places.h"

/* Whether the step's atomic, or its hint, is to give draws. */
bool may_draw(const Step *step);
/* Whether its draw is a hint, of which nothing is known: what a load, a minimum or a maximum finds. */
bool gives_hint(const Form *form);
/* Restarts the run, in which the instruction at `pc` then keeps to the exact order. */
void keep_exact_order(Machine *machine, uint32_t pc);
/* Likewise for some draw that a value depends on. False if there is none. */
bool stops_drawing_for(Machine *machine, Value value);
/* Whether a value may take fewer values in the exact orders than it seems to here. With `trusts_inputs`, tickets that
 * are added to an input do not count. */
bool is_loosened_by_draws(const Machine *machine, Value value, bool trusts_inputs);

/* For every atomic of a thread, before memory is updated, with the lanes that are at no flag. With `results`, those
 * draw. Returns whether the value that it leaves depends on the order. */
bool note_atomic(Step *step, const Spread *spread, Lanes lanes, Value *results);
/* `now` is what the word holds in this run. */
Value draw_hint(Step *step, const Spread *spread, unsigned lane, Value now);
/* An unknown for a word that is known, but too hard to reason about. An error must show with the `exact` one. */
Value draw_in_place_of(Step *step, unsigned lane, Value exact);

/* At the end of a run. True if it must be repeated. */
bool settle_draws(Machine *machine);

#endif
