/* Which steps the oracle's threads can take, and which of them are choices. */
#include "tests/oracle_steps.h"

#include <string.h>

/* ---- Steps ---- */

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

static void take_step(Machine *machine, MachineState *state, int thread, int sees) {
    const ThreadStep *step = next_step(machine, state, thread);
    int end = thread + 1 + step->is_joint;
    const Act *act = step->act;
    if (act->kind == ACT_BAR_SYNC || act->kind == ACT_BAR_ARRIVE) return arrive_at_named(machine, state, thread, step);
    if (is_aligned_act(act)) {
        /* Lanes that meet know that the other side has got this far. Only bar.warp.sync orders their memory. */
        Facts *leader = &state->threads[thread].view.now, *followers = &state->threads[thread + 1].view.now;
        Facts common = *leader;
        join_facts(&common, followers);
        if (act->kind == ACT_SYNC_WARP) *leader = *followers = common;
        leader->of[HAS_HAPPENED] = followers->of[HAS_HAPPENED] = common.of[HAS_HAPPENED];
    }
    for (int side = thread; side < end; side++) take_own_step(machine, state, side, sees);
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

/* A joint step is lane 0's to take. This says nothing of the value that a spin waits for. */
static bool can_step(const Machine *machine, const MachineState *state, int thread) {
    const ThreadStep *step = next_step(machine, state, thread);
    if (!step || state->threads[thread].is_asleep) return false;
    if (step->is_joint) {
        const ThreadStep *other_side = next_step(machine, state, thread ^ 1);
        if (code_of(machine, thread)->side != LEADER || !other_side || other_side->act != step->act) return false;
    }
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
            if (!step || is_choice(step->act) || !can_step(machine, state, thread)) continue;
            take_step(machine, state, thread, INITIAL_VALUE);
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
        take_step(machine, state, move.thread, move.sees);
    else
        land_signal(machine, state, move.signal);
    take_commuting_steps(machine, state);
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

int machine_moves(Machine *machine, const MachineState *state, Move moves[MOST_MOVES]) {
    int count = 0;
    for (int signal = 0; signal < machine->program->signal_count; signal++)
        if (state->in_flight >> signal & 1) moves[count++] = (Move){.signal = signal};
    bool is_sure = count > 0;
    EACH_THREAD(thread, machine) {
        if (!can_step(machine, state, thread)) continue;
        ActKind kind = next_step(machine, state, thread)->act->kind;
        if (kind == ACT_FLAG_REACH || kind == ACT_FLAG_MATCH || kind == ACT_FLAG_TEST) {
            count += list_reads(machine, state, thread, moves + count, &is_sure);
        } else {
            moves[count++] = (Move){NO_SIGNAL, thread, INITIAL_VALUE};
            is_sure = true;
        }
    }
    if (!is_sure) note_deadlock(machine, state);
    return count;
}
