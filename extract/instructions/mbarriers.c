/* The mbarrier instructions. A run takes one order of the arrivals and waits, and the search tries the others. */
#include "extract/instructions/handlers.h"
#include "extract/machine/faults.h"
#include "extract/machine/places.h"
#include "extract/machine/polls.h"
#include "extract/machine/record.h"
#include "extract/machine/registers.h"
#include "extract/machine/script.h"
#include "extract/machine/signals.h"
#include "extract/machine/unknown.h"

#include <assert.h>

static bool barrier_place(Step *step, unsigned index, unsigned lane, Place *place) {
    if (!operand_place(step, index, lane, step->form->spaces[0], MBARRIER_SIZE, MBARRIER_SIZE, place)) return false;
    if (place->space != SPACE_SHARED) fault(step, KIND_OUT_OF_BOUNDS, "an mbarrier must lie in shared memory");
    return place->space == SPACE_SHARED;
}

static bool read_count(Step *step, unsigned index, unsigned lane, uint64_t least, const char *what, uint64_t *count) {
    if (!concrete_operand(step, index, lane, what, count)) return false;
    if (*count >= least && *count <= MBARRIER_LIMIT) return true;
    fault(step, KIND_MBARRIER_OVERFLOW, "%s is %lu, outside %lu to %d", what, *count, least, MBARRIER_LIMIT);
    stop(step, "what follows a misused mbarrier is undefined");
    return false;
}

void run_mbarrier_init(Step *step) {
    for (Lanes left = step->lanes, alike; left; left &= ~alike) {
        alike = lanes_alike(step, left);
        Place place;
        uint64_t count;
        if (!barrier_place(step, 0, first_lane(alike), &place) ||
            !read_count(step, 1, first_lane(alike), 1, "an mbarrier's count", &count))
            continue;
        require_own_cta(step, &place);
        RunningCta *cta = place.cta;
        if (!mbarrier_at(cta, place.address))
            VEC_PUSH(cta->arena, cta->mbarriers, (RunningMbarrier){.address = (uint32_t)place.address});
        RunningMbarrier *barrier = mbarrier_at(cta, place.address);
        *barrier = (RunningMbarrier){(uint32_t)place.address, true, mbarrier_new((int32_t)count)};
        emit(step, (Op){.kind = OP_INIT,
                        .lanes = alike,
                        .cta = cta->index,
                        .address = place.address,
                        .init.arrivals = (int32_t)count});
    }
}

void run_mbarrier_inval(Step *step) {
    for (Lanes left = step->lanes, alike; left; left &= ~alike) {
        alike = lanes_alike(step, left);
        Place place;
        RunningMbarrier *barrier =
            barrier_place(step, 0, first_lane(alike), &place) ? mbarrier_at(place.cta, place.address) : NULL;
        if (!barrier) continue;
        barrier->live = false;
        emit(step, (Op){.kind = OP_INVAL, .lanes = alike, .cta = place.cta->index, .address = place.address});
    }
}

/* As many of the lanes as one phase takes. */
static Lanes within_phase(Lanes lanes, const Mbarrier *counters, int64_t count) {
    while (count && lanes & (lanes - 1) && lane_count(lanes) * count > counters->pending && counters->pending)
        lanes &= ~LANE_BIT(WARP_SIZE - 1 - __builtin_clz(lanes));
    return lanes;
}

static bool arrives(const Form *form) { return form->opcode == I_MBAR_ARRIVE || form->opcode == I_MBAR_DROP; }
static bool counts_bytes(const Form *form) { return !arrives(form) || has(form, W_expect_tx); }

/* What one lane does. An arrival is .release.cta by default [PTX ISA, mbarrier.arrive], and expect_tx and complete_tx
 * are relaxed [PTX ISA, mbarrier.expect_tx; mbarrier.complete_tx]. */
static Op arrival_of(const Form *form, int32_t amount) {
    Op op = {.kind = OP_ARRIVE, .order = arrives(form) ? ORDER_RELEASE : ORDER_RELAXED, .scope = SCOPE_CTA};
    if (form->has_order) op.order = form->order;
    if (form->scope) op.scope = form->scope;
    if (form->opcode == I_MBAR_DROP) op.flags |= IS_DROP;
    if (has(form, W_noComplete)) op.flags |= IS_NO_COMPLETE;
    op.arrival.count = counts_bytes(form) ? arrives(form) : amount;
    op.arrival.bytes = counts_bytes(form) ? amount : 0;
    if (form->opcode == I_MBAR_COMPLETE) op.arrival.bytes = -amount;
    return op;
}

void run_mbarrier_arrive(Step *step) {
    /* The mbarrier's operand follows that for the token, if there is one. */
    bool returns_token = !operand(step->insn, 0)->is_address;
    unsigned index = returns_token ? 1 : 0;
    bool has_amount = step->insn->operand_count > index + 1;
    const char *what = counts_bytes(step->form) ? "a byte count" : "an arrival count";
    for (Lanes left = step->lanes, lanes; (left &= ~step->blocked); left &= ~lanes) {
        lanes = lanes_alike(step, left);
        Place place;
        uint64_t amount = 1;
        if (!barrier_place(step, index, first_lane(lanes), &place)) continue;
        if (has_amount && !read_count(step, index + 1, first_lane(lanes), 0, what, &amount)) continue;
        RunningMbarrier *barrier = usable_mbarrier(step, lanes, place.cta, place.address);
        if (!barrier) continue;
        lanes = take_turn(step, lanes);
        if (!lanes) continue;

        Op op = arrival_of(step->form, (int32_t)amount);
        lanes = within_phase(lanes, &barrier->counters, op.arrival.count);
        op.lanes = lanes;
        op.cta = place.cta->index;
        op.address = place.address;
        op.arrival.count *= lane_count(lanes);
        op.arrival.bytes *= lane_count(lanes);
        if (returns_token) write_arg(step, item(step->insn, 0, 0), lanes, known(barrier->counters.phase));
        arrive_now(step->machine, barrier, emit(step, op));
    }
}

/* Without .noinc the pending count is first raised, so that the arrival nets nothing
 * [PTX ISA, cp.async.mbarrier.arrive]. */
void run_cp_async_arrive(Step *step) {
    for (Lanes left = step->lanes, lanes; (left &= ~step->blocked); left &= ~lanes) {
        lanes = lanes_alike(step, left);
        Place place;
        if (!barrier_place(step, 0, first_lane(lanes), &place)) continue;
        RunningMbarrier *barrier = usable_mbarrier(step, lanes, place.cta, place.address);
        if (!barrier) continue;
        bool raises = !form_says(step->form, "noinc");
        if (raises) lanes = take_turn(step, lanes);
        if (!lanes) continue;
        Op op = {.kind = OP_ARRIVE,
                 .lanes = lanes,
                 .cta = place.cta->index,
                 .address = place.address,
                 .arrival.count = -lane_count(lanes),
                 .scope = SCOPE_CTA};
        if (raises) arrive_now(step->machine, barrier, emit(step, op));
        send_signal(
            step, place.cta,
            (Op){.lanes = lanes, .unit = UNIT_CP_ASYNC, .address = place.address, .arrival.count = lane_count(lanes)});
    }
}

static void wait_or_probe(Step *step, Op op, RunningMbarrier *barrier) {
    RunningWarp *warp = step->warp;
    Machine *machine = step->machine;
    PollKind kind = poll_kind(step);
    const Arg *result = item(step->insn, 0, 0);
    /* An mbarrier is aligned, so the parity fits in the lowest bit of its address. */
    assert(op.address % MBARRIER_SIZE == 0);
    uint64_t asked = op.address | (uint64_t)op.wait.parity;
    if (kind == POLL_PEEKS) {
        write_arg(step, result, op.lanes,
                  term_leaf(step->terms, T_OPAQUE, (uint64_t)step->pc << 32 | asked, 0, TAINT_PEEK));
        op.kind = OP_PEEK;
        if (!(warp->owing & op.lanes)) emit(step, op);
        return;
    }
    if (kind == POLL_BLOCKS && asked == warp->owed_phase) warp->owing &= ~op.lanes;
    bool passes = mbarrier_passes(&barrier->counters, op.wait.parity);
    bool blocks = kind == POLL_BLOCKS && !passes;
    if (warp->owing & op.lanes) return take_as_probe(machine, warp->owed_pc);
    if (!blocks) op.lanes = take_turn(step, op.lanes);
    if (!op.lanes) return;
    if (kind == POLL_PROBES && may_spin(step)) {
        Step polling = *step;
        polling.lanes = op.lanes;
        uint64_t seen[WARP_SIZE];
        EACH_LANE (lane, op.lanes) seen[lane] = barrier->counters.phase;
        blocks = spins_in_vain(&polling, seen);
    }
    if (blocks) return block_at_op(step, op.lanes, op);
    if (passes && !barrier->counters.phase) rely_on(machine, ASSUME_FRESH_PARITY);
    if (kind == POLL_PROBES) op.kind = OP_PROBE;
    emit(step, op);
    write_arg(step, result, op.lanes, known(passes));
}

/* It is .acquire.cta by default, and acquires only if it succeeds [PTX ISA, mbarrier.test_wait/mbarrier.try_wait]. */
void run_mbarrier_wait(Step *step) {
    const Form *form = step->form;
    for (Lanes left = step->lanes, lanes; left && !has_ended(step); left &= ~lanes) {
        lanes = lanes_alike(step, left);
        Place place;
        uint64_t phase; /* a parity, or the phase that an arrival returned as its token */
        if (!barrier_place(step, 1, first_lane(lanes), &place) || place.cta != step->warp->cta) {
            if (place.cta && place.cta != step->warp->cta)
                fault(step, KIND_OUT_OF_BOUNDS, "a wait names an mbarrier of another CTA");
            stop(step, "what follows a misused mbarrier is undefined");
            return;
        }
        if (!concrete_operand(step, 2, first_lane(lanes), "the phase that a wait names", &phase)) return;
        RunningMbarrier *barrier = usable_mbarrier(step, lanes, place.cta, place.address);
        if (barrier)
            wait_or_probe(step,
                          (Op){.kind = OP_WAIT,
                               .lanes = lanes,
                               .cta = place.cta->index,
                               .address = place.address,
                               .wait.parity = (int32_t)(phase & 1),
                               .order = form->has_order ? form->order : ORDER_ACQUIRE,
                               .scope = form->scope ? form->scope : SCOPE_CTA},
                          barrier);
    }
}
