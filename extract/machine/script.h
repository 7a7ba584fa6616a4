/* Keeping to the turns with which a scenario begins. Once they are used up, warps run freely. */
#ifndef WARPSPIN_EXTRACT_MACHINE_SCRIPT_H
#define WARPSPIN_EXTRACT_MACHINE_SCRIPT_H
#include "extract/machine/machine.h"

Script script_new(Arena *arena, const Choices *choices);

static inline bool is_replaying(const Machine *machine) { return machine->script.next < machine->script.turns.count; }
static inline bool keeps_to_turns(const Machine *machine, const RunningCta *cta) {
    return cta->is_scripted && is_replaying(machine) && !machine->script.choices->holds_tickets;
}
static inline bool holds_tickets(const Machine *machine, const RunningCta *cta) {
    return cta->is_scripted && is_replaying(machine) && machine->script.choices->holds_tickets;
}
static inline bool is_last_turn(const Machine *machine) {
    return machine->script.next + 1 == machine->script.turns.count;
}

/* NULL once all are taken. */
static inline const Turn *next_turn(const Machine *machine) {
    return is_replaying(machine) ? &machine->script.turns.at[machine->script.next] : NULL;
}
static inline bool is_turn_of(const Turn *turn, const RunningWarp *warp) {
    return turn->cta == warp->cta->index && turn->warp == warp->index;
}

/* Those of `lanes` that may take a scheduled op now. The rest are blocked. */
Lanes take_turn(Step *step, Lanes lanes);
/* What the next turn asks for has happened. */
void finish_turn(Machine *machine);
void drop_turns(Machine *machine);

#endif
