/* The undisturbed run: it takes the steps in the skeleton's own order, as far as they can run in it, and records the
 * phase that each one meets. An edited skeleton gets its phases in the same way. */
#include "analysis/plan.h"
#include "skeleton/mbarrier.h"

#include <assert.h>
#include <glib.h>
#include <string.h>

/* Of one object. */
typedef struct {
    Mbarrier counters; /* a pool has `pending` units free */
    bool live;
    VEC(PlanStep *) round;   /* a barrier's arrivals so far */
    uint32_t *arrivals_left; /* by actor */
    VEC(uint32_t) absent;    /* by round: the warps whose exit stands for their arrival */
    uint32_t *joined;        /* by actor: 1 + the round of its last arrival */
    VEC(PlanStep *) history; /* of a flag */
    int32_t writes;          /* among those */
} State;

typedef struct {
    Plan *plan;
    State *states;
    uint32_t *at;              /* by process: its next step */
    uint32_t *committed;       /* by actor: wgmma groups */
    VEC(PlanStep *) in_flight; /* signals that have not landed */
    uint32_t clock;
} Undisturbed;

/* Steps with no object get the first, and leave it alone. */
static State *state_of(const Undisturbed *run, const PlanStep *step) {
    assert(!has_object(step) || (size_t)step->object < run->plan->objects.count);
    return &run->states[has_object(step) ? step->object : 0];
}

/* A wgmma is complete only once all four warps have issued it [PTX ISA, wgmma.mma_async]. */
static bool warpgroup_has_committed(const Undisturbed *run, const PlanStep *step) {
    const Actor *actors = run->plan->actors.at;
    uint32_t first = step->actor - actors[step->actor].index % 4;
    for (uint32_t sibling = first; sibling < MIN(first + 4, run->plan->actors.count); sibling++)
        if (actors[sibling].index == actors[first].index + sibling - first &&
            run->committed[sibling] < (uint32_t)step->phase)
            return false;
    return true;
}

static uint32_t awaited_round(const Undisturbed *run, const PlanStep *step) {
    uint32_t joined = run->states[step->object].joined[step->actor];
    return joined ? joined - 1 : 0;
}

static bool can_run(const Undisturbed *run, const PlanStep *step) {
    const State *state = state_of(run, step);
    switch (step->kind) {
    case DO_STOP: return false;
    case DO_AFTER: {
        uint32_t other = step->process + (uint32_t)step->object;
        return run->at[other] - run->plan->processes.at[other].first >= (uint32_t)step->phase;
    }
    case DO_FINISH: return !(step->flags & STEP_WARPGROUP) || warpgroup_has_committed(run, step);
    case DO_TAKE: return state->counters.pending >= step->amount;
    case DO_WAIT: return state->live && step->op && mbarrier_passes(&state->counters, step->op->wait.parity);
    case DO_PROBE:
    case DO_ARRIVE:
    case DO_SIGNAL: return state->live;
    case DO_BAR_WAIT: return state->counters.phase > awaited_round(run, step);
    case DO_FLAG: return !(step->flags & STEP_STUCK) && state->writes >= step->amount;
    default: return true;
    }
}

/* Whether a warp exits without arriving in this round of a barrier, or in any later one. */
static bool exits_instead(const Plan *plan, const State *state, uint32_t actor) {
    bool has_joined = state->joined[actor] == state->counters.phase + 1;
    return !has_joined && !state->arrivals_left[actor] && plan->actors.at[actor].finishes;
}

/* With no count given, a round needs every warp that does not exit first [PTX ISA, exit]. */
static int32_t arrivals_needed(const Undisturbed *run, const PlanStep *first) {
    const Plan *plan = run->plan;
    const State *state = &run->states[first->object];
    const Object *barrier = &plan->objects.at[first->object];
    if (first->amount) return first->amount;
    uint32_t span = barrier->address == CLUSTER_BARRIER ? plan->skeleton->cluster_size : 1;
    int32_t needed = 0;
    for (uint32_t index = 0; index < plan->actors.count; index++) {
        const Actor *actor = &plan->actors.at[index];
        if (actor->index == CTA_LIFETIME || plan->ctas.at[actor->cta] - barrier->cta >= span) continue;
        needed += !exits_instead(plan, state, index);
    }
    return needed;
}

static uint32_t absent_warps(const Undisturbed *run, const PlanStep *first) {
    const Plan *plan = run->plan;
    const State *state = &run->states[first->object];
    const Op *op = first->op;
    bool is_for_whole_cta = op && op->kind == OP_BAR_ARRIVE && !op->bar.threads && op->address != CLUSTER_BARRIER;
    if (!is_for_whole_cta) return 0;
    uint32_t first_actor = first->actor - plan->actors.at[first->actor].index;
    uint32_t absent = 0;
    for (uint32_t warp = 0; warp < plan->skeleton->warps_per_cta; warp++)
        if (exits_instead(plan, state, first_actor + warp)) absent |= LANE_BIT(warp);
    return absent;
}

static void join_round(Undisturbed *run, PlanStep *step) {
    State *state = &run->states[step->object];
    step->phase = (int32_t)state->counters.phase;
    state->joined[step->actor] = state->counters.phase + 1;
    assert(state->arrivals_left[step->actor] > 0);
    state->arrivals_left[step->actor]--;
    if (!state->round.count) VEC_PUSH(run->plan->arena, state->absent, absent_warps(run, step));
    step->amount = state->round.count ? state->round.at[0]->amount : arrivals_needed(run, step);
    VEC_PUSH(run->plan->arena, state->round, step);
    if ((int32_t)state->round.count < step->amount) return;
    state->round.count = 0;
    state->counters.phase++;
}

static void land(Undisturbed *run, PlanStep *step) {
    Mbarrier *counters = &run->states[step->object].counters;
    step->phase = (int32_t)counters->phase;
    mbarrier_arrive_with(counters, step->op);
    if (step->kind == DO_SIGNAL && step->bytes && step->op->cta != cta_of_actor(run->plan, step->actor))
        run->plan->relied_on |= UINT64_C(1) << ASSUME_EARLY_BYTES;
}

static void leave_round(Undisturbed *run, PlanStep *step) {
    const State *state = state_of(run, step);
    uint32_t round = awaited_round(run, step);
    assert(round < state->absent.count);
    step->phase = (int32_t)round + 1;
    step->amount = (int32_t)state->absent.at[round];
}

static void take(Undisturbed *run, PlanStep *step) {
    State *state = state_of(run, step);
    switch (step->kind) {
    case DO_COMMIT: run->committed[step->actor]++; break;
    case DO_INIT:
        if (state->counters.phase) break;
        state->counters = mbarrier_new(step->amount);
        state->live = true;
        break;
    case DO_TAKE: state->counters.pending -= step->amount; break;
    case DO_GIVE: state->counters.pending += step->amount; break;
    case DO_PROBE:
        step->flags = mbarrier_passes(&state->counters, step->op->wait.parity) ? STEP_PASSED : 0;
        step->phase = (int32_t)state->counters.phase;
        break;
    case DO_WAIT: step->phase = (int32_t)state->counters.phase; break;
    case DO_ARRIVE: land(run, step); break;
    case DO_SIGNAL: VEC_PUSH(run->plan->arena, run->in_flight, step); break;
    case DO_BAR_ARRIVE: join_round(run, step); break;
    case DO_BAR_WAIT: leave_round(run, step); break;
    case DO_FLAG:
        VEC_PUSH(run->plan->arena, state->history, step);
        if (step->flags & STEP_WRITES) state->writes++;
        break;
    default: break;
    }
}

/* Takes the step, or lands the signal, that extraction saw first among those that can. False if there is none. */
static bool take_earliest(Undisturbed *run) {
    Plan *plan = run->plan;
    PlanStep **signal = NULL;
    uint32_t earliest = UINT32_MAX;
    VEC_EACH (flying, run->in_flight) {
        if ((*flying)->op->arrival.landed >= earliest) continue;
        signal = flying;
        earliest = (*flying)->op->arrival.landed;
    }
    PlanStep *best = NULL;
    for (uint32_t process = 0; process < plan->processes.count && earliest; process++) {
        if (run->at[process] == plan->processes.at[process].end) continue;
        PlanStep *step = &plan->steps.at[run->at[process]];
        uint32_t time = step->op ? step->op->time : 0;
        bool is_earlier = time < earliest || !(best || signal);
        if (!is_earlier || !can_run(run, step)) continue;
        best = step;
        earliest = time;
    }
    if (best) {
        best->time = ++run->clock;
        run->at[best->process]++;
        take(run, best);
        plan->most_in_flight = MAX(plan->most_in_flight, (uint32_t)run->in_flight.count);
    } else if (signal) {
        (*signal)->landed = ++run->clock;
        land(run, *signal);
        *signal = run->in_flight.at[--run->in_flight.count];
    }
    return best || signal;
}

/* What each write adds, if all add the same and all reads wait for some sum; otherwise 0. */
static uint32_t common_addend(const State *state) {
    uint32_t amount = 0;
    VEC_EACH (entry, state->history) {
        const Op *op = (*entry)->op;
        bool is_counted = op->flags & IS_COMMUTING ? op->flag.addend : op_is_counted_spin(op);
        if (!is_counted || op->flag.bytes != state->history.at[0]->op->flag.bytes) return 0;
        if (!(op->flags & IS_COMMUTING)) continue;
        if (amount && amount != op->flag.addend) return 0;
        amount = op->flag.addend;
    }
    return (uint64_t)amount * state->history.count < 1 << 30 ? amount : 0;
}

/* A phase ends with each addition that lets some read pass. The read waits for that phase and, as later values can only
 * tell it more, learns from the additions up to there. Additions commute, so only their number matters [PTX ISA,
 * Atomicity]. */
static void number_counter_phases(Plan *plan, State *state, uint32_t addend) {
    assert(addend > 0);
    int32_t first = (int32_t)plan->flag_writes;
    int32_t writes = 0;
    /* By a number of additions: at first whether a phase ends there, and then the phase that follows. */
    int32_t *phases = NEW_ARRAY(plan->arena, int32_t, state->history.count + 1);
    VEC_EACH (entry, state->history) {
        PlanStep *step = *entry;
        step->amount = first;
        if (!(step->flags & STEP_READS)) {
            step->bytes = first + writes++;
            continue;
        }
        uint32_t spare = (step->op->flag.excess - 1) / addend;
        int32_t needed = writes - (int32_t)MIN(spare, (uint32_t)writes);
        step->bytes = first + needed;
        step->flags |= STEP_AT_LEAST;
        phases[needed] = needed != 0;
    }
    phases[writes] = 1;
    for (int32_t write = 1; write <= writes; write++) phases[write] += phases[write - 1];
    VEC_EACH (entry, state->history) (*entry)->phase = phases[(*entry)->bytes - first];
    plan->flag_writes += (uint32_t)writes;
    state->counters.phase = (uint32_t)phases[writes];
}

/* Numbers the writes in coherence order, and gives each step those that it reads or continues. A plain store ends what
 * earlier writes released; an atomic passes it on [PTX ISA, Coherence Order; Observation Order]. */
static void number_writes(Plan *plan, const State *state) {
    PlanStep **order = NEW_ARRAY(plan->arena, PlanStep *, state->history.count);
    const PlanStep **sources = NEW_ARRAY(plan->arena, const PlanStep *, state->history.count);
    size_t writes = 0;
    for (size_t index = 0; index < state->history.count; index++) {
        PlanStep *step = state->history.at[index];
        size_t place = writes - MIN((size_t)step->op->flag.age, writes);
        sources[index] = place ? order[place - 1] : NULL;
        if (!(step->flags & STEP_WRITES)) continue;
        memmove(order + place + 1, order + place, (writes - place) * sizeof(PlanStep *));
        order[place] = step;
        writes++;
    }
    int32_t first = (int32_t)plan->flag_writes;
    int32_t oldest = first;
    for (size_t place = 0; place < writes; place++) {
        order[place]->bytes = first + (int32_t)place;
        if (order[place]->op->mode == MODE_WRITE) oldest = order[place]->bytes;
        order[place]->amount = oldest;
    }
    for (size_t index = 0; index < state->history.count; index++) {
        PlanStep *step = state->history.at[index];
        if (step->flags & STEP_WRITES) continue;
        step->amount = sources[index] ? sources[index]->amount : first;
        step->bytes = sources[index] ? sources[index]->bytes + 1 : first;
    }
    plan->flag_writes += (uint32_t)writes;
}

/* With several cells, or more writes than it awaited, it is not known which values a spin rejects. */
static void mark_blocking_spins(const Plan *plan, const State *state) {
    int32_t writes = 0;
    VEC_EACH (entry, state->history) {
        PlanStep *step = *entry;
        bool sees_awaited = step->amount && step->amount == writes && !step->op->flag.age;
        if (sees_awaited && !spans_cells(plan, step)) step->flags |= STEP_BLOCKS;
        if (step->flags & STEP_WRITES) writes++;
    }
}

/* Reads commute with reads, and additions that nobody reads with each other. */
static void number_flag_phases(Plan *plan, State *state) {
    uint32_t addend = common_addend(state);
    if (addend) return number_counter_phases(plan, state, addend);
    int32_t phase = -1;
    const PlanStep *previous = NULL;
    VEC_EACH (entry, state->history) {
        PlanStep *step = *entry;
        bool both_add = previous && previous->op->flags & step->op->flags & IS_COMMUTING && !previous->op->flag.age &&
                        !step->op->flag.age;
        bool both_read = previous && previous->flags == STEP_READS && step->flags == STEP_READS;
        if (!both_add && !both_read) phase++;
        step->phase = phase;
        previous = step;
    }
    mark_blocking_spins(plan, state);
    number_writes(plan, state);
    state->counters.phase = (uint32_t)(phase + 1);
}

/* A step that never ran waits for a phase that never comes. */
static int32_t unreached_phase(const Undisturbed *run, const PlanStep *step, bool is_next) {
    if (step->kind == DO_BAR_WAIT && is_next) return (int32_t)awaited_round(run, step) + 1;
    return (int32_t)state_of(run, step)->counters.phase + 1;
}

/* Fills in the phases that the run has not. It goes backwards, since a peek has the phase of the wait after it. */
static void finish_process(Undisturbed *run, uint32_t process) {
    Plan *plan = run->plan;
    Map next_wait = {0};
    for (uint32_t index = plan->processes.at[process].end; index-- > plan->processes.at[process].first;) {
        PlanStep *step = &plan->steps.at[index];
        if (step->kind == DO_PEEK) step->phase = (int32_t)map_get(&next_wait, KEY((uint64_t)step->object));
        if (!has_phase(step)) continue;
        if (!step->time) step->phase = unreached_phase(run, step, index == run->at[process]);
        if (!step->time && step->kind == DO_FLAG && step->amount) step->flags |= STEP_STUCK;
        if (step->kind == DO_WAIT)
            *map_slot(plan->arena, &next_wait, KEY((uint64_t)step->object)) = (uint32_t)step->phase;
        /* One phase more, as the last step may complete its own. */
        Object *object = &plan->objects.at[step->object];
        object->phases = MAX(object->phases, (uint32_t)step->phase + 2);
    }
}

/* If the same warps meet in every round and each waits for it to end, no delay can bring an arrival forward. */
static void mark_steady_barriers(Plan *plan) {
    size_t actors = plan->actors.count;
    uint32_t *rounds = NEW_ARRAY(plan->arena, uint32_t, plan->objects.count * actors);
    uint32_t *waits = NEW_ARRAY(plan->arena, uint32_t, plan->objects.count * actors);
    uint32_t *members = NEW_ARRAY(plan->arena, uint32_t, plan->objects.count);
    bool *unsteady = NEW_ARRAY(plan->arena, bool, plan->objects.count);
    VEC_EACH (step, plan->steps) {
        if (step->kind != DO_BAR_ARRIVE && step->kind != DO_BAR_WAIT) continue;
        size_t at = (size_t)step->object * actors + step->actor;
        if (step->kind == DO_BAR_WAIT) {
            waits[at]++;
            continue;
        }
        members[step->object] += !rounds[at];
        unsteady[step->object] |= waits[at] != rounds[at] || step->phase != (int32_t)rounds[at];
        rounds[at]++;
    }
    VEC_EACH (step, plan->steps)
        if (step->kind == DO_BAR_ARRIVE) unsteady[step->object] |= step->amount != (int32_t)members[step->object];
    VEC_EACH (step, plan->steps)
        if (step->kind == DO_BAR_ARRIVE && !unsteady[step->object]) step->flags |= STEP_STEADY;
}

void plan_phases(Plan *plan) {
    Arena *arena = plan->arena;
    Undisturbed run = {.plan = plan,
                       .states = NEW_ARRAY(arena, State, plan->objects.count),
                       .at = NEW_ARRAY(arena, uint32_t, plan->processes.count),
                       .committed = NEW_ARRAY(arena, uint32_t, plan->actors.count)};
    for (size_t index = 0; index < plan->objects.count; index++) {
        State *state = &run.states[index];
        ObjectKind kind = plan->objects.at[index].kind;
        state->counters.pending = plan->objects.at[index].capacity;
        bool has_rounds = kind == OBJECT_BARRIER || kind == OBJECT_START || kind == OBJECT_EXIT;
        if (!has_rounds) continue;
        state->arrivals_left = NEW_ARRAY(arena, uint32_t, plan->actors.count);
        state->joined = NEW_ARRAY(arena, uint32_t, plan->actors.count);
    }
    VEC_EACH (step, plan->steps)
        if (step->kind == DO_BAR_ARRIVE) run.states[step->object].arrivals_left[step->actor]++;
    for (uint32_t process = 0; process < plan->processes.count; process++)
        run.at[process] = plan->processes.at[process].first;
    while (take_earliest(&run)) continue;
    for (size_t index = 0; index < plan->objects.count; index++)
        if (plan->objects.at[index].kind == OBJECT_FLAG) number_flag_phases(plan, &run.states[index]);
    for (uint32_t process = 0; process < plan->processes.count; process++) finish_process(&run, process);
    mark_steady_barriers(plan);
    plan_counter_runs(plan);
}
