/* Registers that wgmma or tcgen05.ld is still using. A mov hands the hold on rather than using the value, since
 * ptxas gives both sides one register. So does a -G build's way through the frame, which its source does not have. */
#include "extract/machine/holds.h"

#include "extract/machine/record.h"
#include "extract/machine/registers.h"
#include "extract/machine/unknown.h"

#include <glib.h>
#include <string.h>

enum { WORD_BYTES = 4 };

static const Insn *holder(const Step *step, const Hold *hold) { return &step->machine->program->insns.at[hold->pc]; }

static bool is_held(const Step *step, const Hold *hold) {
    if (!hold->ticket) return false;
    bool by_wgmma = holder(step, hold)->form->opcode == I_WGMMA;
    return hold->ticket > (by_wgmma ? step->warp->wgmma_done : step->warp->loads_done);
}

static void report_race(Step *step, const Hold *hold, const char *message) {
    if (require_certainty(step))
        emit_fault(step, OP_FAULT,
                   (Fault){.kind = KIND_REGISTER_RACE, .message = message, .other_site = hold ? hold->pc + 1 : 0});
}

/* The hold has been waited for. */
static void note_use(Step *step, const Hold *hold, bool writes) {
    RunningWarp *warp = step->warp;
    if (!step->machine->extractor->notes_uses || !hold->ticket) return;
    bool by_wgmma = holder(step, hold)->form->opcode == I_WGMMA;
    uint32_t *used = by_wgmma ? &warp->wgmma_used : &warp->loads_used;
    bool counts = by_wgmma ? writes || !hold->is_source : !writes && warp->guard_depth == warp->load_depth;
    if (!counts || hold->ticket <= *used) return;
    *used = hold->ticket;
    uint32_t newest = by_wgmma ? MAX(warp->wgmma_begun, warp->wgmma_committed) : warp->loads_issued;
    emit(step, (Op){.kind = OP_USE,
                    .unit = by_wgmma ? UNIT_WGMMA : UNIT_THREAD,
                    .lanes = warp->alive,
                    .group.pending = (int32_t)(newest - hold->ticket)});
}

static void use(Step *step, const Indexes *registers, bool writes) {
    RunningWarp *warp = step->warp;
    VEC_EACH (reg, *registers) {
        Hold *hold = &warp->holds[*reg];
        hold->touched = warp->wgmma_fences + 1;
        if (!is_held(step, hold)) {
            note_use(step, hold, writes);
            continue;
        }
        if (holder(step, hold)->form->opcode == I_WGMMA) {
            /* [PTX ISA, wgmma.wait_group] */
            if (writes || !hold->is_source)
                report_race(step, hold, "a register is touched before the wait that covers the wgmma which uses it");
        } else if (warp->guard_depth == warp->load_depth && !writes) {
            /* Using a loaded register needs no wait, but orders no memory [PTX ISA, tcgen05.wait]. */
            warp->loads_done = warp->loads_used = hold->ticket;
            emit(step, (Op){.kind = OP_USE,
                            .lanes = warp->alive,
                            .group.pending = (int32_t)(warp->loads_issued - hold->ticket)});
        }
        if (writes && !is_guarded(step)) hold->ticket = 0;
    }
}

static bool has_same_shape(const Form *a, const Form *b) {
    return a == b || strcmp(form_after(a, "m64n") ?: "", form_after(b, "m64n") ?: "") == 0;
}

/* Whether this wgmma may use a register that an unfinished one holds. */
static bool can_share(const Step *step, const Hold *hold, bool is_source) {
    if (hold->is_source != is_source) return false;
    return is_source || has_same_shape(holder(step, hold)->form, step->form);
}

static void hold_for_wgmma(Step *step, const Indexes *registers, bool is_source) {
    RunningWarp *warp = step->warp;
    Hold last = {0};
    warp->wgmma_begun = warp->wgmma_committed + 1;
    Hold taken = {.pc = step->pc, .ticket = warp->wgmma_committed + 1, .is_source = is_source};
    VEC_EACH (reg, *registers) {
        Hold *hold = &warp->holds[*reg];
        /* An accumulator has many registers, which are mostly held alike. One check does for those. */
        bool is_like_last = hold->pc == last.pc && hold->ticket == last.ticket && hold->is_source == last.is_source &&
                            hold->touched == last.touched;
        if (reg != registers->at && is_like_last) {
            *hold = taken;
            continue;
        }
        last = *hold;
        /* Only mmas of one shape may chain on an accumulator with no fence between [PTX ISA, wgmma.fence]. */
        if (is_held(step, hold) && !can_share(step, hold, is_source))
            report_race(step, hold, "a wgmma uses a register of an unfinished one that it does not chain on");
        if (!warp->wgmma_fences || (!warp->wgmma_fenced && hold->touched > warp->wgmma_fences))
            report_race(step, NULL, "no wgmma.fence lies between this wgmma and the last access to its registers");
        *hold = taken;
    }
}

static Hold *frame_hold(RunningWarp *warp, uint64_t address) {
    uint32_t *slot = map_slot(warp->cta->arena, &warp->frame_words, KEY(address / WORD_BYTES));
    if (!*slot) {
        VEC_PUSH(warp->cta->arena, warp->frame_holds, (Hold){0});
        *slot = (uint32_t)warp->frame_holds.count;
    }
    return &warp->frame_holds.at[*slot - 1];
}

/* False unless all the lanes name one known place in the frame. */
static bool pass_through_frame(Step *step) {
    const Insn *insn = step->insn;
    bool loads = insn->form->opcode == I_LD;
    Value base = read_operand(step, loads, first_lane(step->lanes));
    uint64_t address = base.bits + (uint64_t)operand(insn, loads)->offset;
    if (base.term || address - LOCAL_WINDOW >= WINDOW_SIZE) return false;
    EACH_LANE (lane, step->lanes)
        if (!same_value(read_operand(step, loads, lane), base)) return false;
    for (uint32_t element = 0; element < operand(insn, !loads)->count; element++) {
        const Arg *arg = item(insn, !loads, element);
        Hold *own = arg->kind == ARG_REGISTER ? &step->warp->holds[arg->reg] : &(Hold){0};
        Hold passed = {0};
        for (int bits = MIN(insn->form->types[0].bits, 64); bits > 0; bits -= 8 * WORD_BYTES, address += WORD_BYTES) {
            Hold *word = frame_hold(step->warp, address);
            if (loads && !is_held(step, &passed)) passed = *word;
            if (!loads && (!is_guarded(step) || is_held(step, own))) *word = *own;
        }
        if (loads && (!is_guarded(step) || is_held(step, &passed))) *own = passed;
    }
    return true;
}

void touch_registers(Step *step) {
    const Insn *insn = step->insn;
    RunningWarp *warp = step->warp;
    Opcode opcode = insn->form->opcode;
    if (insn->passes_holds && pass_through_frame(step)) return;
    if (opcode == I_MOV) {
        Hold passed = {0};
        VEC_EACH (reg, insn->steering_uses)
            if (!is_held(step, &passed)) passed = warp->holds[*reg];
        VEC_EACH (reg, insn->defs)
            if (!is_guarded(step) || is_held(step, &passed)) warp->holds[*reg] = passed;
    } else if (opcode == I_WGMMA) {
        hold_for_wgmma(step, &insn->defs, false);
        hold_for_wgmma(step, &insn->data_uses, true);
    } else {
        use(step, &insn->steering_uses, false);
        use(step, &insn->data_uses, false);
        use(step, &insn->defs, true);
    }
}
