/* Named barriers, the cluster barrier and fences. Misuse that depends on the schedule is left to the search. */
#include "extract/instructions/handlers.h"
#include "extract/machine/faults.h"
#include "extract/machine/gather.h"
#include "extract/machine/record.h"
#include "extract/machine/registers.h"
#include "extract/machine/rounds.h"
#include "extract/machine/script.h"
#include "extract/machine/unknown.h"

#include <string.h>

static void wait_for_round(Step *step, uint64_t id, uint32_t round) {
    Op wait = {.kind = OP_BAR_WAIT, .address = id};
    if (barrier_of(step->warp->cta, id)->round == round)
        block_at_op(step, step->lanes, wait);
    else
        emit(step, wait);
}

/* What is wrong with a barrier's operands, or NULL [PTX ISA, bar, barrier]. */
static const char *misuse_of(const Form *form, uint64_t id, uint64_t threads) {
    if (id >= CLUSTER_BARRIER) return "the barrier's id is over 15";
    if (threads % WARP_SIZE) return "the thread count is not a multiple of 32";
    if (threads > INT16_MAX) return "the thread count is more than a CTA can have";
    if (has(form, W_arrive) && !threads) return "an arrival needs a thread count";
    return NULL;
}

static bool read_barrier(Step *step, uint64_t *id, uint64_t *threads) {
    unsigned first = step->form->has_result;
    bool has_count = step->insn->operand_count > 2 * first + 1;
    unsigned leader = first_lane(step->lanes & ~step->joined);
    *threads = 0;
    if (!concrete_operand(step, first, leader, "a barrier's id", id) ||
        (has_count && !concrete_operand(step, first + 1, leader, "a barrier's thread count", threads)))
        return false;
    if (step->warp->arrived) return true;
    bool agree = true;
    EACH_LANE (lane, step->lanes) {
        Step own = step_of_lane(step, lane);
        agree &= has(own.form, W_arrive) == has(step->form, W_arrive) &&
                 own.insn->operand_count == step->insn->operand_count;
        for (unsigned index = first; index <= first + has_count; index++)
            agree &= same_value(read_operand(&own, index, lane), read_operand(step, index, leader));
    }
    const char *problem = agree ? misuse_of(step->form, *id, *threads)
                                : "the lanes of one warp use different barriers, or one barrier differently";
    if (!problem) return true;
    fault(step, KIND_BARRIER_MISMATCH, "%s", problem);
    stop(step, "what follows a misused barrier is undefined");
    return false;
}

static void add_predicates(Step *step, NamedBarrier *barrier) {
    EACH_LANE (lane, step->lanes) {
        Step own = step_of_lane(step, lane);
        Value truth = truncated(step->terms, read_operand(&own, own.insn->operand_count - 1, lane), 1);
        barrier->sum = apply(step->terms, T_ADD, barrier->sum, truth);
        barrier->threads.bits++;
    }
}

static Value reduction_result(const Step *step) {
    const RunningWarp *warp = step->warp;
    if (has(step->form, W_popc)) return warp->reduction_sum;
    if (has(step->form, W_and)) return apply(step->terms, T_EQ, warp->reduction_sum, warp->reduction_threads);
    return apply(step->terms, T_ULT, known(0), warp->reduction_sum);
}

static void write_reduction(Step *step) {
    Value result = reduction_result(step);
    EACH_LANE (lane, step->lanes) write_arg(step, item(step_of_lane(step, lane).insn, 0, 0), LANE_BIT(lane), result);
    settle_results(step);
}

/* Without line info, two barriers may be the compiler's copies of one. */
static bool is_other_line(const SourceLine *a, const SourceLine *b) {
    if (!a || !b) return false;
    for (; a && b; a = a->caller, b = b->caller)
        if (a->line != b->line || strcmp(a->file, b->file) != 0) return a->line && b->line;
    return a || b;
}

/* PTX only counts the threads at a barrier. CUDA wants all those of the block at one __syncthreads. */
static void join_syncthreads(Step *step, NamedBarrier *barrier) {
    const Site *sites = step->machine->program->sites.at;
    if (!barrier->syncing) barrier->first_pc = step->pc;
    barrier->syncing |= LANE_BIT(step->warp->index);
    barrier->synced_threads += (uint32_t)lane_count(step->warp->alive);
    if (is_other_line(sites[barrier->first_pc].source, sites[step->pc].source))
        warn(step, (Fault){KIND_BARRIER_MISMATCH, ASSUME_SYNCTHREADS_BY_COUNT,
                           "warps meet at the __syncthreads of different lines, which CUDA leaves undefined",
                           barrier->first_pc + 1});
}

/* Every form releases the warp's earlier accesses. Only those that go on to wait acquire [PTX ISA, bar, barrier]. */
static void arrive_at_barrier(Step *step, uint64_t id, uint64_t threads, bool aligned) {
    RunningWarp *warp = step->warp;
    NamedBarrier *barrier = barrier_of(warp->cta, id);
    bool reduces = step->form->has_result;
    if (aligned && threads) rely_on(step->machine, ASSUME_ALIGNED_PER_WARP);
    if (aligned && !threads) join_syncthreads(step, barrier);
    emit(step, (Op){.kind = OP_BAR_ARRIVE,
                    .address = id,
                    .bar.threads = (int32_t)threads,
                    .order = ORDER_RELEASE,
                    .flags = reduces ? IS_REDUCTION : 0});
    step->machine->progress.moved = true;
    warp->barrier_round = barrier->round;
    if (!barrier->arrivals) barrier->expected = (uint32_t)threads / WARP_SIZE;
    barrier->arrivals++;
    if (reduces) {
        barrier->warps |= LANE_BIT(warp->index);
        add_predicates(step, barrier);
    }
    complete_if_full(step->machine, warp->cta, id);
}

/* A warp that blocks here runs this again and again, but arrives only the first time. */
void run_barrier(Step *step) {
    RunningWarp *warp = step->warp;
    bool aligned = form_says(step->form, "bar") || form_says(step->form, "aligned");
    /* Before sm_70 a warp arrives as a whole once any of its lanes does. */
    Lanes members = step->machine->program->module->arch < 70 ? step->lanes : ALL_LANES;
    uint64_t id, threads;
    if (!gather(step, members, aligned) || !read_barrier(step, &id, &threads)) return;
    if (!warp->arrived) {
        if (!take_turn(step, step->lanes)) return;
        arrive_at_barrier(step, id, threads, aligned);
        if (has(step->form, W_arrive)) return;
    }
    wait_for_round(step, id, warp->barrier_round);
    warp->arrived = step->blocked != 0;
    if (warp->arrived) return;
    if (step->form->has_result) write_reduction(step);
    if (warp->met_exits)
        warn(step, (Fault){KIND_BARRIER_MISMATCH, ASSUME_SYNCTHREADS_BY_COUNT,
                           "some threads exit without reaching this __syncthreads, which CUDA leaves undefined", 0});
    warp->met_exits = false;
}

/* An arrival releases unless it is .relaxed, and the wait acquires [PTX ISA, barrier.cluster]. */
void run_cluster_barrier(Step *step) {
    RunningWarp *warp = step->warp;
    if (!gather(step, ALL_LANES, form_says(step->form, "aligned"))) return;
    bool arrives = has(step->form, W_arrive);
    if (arrives == warp->cluster_arrived) {
        fault(step, KIND_BARRIER_MISMATCH,
              arrives ? "the warp arrives at the cluster barrier again without having waited"
                      : "the warp waits at the cluster barrier without having arrived");
        stop(step, "what follows a misused barrier is undefined");
    } else if (!arrives) {
        wait_for_round(step, CLUSTER_BARRIER, warp->cluster_round);
        warp->cluster_arrived = step->blocked != 0;
    } else if (take_turn(step, step->lanes)) {
        emit(step, (Op){.kind = OP_BAR_ARRIVE,
                        .address = CLUSTER_BARRIER,
                        .order = step->form->has_order ? step->form->order : ORDER_RELEASE});
        NamedBarrier *barrier = barrier_of(warp->cta, CLUSTER_BARRIER);
        warp->cluster_arrived = true;
        warp->cluster_round = barrier->round;
        barrier->arrivals++;
        complete_if_full(step->machine, warp->cta, CLUSTER_BARRIER);
    }
}

static Space fenced_space(const Form *form) {
    if (form->spaces[0] == STATE_GLOBAL) return SPACE_GLOBAL;
    return form->spaces[0] || form_after(form, "sync_restrict::") ? SPACE_SHARED : SPACE_ANY;
}

static unsigned fenced_owner(const Form *form) {
    return form->spaces[0] == STATE_SHARED || form_says(form, "sync_restrict::shared::cta") ? IS_OWN_CTA : 0;
}

/* A fence is .acq_rel unless it says otherwise, and membar is fence.sc [PTX ISA, membar/fence]. */
void run_fence(Step *step) {
    const Form *form = step->form;
    bool is_sequential = form_says(form, "sc") || form_says(form, "membar");
    emit(step, (Op){.kind = OP_FENCE,
                    .fence.kind = form_says(form, "mbarrier_init") ? FENCE_MBARRIER_INIT : FENCE_MEMORY,
                    .order = form->has_order ? form->order : ORDER_ACQ_REL,
                    .scope = form->scope,
                    .space = fenced_space(form),
                    .flags = fenced_owner(form) | (is_sequential ? IS_SEQUENTIAL : 0)});
}

/* Accesses through different proxies are ordered only with one of these between them [PTX ISA, Proxies]. */
void run_proxy_fence(Step *step) {
    const Form *form = step->form;
    if (form_says(form, "alias")) return;
    if (!form_says(form, "tensormap::generic")) {
        emit(step, (Op){.kind = OP_FENCE,
                        .fence.kind = FENCE_PROXY_ASYNC,
                        .space = fenced_space(form),
                        .flags = fenced_owner(form)});
    } else if (form->order != ORDER_ACQUIRE) {
        emit(step, (Op){.kind = OP_FENCE, .fence.kind = FENCE_TENSORMAP_RELEASE, .scope = form->scope});
    } else {
        for (Lanes left = step->lanes, alike; left; left &= ~alike) {
            alike = lanes_alike(step, left);
            uint64_t address;
            if (!concrete_operand(step, 0, first_lane(alike), "a tensor map's address", &address)) return;
            emit(step, (Op){.kind = OP_FENCE,
                            .lanes = alike,
                            .fence.kind = FENCE_TENSORMAP_ACQUIRE,
                            .scope = form->scope,
                            .address = address + (uint64_t)operand(step->insn, 0)->offset});
        }
    }
}
