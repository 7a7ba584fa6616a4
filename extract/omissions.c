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

bool extractor_leaves_out_clusters(const Extractor *extractor) { return extractor->chosen != NULL; }

bool extractor_written_buffers(const Extractor *extractor, const Extraction *extraction, Arena *arena,
                               Intervals *buffers) {
    size_t count = extractor->areas.count;
    if (!extractor->chosen || !extractor->outlined_uses || extractor->has_long_loop) return false;
    g_autofree uint8_t *uses = g_memdup2(extractor->outlined_uses, count + 1);
    EACH_OP (op, cta, extraction->skeleton)
        if (op->kind == OP_ACCESS && op->space == SPACE_GLOBAL && op->mode != MODE_READ)
            uses[area_number(extractor, op->address)] |= IS_WRITTEN;
    for (size_t area = 0; area < count; area++)
        if (uses[area] & IS_WRITTEN) intervals_add(arena, buffers, area_reach(&extractor->areas.at[area]));
    intervals_tidy(buffers);
    return !(uses[count] & IS_WRITTEN);
}
