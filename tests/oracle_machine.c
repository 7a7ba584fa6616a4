#include "tests/oracle_machine.h"

#include <assert.h>
#include <string.h>

#define EACH_THREAD(thread, machine) for (int thread = 0; thread < (machine)->program->thread_count; thread++)

static const ThreadCode *code_of(const Machine *machine, int thread) { return &machine->program->threads[thread]; }

/* NULL once the thread has exited. */
static const ThreadStep *next_step(const Machine *machine, const MachineState *state, int thread) {
    const ThreadCode *code = code_of(machine, thread);
    return state->threads[thread].next < code->length ? &code->steps[state->threads[thread].next] : NULL;
}

static int place_of(const Machine *machine, const Act *act) { return (int)(act - machine->program->protocol->acts); }

/* ---- Flaws ---- */

void note_flaw(Opinion *opinion, Flaw flaw) {
    if (flaw.first > flaw.second) flaw = (Flaw){flaw.kind, flaw.second, flaw.first, flaw.is_undefined};
    for (const Flaw *known = opinion->flaws; known < opinion->flaws + opinion->count; known++)
        if (known->first == flaw.first && known->second == flaw.second && strcmp(known->kind, flaw.kind) == 0) return;
    if (opinion->count == MOST_FLAWS)
        opinion->gave_up = true;
    else
        opinion->flaws[opinion->count++] = flaw;
}

static void note_misuse(Machine *machine, const char *kind, const Act *act, bool is_undefined) {
    note_flaw(machine->opinion, (Flaw){kind, place_of(machine, act), place_of(machine, act), is_undefined});
}

static void derail(Machine *machine, const char *kind, const Act *act) {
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
        note_flaw(machine->opinion, (Flaw){is_ordered ? "missing_proxy_fence" : requirement->kind,
                                           place_of(machine, earlier->act ? earlier->act : access->act),
                                           place_of(machine, access->act ? access->act : earlier->act),
                                           requirement->is_undefined});
    }
    state->begun |= access->bit;
    machine->reached[access - program->accesses] = true;
}

static void begin_accesses(Machine *machine, MachineState *state, int thread, const ThreadStep *step) {
    Facts known = state->threads[thread].view.now;
    /* A warp frees tensor memory once, after whatever any of its lanes knows of. */
    if (step->act->kind == ACT_TMEM_FREE) join_facts(&known, &state->threads[thread ^ 1].view.now);
    for (int index = step->first_access; index < step->accesses_end; index++)
        begin_access(machine, state, &machine->program->accesses[index], &known);
}

/* ---- Exits ---- */

static void exit_cta(Machine *machine, MachineState *state, int cta) {
    const OracleProgram *program = machine->program;
    begin_access(machine, state, program->exits[cta], &(Facts){.of[HAS_HAPPENED] = state->at_exit[cta]});
    state->at_exit[cta] = 0;
    for (int index = 0; state->allocated >> cta & 1 && index < program->access_count; index++)
        if (program->accesses[index].purpose == TO_ALLOCATE && program->accesses[index].cta == cta)
            note_misuse(machine, "tmem_leak", program->accesses[index].act, false);
}

/* What the thread knew is forgotten, so that states that differ only in that are one. */
static void exit_if_done(Machine *machine, MachineState *state, int thread) {
    if (next_step(machine, state, thread)) return;
    int cta = code_of(machine, thread)->cta;
    state->at_exit[cta] |= state->threads[thread].view.now.of[HAS_HAPPENED];
    state->threads[thread].view = (View){0};
    EACH_THREAD(other, machine) {
        if (code_of(machine, other)->cta == cta && next_step(machine, state, other)) return;
    }
    exit_cta(machine, state, cta);
}

static void advance(Machine *machine, MachineState *state, int thread) {
    state->threads[thread].next++;
    exit_if_done(machine, state, thread);
}

/* ---- mbarriers [PTX ISA, Phase Completion] ---- */

static Link mbarrier_link(const Machine *machine, const Act *act, Distance distance) {
    return (Link){act->scope, distance, act->relaxed, machine->program->protocol->assumed.remote_arrive_scope};
}

static void count_down(Machine *machine, MachineState *state, const LateArrival *arrival, const Facts *news) {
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

/* A commit releases what its thread knows. The signal of a copy vouches for that copy alone. */
static void send_signals(Machine *machine, MachineState *state, int thread, const ThreadStep *step) {
    const Facts *now = &state->threads[thread].view.now;
    for (int signal = step->first_signal; signal < step->signals_end; signal++) {
        Facts cargo = step->act->kind == ACT_COMMIT ? *now : (Facts){.of[HAS_HAPPENED] = now->of[HAS_HAPPENED]};
        learn_complete(&cargo, machine->program->signals[signal].completes);
        state->cargo[signal] = cargo;
        state->in_flight |= 1U << signal;
    }
}

static void land_signal(Machine *machine, MachineState *state, int signal) {
    count_down(machine, state, &machine->program->signals[signal], &state->cargo[signal]);
    state->cargo[signal] = (Facts){0};
    state->in_flight &= ~(1U << signal);
}

static void take_mbarrier_step(Machine *machine, MachineState *state, int thread, const ThreadStep *step) {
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
        LateArrival arrival = {.act = act, .mbarrier = step->object};
        arrival.distance = act->where == AT_PEER ? WITHIN_CLUSTER : WITHIN_CTA;
        if (act->kind == ACT_ARRIVE) {
            arrival.arrivals = act->amount;
        } else {
            arrival.arrivals = act->kind == ACT_ARRIVE_EXPECT;
            arrival.bytes = act->amount;
        }
        Facts news = release_from(view, mbarrier_link(machine, act, arrival.distance));
        for (int lanes = lanes_of(code_of(machine, thread)->side); lanes && !machine->is_derailed; lanes--)
            count_down(machine, state, &arrival, &news);
    }
}

/* ---- Named barriers and the cluster barrier ---- */

/* A bar.sync may follow the warp's own bar.arrive in one round, and then counts again. */
static void arrive_at_named(Machine *machine, MachineState *state, int leader, const ThreadStep *step) {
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

static bool complete_named(Machine *machine, MachineState *state, int number) {
    NamedState *barrier = &state->named[number];
    if (!is_named_complete(machine, state, barrier)) return false;
    EACH_THREAD(thread, machine) {
        ThreadState *self = &state->threads[thread];
        if (!self->is_asleep || next_step(machine, state, thread)->object != number) continue;
        join_facts(&self->view.now, &barrier->gathered);
        self->is_asleep = false;
        advance(machine, state, thread);
    }
    *barrier = (NamedState){0};
    return true;
}

static ClusterState *cluster_of(const Machine *machine, MachineState *state, int thread) {
    assert(machine->program->protocol->cluster_size == 2);
    return &state->clusters[code_of(machine, thread)->cta / 2];
}

static void arrive_at_cluster(Machine *machine, MachineState *state, int thread, const Act *act) {
    ThreadState *self = &state->threads[thread];
    for (int rank = 0; rank < 2; rank++) {
        Distance distance = rank == code_of(machine, thread)->cta % 2 ? WITHIN_CTA : WITHIN_CLUSTER;
        Facts news = release_from(&self->view, (Link){WITHIN_CLUSTER, distance, act->relaxed, false});
        join_facts(&cluster_of(machine, state, thread)->gathered[rank], &news);
    }
    self->cluster_rounds++;
}

/* The first warp that gets through ends the round. None can arrive in the next before that. */
static void wait_at_cluster(Machine *machine, MachineState *state, int thread) {
    ClusterState *cluster = cluster_of(machine, state, thread);
    ThreadState *self = &state->threads[thread];
    if (cluster->rounds < self->cluster_rounds) {
        memcpy(cluster->completed, cluster->gathered, sizeof cluster->completed);
        memset(cluster->gathered, 0, sizeof cluster->gathered);
        cluster->rounds++;
    }
    assert(cluster->rounds == self->cluster_rounds);
    join_facts(&self->view.now, &cluster->completed[code_of(machine, thread)->cta % 2]);
}

static bool has_cluster_arrived(const Machine *machine, const MachineState *state, int thread) {
    EACH_THREAD(other, machine) {
        bool is_member = code_of(machine, other)->cta / 2 == code_of(machine, thread)->cta / 2;
        bool is_behind = state->threads[other].cluster_rounds < state->threads[thread].cluster_rounds;
        if (is_member && is_behind && next_step(machine, state, other)) return false;
    }
    return true;
}

/* ---- Flags ---- */

static const Access *writer_of(const Machine *machine, const MachineState *state, int write) {
    return &machine->program->accesses[state->flag_writes[write].access];
}

/* The writes of one flag stand together. */
typedef struct {
    int first, end;
} History;

static History history_of(const Machine *machine, const MachineState *state, int flag) {
    History history = {0};
    for (int write = 0; write < state->flag_write_count; write++) {
        history.first += writer_of(machine, state, write)->object < flag;
        history.end += writer_of(machine, state, write)->object <= flag;
    }
    return history;
}

static int newest_write(History history) { return history.end > history.first ? history.end - 1 : INITIAL_VALUE; }

static int value_of(const MachineState *state, int write) {
    return write == INITIAL_VALUE ? 0 : state->flag_writes[write].value;
}

/* The read observes the write that it sees, and through atomics those before it [PTX ISA, Observation Order]. */
static void read_flag(Machine *machine, MachineState *state, int thread, const ThreadStep *step, int sees) {
    const Protocol *protocol = machine->program->protocol;
    const Access *read = &machine->program->accesses[step->first_access];
    View *view = &state->threads[thread].view;
    for (int write = sees, first = history_of(machine, state, step->object).first; write >= first; write--) {
        const Access *writer = writer_of(machine, state, write);
        Link link = {step->act->scope, distance_of(protocol, writer->cta, read->cta), step->act->relaxed, false};
        acquire_into(view, state->flag_writes[write].released[link.distance], link);
        if (is_morally_strong(protocol, writer, read)) learn_complete(&view->now, writer->bit);
        if (writer->act->kind == ACT_FLAG_SET) break;
    }
}

static void write_flag(Machine *machine, MachineState *state, int thread, const ThreadStep *step) {
    const Act *act = step->act;
    const View *view = &state->threads[thread].view;
    const ThreadCode *code = code_of(machine, thread);
    History history = history_of(machine, state, step->object);
    FlagWrite write = {.access = step->first_access};
    write.value = act->kind == ACT_FLAG_SET ? act->amount : value_of(state, newest_write(history)) + 1;
    for (Distance distance = 0; distance < DISTANCES; distance++) {
        Facts *released = &write.released[distance];
        *released = release_from(view, (Link){act->scope, distance, act->relaxed, false});
        if (act->scope < distance) continue;
        /* One thread's fence.sc, a barrier and another thread's write count as a release. */
        learn_complete(released, view->now.of[IS_FLUSHED]);
        /* A release and a later write of the same word by the same thread are a release pattern too. */
        for (int earlier = history.first; earlier < history.end; earlier++)
            if (writer_of(machine, state, earlier)->cta == code->cta &&
                writer_of(machine, state, earlier)->warp == code->warp)
                join_facts(released, &state->flag_writes[earlier].released[distance]);
    }
    FlagWrite *place = &state->flag_writes[history.end];
    memmove(place + 1, place, (size_t)(state->flag_write_count++ - history.end) * sizeof *place);
    *place = write;
}

static bool is_satisfied(const Act *act, int value) {
    return act->kind == ACT_FLAG_MATCH || act->kind == ACT_FLAG_TICKET ? value == act->amount : value >= act->amount;
}

static void take_flag_step(Machine *machine, MachineState *state, int thread, const ThreadStep *step, int sees) {
    const Act *act = step->act;
    if (act->kind == ACT_FLAG_TICKET) sees = newest_write(history_of(machine, state, step->object));
    if (act->kind >= ACT_FLAG_TEST) state->threads[thread].has_passed = is_satisfied(act, value_of(state, sees));
    if (act->kind >= ACT_FLAG_REACH) read_flag(machine, state, thread, step, sees);
    if (machine->program->accesses[step->first_access].writes) write_flag(machine, state, thread, step);
}

/* Fences of this kind synchronize with each other, in the order in which they run [PTX ISA, Fence-SC Order]. */
static void fence_sc(MachineState *state, View *view) {
    join_facts(&view->now, &state->fenced_sc);
    fence_view(view, WITHIN_GPU);
    state->fenced_sc = view->now;
    view->now.of[IS_FLUSHED] |= view->now.of[IS_ORDERED];
}

/* ---- Steps ---- */

static bool is_aligned(const Act *act) {
    bool is_barrier = act->kind >= ACT_SYNC_WARP && act->kind <= ACT_CLUSTER_WAIT;
    bool is_collective = is_tcgen05_act(act->kind) && act->sides == WHOLE_WARP && act->kind != ACT_TMEM_ADDRESS;
    return is_barrier || is_wgmma_act(act->kind) || is_collective;
}

/* Under converged-lanes, the sides of a warp wait for each other here, as long as anything else can move. */
static bool converges(const Machine *machine, const Act *act) {
    bool is_covered = is_mbarrier_act(act->kind) || is_flag_act(act->kind) || act->kind == ACT_CP_ARRIVE;
    return machine->program->protocol->assumed.converged_lanes && is_covered && act->sides == WHOLE_WARP;
}

/* Whether the thread may take its next step as far as the other side of its warp goes, and if so whether for both. */
static bool meets_other_side(const Machine *machine, const MachineState *state, Move *move, bool may_go_ahead) {
    const Act *act = next_step(machine, state, move->thread)->act;
    const ThreadStep *other_side = next_step(machine, state, move->thread ^ 1);
    if (!is_aligned(act) && !converges(machine, act)) return true;
    move->is_joint = other_side && other_side->act == act;
    if (move->is_joint) return code_of(machine, move->thread)->side == LEADER;
    bool is_left_behind = !other_side || other_side->act > act;
    return !is_aligned(act) && (is_left_behind || may_go_ahead);
}

static void take_own_step(Machine *machine, MachineState *state, int thread, int sees) {
    const ThreadStep *step = next_step(machine, state, thread);
    const Act *act = step->act;
    View *view = &state->threads[thread].view;
    unsigned own_cta = 1U << code_of(machine, thread)->cta;
    if (act->guard == IF_PASSED && !state->threads[thread].has_passed) return;
    begin_accesses(machine, state, thread, step);
    view->now.of[IS_ISSUED] |= step->issues;
    learn_complete(&view->now, step->completes);
    send_signals(machine, state, thread, step);
    if (is_mbarrier_act(act->kind)) return take_mbarrier_step(machine, state, thread, step);
    if (is_flag_act(act->kind)) return take_flag_step(machine, state, thread, step, sees);
    switch (act->kind) {
    case ACT_PROXY_FENCE: view->now.of[IS_PROXIED] |= view->now.of[IS_LENIENTLY_ORDERED]; break;
    case ACT_FENCE: fence_view(view, act->scope); break;
    case ACT_FENCE_SC: fence_sc(state, view); break;
    case ACT_CLUSTER_ARRIVE: arrive_at_cluster(machine, state, thread, act); break;
    case ACT_CLUSTER_WAIT: wait_at_cluster(machine, state, thread); break;
    case ACT_TMEM_ALLOC: state->allocated |= own_cta; break;
    case ACT_TMEM_FREE: state->allocated &= ~own_cta; break;
    case ACT_MMA:
    case ACT_TMEM_LOAD:
    case ACT_TMEM_STORE:
        if (act->object >= ACCUMULATORS) note_misuse(machine, "tmem_unallocated", act, true);
        break;
    default: break;
    }
}

static void take_step(Machine *machine, MachineState *state, Move move) {
    int thread = move.thread, end = thread + 1 + move.is_joint;
    const ThreadStep *step = next_step(machine, state, thread);
    const Act *act = step->act;
    if (act->kind == ACT_BAR_SYNC || act->kind == ACT_BAR_ARRIVE) return arrive_at_named(machine, state, thread, step);
    if (is_aligned(act)) {
        /* Lanes that meet know that the other side has got this far. Only bar.warp.sync orders their memory. */
        Facts *leader = &state->threads[thread].view.now, *followers = &state->threads[thread + 1].view.now;
        Facts common = *leader;
        join_facts(&common, followers);
        if (act->kind == ACT_SYNC_WARP) *leader = *followers = common;
        leader->of[HAS_HAPPENED] = followers->of[HAS_HAPPENED] = common.of[HAS_HAPPENED];
    }
    for (int side = thread; side < end; side++) take_own_step(machine, state, side, move.sees);
    for (int side = thread; side < end; side++) advance(machine, state, side);
}

/* Whether the thread has taken so many acts of a kind or, with `or_is_at`, stands at the last of them. */
static bool has_taken(const Machine *machine, const MachineState *state, int thread, ActKind kind, int count,
                      bool or_is_at) {
    const ThreadCode *code = code_of(machine, thread);
    for (int index = 0; index < state->threads[thread].next + or_is_at && index < code->length; index++)
        count -= code->steps[index].act->kind == kind;
    return count <= 0;
}

static bool has_peer_come(const Machine *machine, const MachineState *state, int thread, const ThreadStep *step) {
    EACH_THREAD(other, machine) {
        bool is_peer = code_of(machine, other)->cta == (code_of(machine, thread)->cta ^ 1);
        if (is_peer && has_taken(machine, state, other, step->act->kind, step->ordinal, true)) return true;
    }
    return false;
}

/* Under warpgroup-completion a wgmma is one operation of four warps, and so cannot end before all have issued it. */
static bool has_warpgroup_issued(const Machine *machine, const MachineState *state, int thread, int count) {
    int first = thread - 2 * code_of(machine, thread)->warp;
    for (int warp = 0; warp < WARPGROUP; warp++)
        if (!has_taken(machine, state, first + 2 * warp, ACT_WGMMA, count, false)) return false;
    return true;
}

/* Fills in the move of a thread that can take its next step. It says nothing of the value that a spin waits for. */
static bool can_step(const Machine *machine, const MachineState *state, int thread, bool may_go_ahead, Move *move) {
    const ThreadStep *step = next_step(machine, state, thread);
    *move = (Move){.signal = NO_SIGNAL, .thread = thread, .sees = INITIAL_VALUE};
    if (!step || state->threads[thread].is_asleep) return false;
    if (!meets_other_side(machine, state, move, may_go_ahead)) return false;
    switch (step->act->kind) {
    case ACT_WAIT:
        return !state->mbarriers[step->object].is_live || state->mbarriers[step->object].phase % 2 != step->act->amount;
    case ACT_CLUSTER_WAIT: return has_cluster_arrived(machine, state, thread);
    case ACT_WGMMA_WAIT:
        return !machine->program->protocol->assumed.warpgroup_completion ||
               has_warpgroup_issued(machine, state, thread, step->ordinal);
    case ACT_TMEM_ALLOC:
    case ACT_TMEM_FREE: return !machine->pairs_block || has_peer_come(machine, state, thread, step);
    default: return true;
    }
}

/* Most steps commute with all others, and what the threads know shows a race in either order. They are no choice. */
static bool is_choice(const Act *act) {
    if (act->kind == ACT_BAR_SYNC || act->kind == ACT_BAR_ARRIVE) return act->amount && act->object != ALLOC_BARRIER;
    return (is_mbarrier_act(act->kind) && act->kind != ACT_INIT) || is_flag_act(act->kind) || act->kind == ACT_FENCE_SC;
}

static void take_commuting_steps(Machine *machine, MachineState *state) {
    for (bool moved = true; moved && !machine->is_derailed;) {
        moved = false;
        for (int number = 0; number < machine->program->named_count; number++)
            moved |= complete_named(machine, state, number);
        EACH_THREAD(thread, machine) {
            const ThreadStep *step = next_step(machine, state, thread);
            Move move;
            if (!step || is_choice(step->act) || !can_step(machine, state, thread, false, &move)) continue;
            take_step(machine, state, move);
            moved = true;
        }
    }
}

/* ---- Moves ---- */

size_t machine_state_size(const Machine *machine) {
    return offsetof(MachineState, threads) + (size_t)machine->program->thread_count * sizeof(ThreadState);
}

void machine_start(Machine *machine, MachineState *state) {
    memset(state, 0, sizeof *state);
    machine->is_derailed = false;
    EACH_THREAD(thread, machine) {
        Events start = machine->program->starts[code_of(machine, thread)->cta]->bit;
        state->begun |= start;
        state->threads[thread].view.now.of[HAS_HAPPENED] = start;
    }
    EACH_THREAD(thread, machine) exit_if_done(machine, state, thread);
    take_commuting_steps(machine, state);
}

void machine_move(Machine *machine, MachineState *state, Move move) {
    machine->is_derailed = false;
    if (move.signal == NO_SIGNAL)
        take_step(machine, state, move);
    else
        land_signal(machine, state, move.signal);
    take_commuting_steps(machine, state);
}

/* A read may see any write but one that is older than a write that it knows of [PTX ISA, Coherence]. A spin is only
 * sure to end if the newest write ends it. */
static int list_reads(const Machine *machine, const MachineState *state, Move read, Move *moves, bool *is_sure) {
    const ThreadStep *step = next_step(machine, state, read.thread);
    History history = history_of(machine, state, step->object);
    Events known = state->threads[read.thread].view.now.of[IS_ORDERED];
    if (read.is_joint) known |= state->threads[read.thread + 1].view.now.of[IS_ORDERED];
    int count = 0;
    for (int write = history.end - 1; write >= history.first - 1; write--) {
        int sees = write >= history.first ? write : INITIAL_VALUE;
        if (step->act->kind == ACT_FLAG_TEST || is_satisfied(step->act, value_of(state, sees))) {
            moves[count++] = (Move){NO_SIGNAL, read.thread, sees, read.is_joint};
            *is_sure |= sees == newest_write(history);
        }
        if (sees != INITIAL_VALUE && known & writer_of(machine, state, sees)->bit) break;
    }
    return count;
}

static void note_deadlock(Machine *machine, const MachineState *state) {
    EACH_THREAD(thread, machine) {
        const ThreadStep *step = next_step(machine, state, thread);
        if (!step) continue;
        note_misuse(machine, "deadlock", step->act, false);
        /* A spin that never ends still reads its flag, and a wait its mbarrier. */
        if (!is_flag_act(step->act->kind) && step->act->kind != ACT_WAIT) continue;
        MachineState spinning;
        memcpy(&spinning, state, machine_state_size(machine));
        begin_accesses(machine, &spinning, thread, step);
    }
}

static int list_steps(const Machine *machine, const MachineState *state, bool may_go_ahead, Move *moves, bool *is_sure) {
    int count = 0;
    EACH_THREAD(thread, machine) {
        Move move;
        if (!can_step(machine, state, thread, may_go_ahead, &move)) continue;
        ActKind kind = next_step(machine, state, thread)->act->kind;
        if (kind == ACT_FLAG_REACH || kind == ACT_FLAG_MATCH || kind == ACT_FLAG_TEST) {
            count += list_reads(machine, state, move, moves + count, is_sure);
        } else {
            moves[count++] = move;
            *is_sure = true;
        }
    }
    return count;
}

int machine_moves(Machine *machine, const MachineState *state, Move moves[MOST_MOVES]) {
    int landings = 0;
    for (int signal = 0; signal < machine->program->signal_count; signal++)
        if (state->in_flight >> signal & 1) moves[landings++] = (Move){.signal = signal};
    bool is_sure = landings > 0;
    int steps = list_steps(machine, state, false, moves + landings, &is_sure);
    if (!is_sure) steps = list_steps(machine, state, true, moves + landings, &is_sure);
    if (!is_sure) note_deadlock(machine, state);
    return landings + steps;
}
