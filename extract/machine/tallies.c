/* Each counter becomes a sum with a term for every addition that may hit it. That bounds it by the number of additions,
 * and lets a real input be worked out for what follows. */
#include "extract/machine/tallies.h"

#include "extract/machine/flags.h"
#include "extract/machine/memory.h"
#include "extract/machine/registers.h"

/* The places of one lane, and of all the lanes of a grid. Each warp has its share, whatever the schedule. */
enum { MOST_BINS = 512, MOST_TALLIED_PLACES = 1 << 20 };

static uint64_t bins_of(const Spread *spread, unsigned lane) {
    return spread->unsure >> lane & 1 ? lane_candidates(spread, lane) : 1;
}

static uint64_t bin_offset(const Spread *spread, unsigned lane, uint64_t bin) {
    return bin ? bin * spread->strides[lane] : 0;
}

static bool is_plain_addition(const Step *step, const Spread *spread) {
    const Form *form = step->form;
    const Arg *result = item(step->insn, 0, 0);
    bool gives_ticket = form->has_result && result->kind == ARG_REGISTER && step->machine->program->needed[result->reg];
    bool is_integer = form->types[0].class != TYPE_FLOAT && form->types[0].class != TYPE_OTHER;
    return has(form, W_add) && is_integer && form->types[0].bits == 8 * spread->size && !gives_ticket;
}

/* A flag's changes must be told one by one. */
static bool can_tally(const Step *step, const Spread *spread, unsigned lane) {
    if (bins_of(spread, lane) > MOST_BINS) return false;
    for (uint64_t bin = 0; bin < bins_of(spread, lane); bin++)
        if (is_flag(step->machine, spread->places[lane].key + bin_offset(spread, lane, bin), spread->size))
            return false;
    return true;
}

static void tally(Step *step, const Spread *spread, unsigned lane) {
    Terms *t = step->terms;
    const Place *place = &spread->places[lane];
    Value addend = truncated(t, read_operand(step, step->form->has_result + 1U, lane), 8 * spread->size);
    addend = choose(t, lane_value(&step->warp->guard, lane), addend, known(0));
    for (uint64_t bin = 0; bin < bins_of(spread, lane); bin++) {
        uint64_t offset = bin_offset(spread, lane, bin);
        Value hits = apply_to(t, T_EQ, lane_address(spread, lane), place->address + offset);
        Value sum = apply(t, T_ADD, memory_load(step->machine, place->key + offset, spread->size),
                          choose(t, hits, addend, known(0)));
        memory_store(step->machine, place->key + offset, spread->size, truncated(t, sum, 8 * spread->size));
    }
}

/* The counters are lost, so no warp need use up its share on them. An unrolled loop has several such instructions. */
static void give_up_tallies(Step *step) {
    VEC_EACH (insn, step->machine->program->insns) insn->is_untallied |= insn->form == step->form;
    repeat_run(step->machine);
}

bool keep_tallies(Step *step, const Spread *spread) {
    if (!step->insn->needs_data || !spread->unsure || spread->unbounded || !is_plain_addition(step, spread))
        return false;
    if (step->insn->is_untallied) return false;
    const Skeleton *skeleton = step->machine->skeleton;
    uint64_t places = step->warp->tallied_places;
    EACH_LANE (lane, spread->valid) places += bins_of(spread, lane);
    if (places > MOST_TALLIED_PLACES / (skeleton->ctas.count * skeleton->warps_per_cta)) {
        give_up_tallies(step);
        return false;
    }
    EACH_LANE (lane, spread->valid)
        if (!can_tally(step, spread, lane)) return false;
    step->warp->tallied_places = (uint32_t)places;
    EACH_LANE (lane, spread->valid) tally(step, spread, lane);
    return true;
}
