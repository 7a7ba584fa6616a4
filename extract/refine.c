/* What a search can ask extraction to follow more exactly in its next runs. Each request marks instructions of the
 * program. */
#include "extract/machine/extractor.h"
#include "extract/program/program.h"

void extractor_take_as_probe(Extractor *extractor, uint32_t site) {
    extractor->program->insns.at[site].poll_kind = POLL_PROBES;
}

void extractor_keep_stores(Extractor *extractor, Intervals bytes) { extractor->kept = bytes; }

void extractor_await(Extractor *extractor, Intervals bytes) { extractor->awaited = bytes; }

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
