#include "extract/omissions.h"

#include "skeleton/warps.h"

size_t area_number(const Extractor *extractor, uint64_t address) {
    const Area *area = area_at(extractor, address);
    return area ? (size_t)(area - extractor->areas.at) : extractor->areas.count;
}

/* A value that some cluster also reads at an address of its own would have two names there, and one elsewhere. */
static bool keeps_clear(const Machine *machine, const Op *access) {
    uint8_t uses = machine->extractor->omissions.seen_uses[area_number(machine->extractor, access->address)];
    if (access->mode != MODE_READ) return !uses;
    bool is_needed = machine->program->insns.at[access->site].needs_data;
    return !(uses & IS_WRITTEN) && !(uses & (GIVES_VALUES | GIVES_INPUTS) && is_needed);
}

/* An omitted write meets the same write of every other cluster of its kind, so two of each kind must run. */
bool settle_omissions(const Machine *machine) {
    Extractor *extractor = machine->extractor;
    Omissions *omissions = &extractor->omissions;
    const bool *before = extractor->chosen;
    if (!before || !omissions->program) return false;
    EACH_OP (op, cta, machine->skeleton) {
        if (op->kind != OP_ACCESS || op->space != SPACE_GLOBAL) continue;
        if (!omissions->program->insns.at[op->site].is_omitted) continue;
        if (op->mode != MODE_READ) extractor->chosen = omissions->pairs;
        if (!keeps_clear(machine, op)) extractor->chosen = NULL;
        if (!extractor->chosen) break;
    }
    return extractor->chosen != before;
}
