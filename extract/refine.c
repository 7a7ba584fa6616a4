/* What a search can ask extraction to follow more exactly in its next runs. Each request marks instructions of the
 * program. */
#include "extract/machine/extractor.h"
#include "extract/program/program.h"
#include "extract/program/size_words.h"
#include "extract/program/uses.h"
#include "launch/contents.h"

void extractor_take_as_probe(Extractor *extractor, uint32_t site) {
    extractor->program->insns.at[site].poll_kind = POLL_PROBES;
}

void extractor_keep_stores(Extractor *extractor, Intervals bytes) { extractor->kept = bytes; }

void extractor_await(Extractor *extractor, Intervals bytes, bool is_hasty) {
    extractor->awaited = bytes;
    extractor->awaits_hastily = is_hasty;
}

void extractor_cancel_in_any_order(Extractor *extractor) { extractor->cancels_in_any_order = true; }

void extractor_pin(Extractor *extractor, const Pins *pins, bool has_other_sizes) {
    Arena *arena = extractor->arena;
    extractor->unpinned = arena_copy(arena, extractor->areas.at, extractor->areas.count * sizeof(Area));
    VEC_EACH (pin, *pins) {
        Area *area = &extractor->areas.at[area_at(extractor, pin->address) - extractor->areas.at];
        area->contents = contents_copy(arena, &area->contents);
        contents_set(arena, &area->contents, pin->address - area->address, pin->size,
                     arena_copy(arena, &pin->value, sizeof pin->value));
    }
    extractor->has_pins = pins->count != 0;
    extractor->ignores_buffer_ends = has_other_sizes;
}

void extractor_unpin(Extractor *extractor) {
    const Area *unpinned = extractor->unpinned;
    /* The last area is no block, and only blocks are added. */
    VEC_EACH (area, extractor->areas)
        if (area->address == unpinned->address) area->contents = unpinned++->contents;
    extractor->has_pins = false;
    extractor->chosen_for = 0;
}

bool extractor_is_size(Extractor *extractor, const Pin *pin) {
    Arena *arena = arena_new();
    SizeWords words = size_words(arena, extractor->program, ALL_LOOPS);
    bool is_size = lists_register(&words.direct, (uint32_t)pin->address);
    arena_free(arena);
    return is_size;
}

Pins extractor_least_parameters(const Extractor *extractor, Arena *arena) {
    Pins pins = {0};
    VEC_EACH (area, extractor->areas)
        VEC_EACH (bounds, area->contents.bounds)
            if (area->address < CONST_WINDOW && bounds->low >= 0)
                VEC_PUSH(arena, pins,
                         (Pin){area->address + bounds->offset, bounds->size, (uint64_t)bounds->low,
                               (uint64_t)bounds->low, (uint64_t)bounds->high});
    return pins;
}

bool extractor_heed_guarded_waits(Extractor *extractor) {
    bool is_news = false;
    VEC_EACH (insn, extractor->program->insns) {
        is_news |= insn->hides_wait && !insn->must_split;
        insn->must_split |= insn->hides_wait;
    }
    return is_news;
}

void extractor_take_guarded_syncs(Extractor *extractor, GuardedSyncs how) {
    extractor->guarded_syncs = how;
    VEC_EACH (insn, extractor->program->insns) {
        insn->is_dropped = false;
        if (how != GUARDED_SYNCS_DROPPED && insn->form->opcode == I_LD) insn->is_arbitrary = false;
    }
}

void extractor_stop_at_unwritten(Extractor *extractor, bool stops) { extractor->stops_at_unwritten = stops; }

bool extractor_compare_values(Extractor *extractor, uint32_t site) {
    Program *program = extractor->program;
    const Insn *insn = &program->insns.at[site];
    Opcode opcode = insn->form->opcode;
    if (insn->is_compared || (opcode != I_ST && opcode != I_ATOM && opcode != I_RED)) return false;
    /* The copies of an unrolled loop would otherwise take a run each. */
    const SourceLine *line = program->sites.at[site].source;
    for (uint32_t pc = 0; pc < program->insns.count; pc++) {
        const SourceLine *other = program->sites.at[pc].source;
        bool is_copy = line && other && line->line == other->line && program->insns.at[pc].form == insn->form;
        if (pc != site && !is_copy) continue;
        program->insns.at[pc].is_compared = true;
        program_demand_to_compare(program, pc);
    }
    return true;
}
