/* The oracle's barriers. */
#include "tests/oracle_steps.h"

#include <assert.h>
#include <string.h>

/* ---- mbarriers [PTX ISA, Phase Completion] ---- */

static Link mbarrier_link(const Machine *machine, const Act *act, Distance distance) {
    return (Link){act->scope, distance, act->relaxed, machine->program->protocol->assumed.remote_arrive_scope};
}

static void count_one_lane(Machine *machine, MachineState *state, const Arrival *arrival, const Facts *news) {
    MbarrierState *mbarrier = &state->mbarriers[arrival->mbarrier];
    if (!mbarrier->is_live) return derail(machine, "mbarrier_uninitialized", arrival->act);
    mbarrier->pending -= arrival->arrivals;
    mbarrier->bytes += arrival->bytes;
    if (mbarrier->pending < 0 || (!mbarrier->pending && mbarrier->bytes < 0))
        return derail(machine, "mbarrier_overflow", arrival->act);
    join_facts(&mbarrier->gathered[arrival->distance], news);
    if (mbarrier->pending || mbarrier->bytes) return;
    if (mbarrier->phase && !mbarrier->is_observed) return derail(machine, "mbarrier_phase_overrun", arrival->act);
    memcpy(mbarrier->completed, mbarrier->gathered, sizeof mbarrier->completed);
    mbarrier->pending = mbarrier->expected;
    mbarrier->phase++;
    mbarrier->is_observed = false;
}

/* Each lane vouches only for its own part of the accesses in `partial`, so those count with the last. */
static void count_down(Machine *machine, MachineState *state, const Arrival *arrival, const Facts *news,
                       Events partial) {
    Facts common = *news;
    for (Fact fact = 0; fact < FACTS; fact++) common.of[fact] &= ~partial;
    for (int lane = 1; lane <= arrival->lanes && !machine->is_derailed; lane++)
        count_one_lane(machine, state, arrival, lane == arrival->lanes ? news : &common);
}

/* The accesses of lanes 1-31 that no barrier has told the whole warp of. */
static Events unshared(const Machine *machine, const MachineState *state, int thread, const ThreadStep *now) {
    const ThreadCode *code = code_of(machine, thread);
    Events own = 0;
    for (const ThreadStep *step = code->steps; step < now; step++) own |= step->completes;
    return code->side == LEADER ? 0 : own & ~state->threads[thread - 1].view.now.of[IS_ORDERED];
}

/* A commit releases what its thread knows. The signal of a copy vouches for that copy alone. */
void send_signals(Machine *machine, MachineState *state, int thread, const ThreadStep *step) {
    const Facts *now = &state->threads[thread].view.now;
    for (int signal = step->first_signal; signal < step->signals_end; signal++) {
        if (!state->mbarriers[machine->program->signals[signal].mbarrier].is_live)
            return derail(machine, "mbarrier_uninitialized", step->act);
        Facts cargo = step->act->kind == ACT_COMMIT ? *now : (Facts){.of[HAS_HAPPENED] = now->of[HAS_HAPPENED]};
        learn_complete(&cargo, machine->program->signals[signal].completes);
        state->cargo[signal] = cargo;
        state->in_flight |= 1U << signal;
    }
}

void land_signal(Machine *machine, MachineState *state, int signal) {
    const Arrival *arrival = &machine->program->signals[signal];
    count_down(machine, state, arrival, &state->cargo[signal], arrival->completes);
    state->cargo[signal] = (Facts){0};
    state->in_flight &= ~(1U << signal);
}

void take_mbarrier_step(Machine *machine, MachineState *state, int thread, const ThreadStep *step) {
    const Act *act = step->act;
    View *view = &state->threads[thread].view;
    MbarrierState *mbarrier = &state->mbarriers[step->object];
    if (act->kind == ACT_INIT) {
        *mbarrier = (MbarrierState){.expected = act->amount, .pending = act->amount, .is_live = true};
    } else if (act->kind == ACT_WAIT) {
        if (!mbarrier->is_live) return derail(machine, "mbarrier_uninitialized", act);
        for (Distance distance = WITHIN_CTA; distance <= WITHIN_CLUSTER; distance++)
            acquire_into(view, mbarrier->completed[distance], mbarrier_link(machine, act, distance));
        mbarrier->is_observed = true;
    } else {
        Arrival arrival = {.act = act, .mbarrier = step->object, .lanes = lanes_of(code_of(machine, thread)->side)};
        arrival.distance = act->where == AT_PEER ? WITHIN_CLUSTER : WITHIN_CTA;
        if (act->kind == ACT_ARRIVE) {
            arrival.arrivals = act->amount;
        } else {
            arrival.arrivals = act->kind == ACT_ARRIVE_EXPECT;
            arrival.bytes = act->amount;
        }
        Facts news = release_from(view, mbarrier_link(machine, act, arrival.distance));
        count_down(machine, state, &arrival, &news, unshared(machine, state, thread, step));
    }
}

/* ---- Named barriers and the cluster barrier ---- */

/* A bar.sync may follow the warp's own bar.arrive in one round, and then counts again. */
void arrive_at_named(Machine *machine, MachineState *state, int leader, const ThreadStep *step) {
    const Act *act = step->act;
    NamedState *barrier = &state->named[step->object];
    int warp = 1 << code_of(machine, leader)->warp;
    if (barrier->arrived_warps & warp && act->kind == ACT_BAR_ARRIVE) return derail(machine, "barrier_mismatch", act);
    if (barrier->arrivals && barrier->count != act->amount) return derail(machine, "barrier_mismatch", act);
    barrier->cta = code_of(machine, leader)->cta;
    barrier->count = act->amount;
    barrier->arrivals++;
    barrier->arrived_warps |= warp;
    for (int thread = leader; thread < leader + 2; thread++) {
        join_facts(&barrier->gathered, &state->threads[thread].view.now);
        if (act->kind == ACT_BAR_SYNC)
            state->threads[thread].is_asleep = true;
        else
            advance(machine, state, thread);
    }
}

static bool is_named_complete(const Machine *machine, const MachineState *state, const NamedState *barrier) {
    if (!barrier->arrivals) return false;
    if (barrier->count) return barrier->arrivals >= barrier->count;
    EACH_THREAD(thread, machine) {
        const ThreadCode *code = code_of(machine, thread);
        bool has_arrived = barrier->arrived_warps >> code->warp & 1;
        if (code->cta == barrier->cta && !has_arrived && next_step(machine, state, thread)) return false;
    }
    return true;
}

bool complete_named(Machine *machine, MachineState *state, int number) {
    NamedState *barrier = &state->named[number];
    if (!is_named_complete(machine, state, barrier)) return false;
    EACH_THREAD(thread, machine) {
        ThreadState *self = &state->threads[thread];
        if (!self->is_asleep || next_step(machine, state, thread)->object != number) continue;
        join_facts(&self->view.now, &barrier->gathered);
        self->is_asleep = false;
        advance(machine, state, thread);
    }
    if (!barrier->count) state->outwaited |= state->at_exit[barrier->cta];
    *barrier = (NamedState){0};
    return true;
}

static ClusterState *cluster_of(const Machine *machine, MachineState *state, int thread) {
    assert(machine->program->protocol->cluster_size == 2);
    return &state->clusters[code_of(machine, thread)->cta / 2];
}

void arrive_at_cluster(Machine *machine, MachineState *state, int thread, const Act *act) {
    ThreadState *self = &state->threads[thread];
    for (int rank = 0; rank < 2; rank++) {
        Distance distance = rank == code_of(machine, thread)->cta % 2 ? WITHIN_CTA : WITHIN_CLUSTER;
        Facts news = release_from(&self->view, (Link){WITHIN_CLUSTER, distance, act->relaxed, false});
        join_facts(&cluster_of(machine, state, thread)->gathered[rank], &news);
    }
    self->cluster_rounds++;
}

/* The first warp that gets through ends the round. None can arrive in the next before that. */
void wait_at_cluster(Machine *machine, MachineState *state, int thread) {
    ClusterState *cluster = cluster_of(machine, state, thread);
    ThreadState *self = &state->threads[thread];
    if (cluster->rounds < self->cluster_rounds) {
        memcpy(cluster->completed, cluster->gathered, sizeof cluster->completed);
        memset(cluster->gathered, 0, sizeof cluster->gathered);
        cluster->rounds++;
        int cta = code_of(machine, thread)->cta;
        state->outwaited |= state->at_exit[cta] | state->at_exit[cta ^ 1];
    }
    assert(cluster->rounds == self->cluster_rounds);
    join_facts(&self->view.now, &cluster->completed[code_of(machine, thread)->cta % 2]);
}

bool has_cluster_arrived(const Machine *machine, const MachineState *state, int thread) {
    EACH_THREAD(other, machine) {
        bool is_member = code_of(machine, other)->cta / 2 == code_of(machine, thread)->cta / 2;
        bool is_behind = state->threads[other].cluster_rounds < state->threads[thread].cluster_rounds;
        if (is_member && is_behind && next_step(machine, state, other)) return false;
    }
    return true;
}
