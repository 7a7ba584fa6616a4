/* The reference run: it takes the steps in the skeleton's own order, as far as they can run in it, and records the
 * phase that each one meets. An edited skeleton gets its phases in the same way. */
#include "analysis/plan.h"
#include "skeleton/mbarrier.h"

#include <glib.h>
#include <string.h>

typedef struct {
    Mbarrier counters; /* a pool has `pending` units free */
    bool live;
    VEC(PlanStep *) round;   /* a barrier's arrivals so far */
    uint32_t *arrivals_left; /* by actor */
    VEC(uint32_t) absent;    /* by round: the warps whose exit stands for their arrival */
    uint32_t *joined;        /* by actor: 1 + the round of its last arrival */
    VEC(PlanStep *) history; /* of a flag */
} State;

typedef struct {
    Plan *plan;
    State *states;
    uint32_t *at, *committed;
    VEC(PlanStep *) in_flight;
    uint32_t clock;
} Reference;

/* Steps with no object get the first, and leave it alone. */
static State *state_of(const Reference *run, const PlanStep *step) {
    return &run->states[step->kind >= DO_INIT ? step->object : 0];
}

static bool warpgroup_has_committed(const Reference *run, const PlanStep *step) {
    const Actor *actors = run->plan->actors.at;
    uint32_t first = step->actor - actors[step->actor].index % 4;
    for (uint32_t sibling = first; sibling < MIN(first + 4, run->plan->actors.count); sibling++)
        if (actors[sibling].index == actors[first].index + sibling - first &&
            run->committed[sibling] < (uint32_t)step->phase)
            return false;
    return true;
}

static uint32_t awaited_round(const Reference *run, const PlanStep *step) {
    uint32_t joined = run->states[step->object].joined[step->actor];
    return joined ? joined - 1 : 0;
}

static bool can_run(const Reference *run, const PlanStep *step) {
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
    case DO_FLAG: return !(step->flags & STEP_STUCK);
    default: return true;
    }
}

/* With no count given, a round needs every warp that does not exit first. */
static int32_t arrivals_needed(const Reference *run, const PlanStep *first) {
    const Plan *plan = run->plan;
    const State *state = &run->states[first->object];
    const Object *barrier = &plan->objects.at[first->object];
    if (first->amount) return first->amount;
    uint32_t span = barrier->address == CLUSTER_BARRIER ? plan->skeleton->cluster_size : 1;
    int32_t needed = 0;
    for (uint32_t index = 0; index < plan->actors.count; index++) {
        const Actor *actor = &plan->actors.at[index];
        if (actor->index != CTA_LIFETIME && plan->ctas.at[actor->cta] - barrier->cta < span)
            needed +=
                state->joined[index] == state->counters.phase + 1 || state->arrivals_left[index] || !actor->finishes;
    }
    return needed;
}

static uint32_t absent_warps(const Reference *run, const PlanStep *first) {
    const Plan *plan = run->plan;
    const State *state = &run->states[first->object];
    uint32_t absent = 0;
    if (!first->op || first->op->kind != OP_BAR_ARRIVE || first->op->bar.threads ||
        first->op->address == CLUSTER_BARRIER)
        return 0;
    for (uint32_t warp = 0, index = first->actor - plan->actors.at[first->actor].index;
         warp < plan->skeleton->warps_per_cta; warp++, index++)
        if (state->joined[index] != state->counters.phase + 1 && !state->arrivals_left[index] &&
            plan->actors.at[index].finishes)
            absent |= LANE_BIT(warp);
    return absent;
}

static void join_round(Reference *run, PlanStep *step) {
    State *state = &run->states[step->object];
    step->phase = (int32_t)state->counters.phase;
    state->joined[step->actor] = state->counters.phase + 1;
    state->arrivals_left[step->actor]--;
    if (!state->round.count) VEC_PUSH(run->plan->arena, state->absent, absent_warps(run, step));
    step->amount = state->round.count ? state->round.at[0]->amount : arrivals_needed(run, step);
    VEC_PUSH(run->plan->arena, state->round, step);
    if ((int32_t)state->round.count < step->amount) return;
    state->round.count = 0;
    state->counters.phase++;
}

static void land(Reference *run, PlanStep *step) {
    Mbarrier *counters = &run->states[step->object].counters;
    step->phase = (int32_t)counters->phase;
    mbarrier_arrive_with(counters, step->op);
    if (step->kind == DO_SIGNAL && step->bytes && step->op->cta != cta_of_actor(run->plan, step->actor))
        run->plan->relied_on |= UINT64_C(1) << ASSUME_EARLY_BYTES;
}

static void take(Reference *run, PlanStep *step) {
    State *state = state_of(run, step);
    switch (step->kind) {
    case DO_COMMIT: run->committed[step->actor]++; break;
    case DO_INIT:
        if (!state->counters.phase) state->counters = mbarrier_new(step->amount), state->live = true;
        break;
    case DO_TAKE: state->counters.pending -= step->amount; break;
    case DO_GIVE: state->counters.pending += step->amount; break;
    case DO_PROBE:
        step->flags = mbarrier_passes(&state->counters, step->op->wait.parity) ? STEP_PASSED : 0; /* fall through */
    case DO_WAIT: step->phase = (int32_t)state->counters.phase; break;
    case DO_ARRIVE: land(run, step); break;
    case DO_SIGNAL: VEC_PUSH(run->plan->arena, run->in_flight, step); break;
    case DO_BAR_ARRIVE: join_round(run, step); break;
    case DO_BAR_WAIT:
        step->phase = (int32_t)awaited_round(run, step) + 1;
        step->amount =
            awaited_round(run, step) < state->absent.count ? (int32_t)state->absent.at[awaited_round(run, step)] : 0;
        break;
    case DO_FLAG: VEC_PUSH(run->plan->arena, state->history, step); break;
    default: break;
    }
}

static bool take_earliest(Reference *run) {
    Plan *plan = run->plan;
    PlanStep *best = NULL, **signal = NULL;
    uint32_t earliest = UINT32_MAX;
    VEC_EACH (flying, run->in_flight)
        if ((*flying)->op->arrival.landed < earliest) signal = flying, earliest = (*flying)->op->arrival.landed;
    for (uint32_t process = 0; process < plan->processes.count && earliest; process++) {
        PlanStep *step = run->at[process] < plan->processes.at[process].end ? &plan->steps.at[run->at[process]] : NULL;
        uint32_t time = step && step->op ? step->op->time : 0;
        if (step && (time < earliest || !(best || signal)) && can_run(run, step)) best = step, earliest = time;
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
static uint32_t counter_step(const State *state) {
    uint32_t amount = 0;
    VEC_EACH (entry, state->history) {
        const Op *op = (*entry)->op;
        bool is_counted = op->flags & IS_COMMUTING ? op->flag.addend : op->flags & IS_SPINNING && op->flag.excess;
        if (!is_counted || op->flag.bytes != state->history.at[0]->op->flag.bytes) return 0;
        if (!(op->flags & IS_COMMUTING)) continue;
        if (amount && amount != op->flag.addend) return 0;
        amount = op->flag.addend;
    }
    return (uint64_t)amount * state->history.count < 1 << 30 ? amount : 0;
}

/* A turn ends with each addition that lets some read pass. The read waits for that turn and, as later values can only
 * tell it more, learns from the additions up to there. */
static void number_counter_turns(Plan *plan, State *state, uint32_t amount) {
    int32_t oldest = (int32_t)plan->flag_writes, writes = 0;
    int32_t *turns = NEW_ARRAY(plan->arena, int32_t, state->history.count + 1);
    VEC_EACH (entry, state->history) {
        PlanStep *step = *entry;
        bool reads = step->flags & STEP_READS;
        int32_t before =
            reads ? writes - (int32_t)MIN((step->op->flag.excess - 1) / MAX(amount, 1), (uint32_t)writes) : writes++;
        step->amount = oldest, step->bytes = oldest + before;
        if (reads) step->flags |= STEP_AT_LEAST, turns[before] = before != 0;
    }
    turns[writes] = 1;
    for (int32_t write = 1; write <= writes; write++) turns[write] += turns[write - 1];
    VEC_EACH (entry, state->history) (*entry)->phase = turns[(*entry)->bytes - oldest];
    plan->flag_writes += (uint32_t)writes;
    state->counters.phase = (uint32_t)turns[writes];
}

/* Numbers the writes in coherence order, and gives each step those that it reads or continues. A plain store ends what
 * earlier writes released; an atomic passes it on. */
static void number_writes(Plan *plan, const State *state) {
    PlanStep **order = NEW_ARRAY(plan->arena, PlanStep *, state->history.count);
    const PlanStep **sources = NEW_ARRAY(plan->arena, const PlanStep *, state->history.count);
    size_t writes = 0;
    for (size_t index = 0; index < state->history.count; index++) {
        PlanStep *step = state->history.at[index];
        size_t place = writes - MIN((size_t)step->op->flag.age, writes);
        sources[index] = place ? order[place - 1] : NULL;
        if (!(step->flags & STEP_WRITES)) continue;
        memmove(order + place + 1, order + place, (writes++ - place) * sizeof(PlanStep *));
        order[place] = step;
    }
    int32_t first = (int32_t)plan->flag_writes, oldest = first;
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

/* Reads commute with reads, and additions that nobody reads with each other. */
static void number_turns(Plan *plan, State *state) {
    if (counter_step(state)) return number_counter_turns(plan, state, counter_step(state));
    int32_t turn = -1;
    const PlanStep *previous = NULL;
    VEC_EACH (entry, state->history) {
        PlanStep *step = *entry;
        bool both_add = previous && previous->op->flags & step->op->flags & IS_COMMUTING && !previous->op->flag.age &&
                        !step->op->flag.age;
        bool both_read = previous && previous->flags == STEP_READS && step->flags == STEP_READS;
        step->phase = turn += !both_add && !both_read;
        previous = step;
    }
    number_writes(plan, state);
    state->counters.phase = (uint32_t)(turn + 1);
}

/* A step that never ran waits for a phase that never comes. */
static void finish_process(Reference *run, uint32_t process) {
    Plan *plan = run->plan;
    Map next_wait = {0};
    for (uint32_t index = plan->processes.at[process].end; index-- > plan->processes.at[process].first;) {
        PlanStep *step = &plan->steps.at[index];
        if (has_phase(step) && !step->time)
            step->phase = (int32_t)(step->kind == DO_BAR_WAIT && index == run->at[process]
                                        ? awaited_round(run, step)
                                        : run->states[step->object].counters.phase) +
                          1;
        if (step->kind == DO_WAIT)
            *map_slot(plan->arena, &next_wait, KEY((uint64_t)step->object)) = (uint32_t)step->phase;
        if (step->kind == DO_PEEK) step->phase = (int32_t)map_get(&next_wait, KEY((uint64_t)step->object));
        if (has_phase(step))
            plan->objects.at[step->object].phases =
                MAX(plan->objects.at[step->object].phases, (uint32_t)step->phase + 2);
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
    Reference run = {.plan = plan,
                     .states = NEW_ARRAY(arena, State, plan->objects.count),
                     .at = NEW_ARRAY(arena, uint32_t, plan->processes.count),
                     .committed = NEW_ARRAY(arena, uint32_t, plan->actors.count)};
    for (size_t index = 0; index < plan->objects.count; index++) {
        State *state = &run.states[index];
        ObjectKind kind = plan->objects.at[index].kind;
        state->counters.pending = plan->objects.at[index].capacity;
        if (kind < OBJECT_BARRIER || kind > OBJECT_EXIT) continue;
        state->arrivals_left = NEW_ARRAY(arena, uint32_t, plan->actors.count);
        state->joined = NEW_ARRAY(arena, uint32_t, plan->actors.count);
    }
    VEC_EACH (step, plan->steps)
        if (step->kind == DO_BAR_ARRIVE) run.states[step->object].arrivals_left[step->actor]++;
    for (uint32_t process = 0; process < plan->processes.count; process++)
        run.at[process] = plan->processes.at[process].first;
    while (take_earliest(&run)) continue;
    for (size_t index = 0; index < plan->objects.count; index++)
        if (plan->objects.at[index].kind == OBJECT_FLAG) number_turns(plan, &run.states[index]);
    for (uint32_t process = 0; process < plan->processes.count; process++) finish_process(&run, process);
    mark_steady_barriers(plan);
}
