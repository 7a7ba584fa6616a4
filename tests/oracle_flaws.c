/* The oracle's checks: of each access against those before it, and of each CTA at its exit. */
#include "tests/oracle_steps.h"

#include <string.h>

static int place_of(const Machine *machine, const Act *act) { return (int)(act - machine->program->protocol->acts); }

void note_flaw(Opinion *opinion, Flaw flaw) {
    if (flaw.first > flaw.second) flaw = (Flaw){flaw.kind, flaw.second, flaw.first, flaw.is_undefined};
    for (const Flaw *known = opinion->flaws; known < opinion->flaws + opinion->count; known++)
        if (known->first == flaw.first && known->second == flaw.second && strcmp(known->kind, flaw.kind) == 0) return;
    if (opinion->count == MOST_FLAWS)
        opinion->gave_up = true;
    else
        opinion->flaws[opinion->count++] = flaw;
}

void note_misuse(Machine *machine, const char *kind, const Act *act, bool is_undefined) {
    note_flaw(machine->opinion, (Flaw){kind, place_of(machine, act), place_of(machine, act), is_undefined});
}

void derail(Machine *machine, const char *kind, const Act *act) {
    note_misuse(machine, kind, act, true);
    machine->is_derailed = true;
}

static bool knows_any(const Facts *known, unsigned facts, Events event) {
    for (Fact fact = 0; fact < FACTS; fact++)
        if (facts >> fact & 1 && known->of[fact] & event) return true;
    return false;
}

static void begin_access(Machine *machine, MachineState *state, const Access *access, const Facts *known) {
    const OracleProgram *program = machine->program;
    for (int index = access->first_demand; index < access->demands_end; index++) {
        const Access *earlier = program->demands[index].earlier;
        const Requirement *requirement = &program->demands[index].requirement;
        if (!(state->begun & earlier->bit)) continue;
        bool is_ordered = knows_any(known, requirement->facts, earlier->bit);
        if (is_ordered && (!requirement->needs_proxy_fence || known->of[IS_PROXIED] & earlier->bit)) continue;
        note_flaw(machine->opinion,
                  (Flaw){is_ordered ? "missing_proxy_fence" : requirement->kind,
                         place_of(machine, earlier->act ? earlier->act : access->act),
                         place_of(machine, access->act ? access->act : earlier->act), requirement->is_undefined});
    }
    state->begun |= access->bit;
    machine->reached[access - program->accesses] = true;
}

void begin_accesses(Machine *machine, MachineState *state, int thread, const ThreadStep *step) {
    Facts known = state->threads[thread].view.now;
    /* A warp frees tensor memory once, after whatever any of its lanes knows of. */
    if (step->act->kind == ACT_TMEM_FREE) join_facts(&known, &state->threads[thread ^ 1].view.now);
    for (int index = step->first_access; index < step->accesses_end; index++)
        begin_access(machine, state, &machine->program->accesses[index], &known);
}

static void exit_cta(Machine *machine, MachineState *state, int cta) {
    const OracleProgram *program = machine->program;
    begin_access(machine, state, program->exits[cta], &(Facts){.of[HAS_HAPPENED] = state->at_exit[cta]});
    state->at_exit[cta] = 0;
    for (int index = 0; state->allocated >> cta & 1 && index < program->access_count; index++)
        if (program->accesses[index].purpose == TO_ALLOCATE && program->accesses[index].cta == cta)
            note_misuse(machine, "tmem_leak", program->accesses[index].act, false);
}

/* What the thread knew is forgotten, so that states that differ only in that are one. */
void exit_if_done(Machine *machine, MachineState *state, int thread) {
    if (next_step(machine, state, thread)) return;
    int cta = code_of(machine, thread)->cta;
    state->at_exit[cta] |= state->threads[thread].view.now.of[HAS_HAPPENED];
    state->threads[thread].view = (View){0};
    EACH_THREAD(other, machine) {
        if (code_of(machine, other)->cta == cta && next_step(machine, state, other)) return;
    }
    exit_cta(machine, state, cta);
}
