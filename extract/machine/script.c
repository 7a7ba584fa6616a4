/* A turn names the lanes that take the next scheduled op, or the signal that lands next. All others wait for it. */
#include "extract/machine/script.h"

#include <assert.h>

Script script_new(Arena *arena, const Choices *choices) {
    Script script = {.choices = choices};
    VEC_EACH (turn, choices->turns) {
        VEC_PUSH(arena, script.turns, *turn);
        script.has_ages |= turn->age != 0;
    }
    /* A turn that is nobody's holds all scripted clusters where they are. */
    if (choices->ends_with_turns) VEC_PUSH(arena, script.turns, (Turn){.cta = UINT32_MAX});
    return script;
}

Lanes take_turn(Step *step, Lanes lanes) {
    if (!keeps_to_turns(step->machine, step->warp->cta)) return lanes;
    const Turn *turn = next_turn(step->machine);
    bool is_mine = !turn->signal && is_turn_of(turn, step->warp);
    Lanes allowed = is_mine ? lanes & turn->lanes : 0;
    step->blocked |= lanes & ~allowed;
    return allowed;
}

void finish_turn(Machine *machine) {
    assert(is_replaying(machine));
    machine->script.next++;
}

void drop_turns(Machine *machine) { machine->script.next = machine->script.turns.count; }
