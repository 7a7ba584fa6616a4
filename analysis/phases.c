/* The undisturbed run: it takes the steps in the skeleton's own order, as far as they can run in it, and records the
 * phase that each one meets. An edited skeleton gets its phases in the same way. */
#include "analysis/plan.h"
#include "base/heap.h"
#include "skeleton/mbarrier.h"

#include <assert.h>
#include <glib.h>

/* Of one object. */
typedef struct {
    Mbarrier counters; /* a pool has `pending` units free */
    bool live;
    VEC(PlanStep *) round;   /* a barrier's arrivals so far */
    uint32_t *arrivals_left; /* by seat */
    VEC(uint32_t) absent;    /* by round: the warps whose exit stands for their arrival */
    uint32_t *joined;        /* by seat: 1 + the round of its last arrival */
    FlagHistory history;     /* of a flag */
    int32_t writes;          /* among those */
    Indexes blocked;         /* the processes that wait for it to change */
} State;

typedef struct {
    Plan *plan;
    State *states;
    uint32_t *at;              /* by process: its next step */
    uint32_t *committed;       /* by actor: wgmma groups */
    VEC(PlanStep *) in_flight; /* signals that have not landed */
    uint32_t clock;
    /* A process that has not ended is in `ready`, or in the list of what it was last seen to wait for. */
    Heap ready;          /* the time of a process's next op, and below it the process */
    Indexes *behind;     /* by process: those that wait for its steps */
    Indexes uncommitted; /* those that wait for the wgmmas of other warps */
} Undisturbed;

static bool has_rounds(const Object *object) {
    return object->kind == OBJECT_BARRIER || object->kind == OBJECT_START || object->kind == OBJECT_EXIT;
}

/* A barrier has a seat for each warp that could come to it, and a last one for its CTA's lifetime. */
static uint32_t count_seats(const Plan *plan, const Object *barrier) {
    assert(has_rounds(barrier));
    size_t ctas = barrier->address == GRID_BARRIER ? plan->ctas.count : plan->skeleton->cluster_size;
    return (uint32_t)ctas * plan->skeleton->warps_per_cta + 1;
}

static uint32_t seat_of(const Plan *plan, int32_t barrier, uint32_t actor) {
    uint32_t warps = count_seats(plan, &plan->objects.at[barrier]) - 1;
    return plan->actors.at[actor].warp ? actor % warps : warps;
}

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
    uint32_t joined = run->states[step->object].joined[seat_of(run->plan, step->object, step->actor)];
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
    case DO_FLAG: return !(step->flags & STEP_STUCK) && state->writes >= step->amount && runs_in_whole(run->plan, step);
    default: return true;
    }
}

/* Whether a warp exits without arriving in this round of a barrier, or in any later one. */
static bool exits_instead(const Undisturbed *run, int32_t barrier, uint32_t actor) {
    const State *state = &run->states[barrier];
    uint32_t seat = seat_of(run->plan, barrier, actor);
    bool has_joined = state->joined[seat] == state->counters.phase + 1;
    return !has_joined && !state->arrivals_left[seat] && run->plan->actors.at[actor].finishes;
}

/* With no count given, a round needs every warp that does not exit first [PTX ISA, exit]. */
static int32_t arrivals_needed(const Undisturbed *run, const PlanStep *first) {
    const Plan *plan = run->plan;
    const Object *barrier = &plan->objects.at[first->object];
    if (first->amount) return first->amount;
    uint32_t span = barrier->address == CLUSTER_BARRIER ? plan->skeleton->cluster_size : 1;
    int32_t needed = 0;
    uint32_t warps = plan->skeleton->warps_per_cta;
    uint32_t first_actor = local_cta(plan, barrier->cta) * warps;
    for (uint32_t actor = first_actor; actor < first_actor + span * warps; actor++)
        needed += !exits_instead(run, first->object, actor);
    return needed;
}

static uint32_t absent_warps(const Undisturbed *run, const PlanStep *first) {
    const Plan *plan = run->plan;
    const Op *op = first->op;
    bool is_for_whole_cta = op && op->kind == OP_BAR_ARRIVE && !op->bar.threads && op->address != CLUSTER_BARRIER;
    if (!is_for_whole_cta) return 0;
    uint32_t first_actor = first->actor - plan->actors.at[first->actor].index;
    uint32_t absent = 0;
    for (uint32_t warp = 0; warp < plan->skeleton->warps_per_cta; warp++)
        if (exits_instead(run, first->object, first_actor + warp)) absent |= LANE_BIT(warp);
    return absent;
}

static void join_round(Undisturbed *run, PlanStep *step) {
    State *state = &run->states[step->object];
    step->phase = (int32_t)state->counters.phase;
    uint32_t seat = seat_of(run->plan, step->object, step->actor);
    state->joined[seat] = state->counters.phase + 1;
    assert(state->arrivals_left[seat] > 0);
    state->arrivals_left[seat]--;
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

static uint32_t time_of(const PlanStep *step) { return step->op ? step->op->time : 0; }

static void make_ready(Undisturbed *run, uint32_t process) {
    const Plan *plan = run->plan;
    if (run->at[process] == plan->processes.at[process].end) return;
    heap_push(plan->arena, &run->ready, (uint64_t)time_of(&plan->steps.at[run->at[process]]) << 32 | process);
}

static void wake(Undisturbed *run, Indexes *processes) {
    VEC_EACH (process, *processes) make_ready(run, *process);
    processes->count = 0;
}

static void put_to_sleep(Undisturbed *run, const PlanStep *step) {
    Indexes *sleepers = &state_of(run, step)->blocked;
    if (step->kind == DO_STOP) return;
    if (step->kind == DO_AFTER) sleepers = &run->behind[step->process + (uint32_t)step->object];
    if (step->kind == DO_FINISH) sleepers = &run->uncommitted;
    VEC_PUSH(run->plan->arena, *sleepers, step->process);
}

/* Of the steps that can run, the one that extraction saw first, or NULL. Its process stays on top of `ready`. */
static PlanStep *earliest_step(Undisturbed *run) {
    while (run->ready.count) {
        PlanStep *step = &run->plan->steps.at[run->at[(uint32_t)run->ready.at[0]]];
        if (can_run(run, step)) return step;
        heap_pop(&run->ready);
        put_to_sleep(run, step);
    }
    return NULL;
}

static void move_process(Undisturbed *run, PlanStep *step) {
    heap_pop(&run->ready);
    step->time = ++run->clock;
    run->at[step->process]++;
    take(run, step);
    make_ready(run, step->process);
    wake(run, &run->behind[step->process]);
    if (has_object(step)) wake(run, &state_of(run, step)->blocked);
    if (step->kind == DO_COMMIT) wake(run, &run->uncommitted);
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
    PlanStep *best = earliest_step(run);
    if (best && (!signal || time_of(best) < earliest)) {
        move_process(run, best);
        plan->most_in_flight = MAX(plan->most_in_flight, (uint32_t)run->in_flight.count);
    } else if (signal) {
        (*signal)->landed = ++run->clock;
        land(run, *signal);
        wake(run, &state_of(run, *signal)->blocked);
        *signal = run->in_flight.at[--run->in_flight.count];
    }
    return best || signal;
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
    size_t *first_seat = NEW_ARRAY(plan->arena, size_t, plan->objects.count + 1);
    for (size_t index = 0; index < plan->objects.count; index++) {
        const Object *object = &plan->objects.at[index];
        first_seat[index + 1] = first_seat[index] + (has_rounds(object) ? count_seats(plan, object) : 0);
    }
    uint32_t *rounds = NEW_ARRAY(plan->arena, uint32_t, first_seat[plan->objects.count]);
    uint32_t *waits = NEW_ARRAY(plan->arena, uint32_t, first_seat[plan->objects.count]);
    uint32_t *members = NEW_ARRAY(plan->arena, uint32_t, plan->objects.count);
    bool *unsteady = NEW_ARRAY(plan->arena, bool, plan->objects.count);
    VEC_EACH (step, plan->steps) {
        if (step->kind != DO_BAR_ARRIVE && step->kind != DO_BAR_WAIT) continue;
        size_t at = first_seat[step->object] + seat_of(plan, step->object, step->actor);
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
                       .committed = NEW_ARRAY(arena, uint32_t, plan->actors.count),
                       .behind = NEW_ARRAY(arena, Indexes, plan->processes.count)};
    for (size_t index = 0; index < plan->objects.count; index++) {
        State *state = &run.states[index];
        const Object *object = &plan->objects.at[index];
        state->counters.pending = object->capacity;
        if (!has_rounds(object)) continue;
        state->arrivals_left = NEW_ARRAY(arena, uint32_t, count_seats(plan, object));
        state->joined = NEW_ARRAY(arena, uint32_t, count_seats(plan, object));
    }
    VEC_EACH (step, plan->steps)
        if (step->kind == DO_BAR_ARRIVE)
            run.states[step->object].arrivals_left[seat_of(plan, step->object, step->actor)]++;
    for (uint32_t process = 0; process < plan->processes.count; process++) {
        run.at[process] = plan->processes.at[process].first;
        make_ready(&run, process);
    }
    while (take_earliest(&run)) continue;
    for (size_t index = 0; index < plan->objects.count; index++)
        if (plan->objects.at[index].kind == OBJECT_FLAG)
            run.states[index].counters.phase = number_flag_steps(plan, &run.states[index].history);
    for (uint32_t process = 0; process < plan->processes.count; process++) finish_process(&run, process);
    mark_steady_barriers(plan);
    if (plan->options.whole) return;
    plan_counter_runs(plan);
    for (size_t index = 0; index < plan->objects.count; index++) note_rejections(plan, &run.states[index].history);
}
