/* What a running CTA can ask the hardware for: other clusters' work, and its other warps' registers. */
#include "extract/instructions/resources.h"

#include "extract/instructions/handlers.h"
#include "extract/machine/faults.h"
#include "extract/machine/footprints.h"
#include "extract/machine/gather.h"
#include "extract/machine/grid.h"
#include "extract/machine/memory.h"
#include "extract/machine/places.h"
#include "extract/machine/record.h"
#include "extract/machine/registers.h"
#include "extract/machine/script.h"
#include "extract/machine/unknown.h"

enum { RESPONSE_SIZE = 16, CANCELLED_WORD = 3, MOST_SPARE_CLUSTERS = 32, SAMPLED_WINS = 4, MOST_PERMUTED = 4 };

/* Each number of wins is a scenario. Where those are too many, a few still show most bugs. */
static bool has_won_enough(Machine *machine, const RunningCta *cluster) {
    uint32_t spare = machine->grid.cluster_count - machine->skeleton->resident_clusters;
    if (spare <= MOST_SPARE_CLUSTERS || cluster->cancels_asked <= SAMPLED_WINS) return false;
    machine->extraction->shortfall = arena_printf(
        machine->arena,
        "launch control can hand %u more tiles to any cluster, and only the first clusters were followed, for up to %d "
        "each; to verify, make the grid a few clusters larger than the %u that are resident, as with a small --sms",
        spare, SAMPLED_WINS, machine->skeleton->resident_clusters);
    return true;
}

bool plan_cancellation(Step *step, unsigned lane, Cancellation *cancellation) {
    /* A thread that has seen a try fail must not try again [PTX ISA, clusterlaunchcontrol.try_cancel]. */
    if (step->warp->saw_cancel_fail >> lane & 1)
        fault(step, KIND_BARRIER_MISMATCH, "a thread tries to cancel a cluster after it has seen a try fail");
    Place response;
    bool is_for_all = form_says(step->form, "multicast::cluster::all");
    uint64_t ranks = is_for_all ? low_bits(step->machine->skeleton->cluster_size) : 0;
    cancellation->lane = lane;
    return operand_place(step, 0, lane, step->form->spaces[0], RESPONSE_SIZE, RESPONSE_SIZE, &response) &&
           plan_delivery(step, LANE_BIT(lane), response, 1, ranks, &cancellation->delivery);
}

/* The response holds the first %ctaid of the cancelled cluster in three words, and then whether there was one. */
void answer_cancellation(Step *step, const Cancellation *cancellation, const Value first_cta[3]) {
    Machine *machine = step->machine;
    const Delivery *delivery = &cancellation->delivery;
    Value words[4] = {[CANCELLED_WORD] = known(first_cta != NULL)};
    for (int axis = 0; first_cta && axis < 3; axis++) words[axis] = first_cta[axis];
    Op write = copy_write(step, LANE_BIT(cancellation->lane), UNIT_COPY, solid_shape(machine, RESPONSE_SIZE));
    for (unsigned index = 0; index < delivery->count; index++) {
        for (size_t word = 0; word < LENGTH(words); word++)
            memory_store(machine, delivery->targets[index].key + 4 * word, 4, words[word]);
        deliver(step, delivery, index, write, RESPONSE_SIZE, true);
    }
}

static Cta *first_cta_of(const Machine *machine, uint32_t cluster) {
    return &machine->skeleton->ctas.at[(size_t)cluster * machine->skeleton->cluster_size];
}

/* The first cluster from this one on that waits for room, or the number of clusters. */
static uint32_t next_waiting(const Machine *machine, uint32_t cluster) {
    while (cluster < machine->grid.cluster_count && first_cta_of(machine, cluster)->started) cluster++;
    return cluster;
}

/* Any waiting cluster may be won. Where their orders are too many, only the first and the last are tried. */
static uint32_t choose_victim(Step *step, uint64_t key, uint32_t first) {
    Machine *machine = step->machine;
    uint32_t count = machine->grid.cluster_count;
    bool tries_all = count - machine->skeleton->resident_clusters <= MOST_PERMUTED;
    if (!machine->extractor->cancels_in_any_order || !tries_all) rely_on(machine, ASSUME_CANCELS_IN_ORDER);
    if (!machine->extractor->cancels_in_any_order) return first;
    Value won = term_leaf(step->terms, T_OPAQUE, key, sizeof first, 0);
    uint32_t victim = first;
    for (uint32_t next; (next = next_waiting(machine, victim + 1)) < count; victim = next) {
        bool is_tried = tries_all || (victim == first && step->warp->cta->cluster->cancels_asked == 1);
        if (is_tried ? decide(step, apply_to(step->terms, T_EQ, won, victim)) : victim == first) return victim;
    }
    VEC_PUSH(machine->arena, machine->extraction->conditions, apply_to(step->terms, T_EQ, won, victim));
    return victim;
}

static void cancel(Step *step, unsigned lane) {
    Machine *machine = step->machine;
    RunningCta *cluster = step->warp->cta->cluster;
    Cancellation cancellation;
    if (!plan_cancellation(step, lane, &cancellation)) return;
    machine->grid.depends_on_residency = true;
    uint32_t victim = next_waiting(machine, MAX(machine->grid.next_cluster, machine->skeleton->resident_clusters));
    uint64_t key = CANCEL_KEY | (uint64_t)cluster->index << 32 | cluster->cancels_asked++;
    /* It may fail while work remains, so that is a scenario too. */
    Value fails = term_leaf(step->terms, T_OPAQUE, key, 0, 0);
    if (victim == machine->grid.cluster_count || has_won_enough(machine, cluster) || decide(step, fails))
        return answer_cancellation(step, &cancellation, NULL);
    victim = choose_victim(step, key, victim);
    for (uint32_t rank = 0; rank < machine->skeleton->cluster_size; rank++)
        first_cta_of(machine, victim)[rank].started = true;
    uint32_t index[3];
    cluster_position(machine->launch, victim, 0, index);
    answer_cancellation(step, &cancellation, (Value[]){known(index[0]), known(index[1]), known(index[2])});
}

void run_try_cancel(Step *step) {
    EACH_LANE (lane, step->lanes) cancel(step, lane);
}

void run_query_cancel(Step *step) {
    const char *axis = form_after(step->form, "get_first_ctaid::");
    unsigned first = axis ? (unsigned)(axis[0] - 'x') : 0;
    if (form_says(step->form, "is_canceled")) first = CANCELLED_WORD;
    EACH_LANE (lane, step->lanes)
        for (unsigned element = 0; element < operand(step->insn, 0)->count; element++) {
            unsigned word = (first + element) % 4;
            Value half = read_arg(step, item(step->insn, 1, word / 2), lane);
            Value field = bit_field(step->terms, half, word % 2 * 32, 32);
            if (first == CANCELLED_WORD && same_value(field, known(0)) && !is_guarded(step))
                step->warp->saw_cancel_fail |= LANE_BIT(lane);
            write_arg(step, item(step->insn, 0, element), LANE_BIT(lane), field);
        }
    settle_results(step);
}

/* A .dec gives to the CTA's pool, and an .inc blocks until the pool has enough [PTX ISA, setmaxnreg]. */
void run_setmaxnreg(Step *step) {
    RunningWarp *warp = step->warp;
    /* With no limit at launch, the instruction may be ignored. */
    if (!gather_warp(step) || !warp->register_count) return;
    uint64_t wanted = MIN(item(step->insn, 0, 0)->value, 256);
    Op op = {.kind = OP_REGISTERS, .registers.taken = (int32_t)wanted - (int32_t)warp->register_count};
    if (!op.registers.taken)
        return emit_fault(step, OP_FAULT,
                          (Fault){KIND_BARRIER_MISMATCH, ASSUME_SETMAXNREG_UNCHANGED,
                                  "setmaxnreg asks for the count that the warp already has", 0});
    if ((op.registers.taken > 0) != has(step->form, W_inc))
        return fault(step, KIND_BARRIER_MISMATCH, "setmaxnreg goes the wrong way, from %u registers to %lu",
                     warp->register_count, wanted);
    if (op.registers.taken > warp->cta->free_registers) {
        block_at_op(step, step->lanes, op);
    } else if (take_turn(step, step->lanes)) {
        warp->cta->free_registers -= op.registers.taken;
        warp->register_count = (unsigned)wanted;
        emit(step, op);
    }
}
