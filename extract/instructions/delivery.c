/* Where asynchronous work puts its data and its signal. With a multicast, each CTA of the mask gets both, at the
 * same offsets [PTX ISA, cp.async.bulk]. */
#include "extract/instructions/delivery.h"

#include "extract/machine/agreement.h"
#include "extract/machine/faults.h"
#include "extract/machine/footprints.h"
#include "extract/machine/places.h"
#include "extract/machine/signals.h"
#include "extract/machine/unknown.h"

#include <assert.h>

bool multicast_ranks(Step *step, unsigned barrier_operand, unsigned lane, uint64_t *ranks) {
    *ranks = 0;
    if (!form_says(step->form, "multicast::cluster")) return true;
    /* An empty mask sends nothing. */
    return concrete_operand(step, barrier_operand + 1, lane, "a multicast mask", ranks) &&
           (*ranks &= low_bits(MOST_RANKS));
}

bool plan_delivery(Step *step, Lanes lanes, Place target, unsigned barrier_operand, uint64_t ranks,
                   Delivery *delivery) {
    Place barrier;
    const Form *form = step->form;
    /* The hardware takes the low half of a generic address here, and Triton passes no more. */
    bool signals_pair = form_says(form, "cta_group::2") && form->opcode != I_TMEM_COMMIT;
    StateSpace state = form->spaces[0] == STATE_SHARED && !signals_pair ? STATE_SHARED : STATE_CLUSTER;
    if (!operand_place(step, barrier_operand, first_lane(lanes), state, 8, 8, &barrier)) return false;
    if (!target.cta) target = barrier;
    if (target.space != SPACE_SHARED || barrier.space != SPACE_SHARED) {
        fault(step, KIND_OUT_OF_BOUNDS, "the destination and the mbarrier must lie in shared memory");
        return false;
    }
    if (!ranks && (target.cta->rank ^ barrier.cta->rank) > signals_pair) {
        fault(step, KIND_OUT_OF_BOUNDS,
              "the destination lies in the CTA of rank %u, but the mbarrier in that of rank %u", target.cta->rank,
              barrier.cta->rank);
        return false;
    }
    delivery->count = 0;
    EACH_LANE (rank, ranks ? (Lanes)ranks : LANE_BIT(target.cta->rank)) {
        assert(delivery->count < MOST_RANKS);
        unsigned index = delivery->count++;
        if (rank == step->warp->cta->rank && index) {
            delivery->targets[index] = delivery->targets[0];
            delivery->barriers[index] = delivery->barriers[0];
            index = 0;
        }
        Place *to = &delivery->targets[index];
        Place *signalled = &delivery->barriers[index];
        *to = target;
        *signalled = barrier;
        unsigned signalled_rank = ranks ? rank : barrier.cta->rank;
        /* In each target's pair, the CTA with the parity of the given mbarrier's [PTX ISA, cp.async.bulk.tensor]. */
        if (ranks && signals_pair) signalled_rank = (rank & ~1U) | (barrier.cta->rank & 1);
        if (!place_in_rank(step, rank, to) || !place_in_rank(step, signalled_rank, signalled)) return false;
        const Hooks *hooks = step->machine->hooks;
        if (hooks->blocks_signal && hooks->blocks_signal(step, lanes, signalled->cta, signalled->address)) return false;
    }
    return true;
}

/* The signal publishes only this write, and none of the issuer's own [PTX ISA, Asynchronous Operations]. */
void deliver(Step *step, const Delivery *delivery, unsigned index, Op write, uint64_t bytes, bool keeps_values) {
    assert(index < delivery->count);
    const Place *barrier = &delivery->barriers[index];
    record_access(step, write, &delivery->targets[index], keeps_values);
    send_signal(step, barrier->cta,
                (Op){.lanes = write.lanes,
                     .unit = write.unit,
                     .address = barrier->address,
                     .arrival.bytes = -(int32_t)bytes * lane_count(write.lanes)});
}

Op copy_write(const Step *step, Lanes lanes, Unit unit, uint32_t shape) {
    Opcode opcode = step->form->opcode;
    bool reduces = opcode == I_BULK_REDUCE || opcode == I_TENSOR_REDUCE || opcode == I_RED_ASYNC;
    uint32_t likeness = lane_count(lanes) > 1 && !reduces ? issuers_likeness(step, lanes) : 0;
    return (Op){.lanes = lanes,
                .unit = unit,
                .mode = reduces ? MODE_UPDATE : MODE_WRITE,
                .scope = reduces ? SCOPE_GPU : SCOPE_WEAK,
                .access.shape = shape,
                .access.likeness = reduces ? operation_likeness(step) : likeness,
                .flags = (lane_count(lanes) > 1 ? IS_DUPLICATE : 0) | (reduces ? IS_DATA : 0)};
}
