/* A shuffle, a vote or a reduction whose mask comes from match.any. Each lane gets what its own group would. */
#include "extract/instructions/collectives.h"
#include "extract/machine/peers.h"
#include "extract/machine/registers.h"

static void redux_among_peers(Step *step, const Value *values, const Value *masks) {
    EACH_LANE (lane, step->lanes)
        write_lanes_result(step, 0, LANE_BIT(lane), reduced_for_lane(step, step->lanes, values, lane, masks[lane]));
}

static void vote_among_peers(Step *step, const Value *values, const Value *masks) {
    Terms *t = step->terms;
    Value votes = known(0);
    EACH_LANE (lane, step->lanes)
        votes = apply(t, T_OR, votes, apply_to(t, T_SHL, truncated(t, values[lane], 1), lane));
    EACH_LANE (lane, step->lanes) {
        Value ballot = apply(t, T_AND, votes, masks[lane]);
        Value all = apply(t, T_EQ, ballot, masks[lane]);
        Value any = apply(t, T_ULT, known(0), ballot);
        write_lanes_result(step, 0, LANE_BIT(lane), result_of_vote(step, ballot, all, any));
    }
}

/* False if a source may be no peer. */
static bool shuffle_among_peers(Step *step, const Value *values) {
    const Peers *peers = step->warp->peers;
    Value sources[WARP_SIZE];
    Value in_range[WARP_SIZE];
    Value holds_ticket[WARP_SIZE];
    EACH_LANE (lane, step->lanes) {
        sources[lane] = source_lane(step, lane, &in_range[lane]);
        holds_ticket[lane] = selects_value(step->terms, values[lane], peers->first_tickets[lane], MERGE_DEPTH);
    }
    if (!are_sources_peers(step, sources)) return false;
    if (!step->insn->needs_data) return true;
    bool gives_tickets = hands_round_tickets(step, sources, holds_ticket);
    EACH_LANE (lane, step->lanes) {
        write_lanes_result(step, 0, LANE_BIT(lane),
                           gives_tickets
                               ? peers->first_tickets[lane]
                               : value_of_source(step->terms, sources[lane], step->lanes, values, values[lane]));
        write_lanes_result(step, 1, LANE_BIT(lane), in_range[lane]);
    }
    return true;
}

bool run_among_peers(Step *step) {
    Opcode opcode = step->form->opcode;
    if (!has(step->form, W_sync) || !has_peers_for_mask(step, step->insn->operand_count - 1)) return false;
    if (opcode == I_SHFL && program_demand_operands(step->machine->program, step->pc, 1U << 2 | 1U << 3))
        restart_run(step->machine);
    if (has_ended(step)) return true;
    Value values[WARP_SIZE];
    step->joined = 0;
    read_sources(step, step->lanes, values);
    if (opcode == I_SHFL && !shuffle_among_peers(step, values)) return false;
    if (opcode == I_VOTE && step->insn->needs_data) vote_among_peers(step, values, step->warp->peers->masks);
    if (opcode == I_REDUX && step->insn->needs_data) redux_among_peers(step, values, step->warp->peers->masks);
    settle_results(step);
    return true;
}
