/* Clusters run in index order, so a word has had all its values by the time that a later one reads it. The end of the
 * run shows whether that held. */
#include "extract/machine/statuses.h"

#include "extract/machine/divergence.h"
#include "extract/machine/draws.h"
#include "extract/machine/record.h"
#include "extract/machine/registers.h"
#include "extract/machine/retries.h"
#include "extract/machine/status_values.h"
#include "extract/program/purpose.h"
#include "skeleton/warps.h"

static bool are_known_global(const Spread *spread) {
    EACH_LANE (lane, spread->valid)
        if (spread->places[lane].space != SPACE_GLOBAL || spread->places[lane].start == GRID_WORKSPACE) return false;
    return spread->valid && !spread->unsure;
}

bool may_read_statuses(const Step *step, const Spread *spread) {
    const DrawState *state = &step->machine->extractor->draws;
    if (!state->is_on || !state->allows_statuses || step->insn->keeps_exact_order) return false;
    if (step->form->opcode != I_LD || !is_strong(step) || step->form->order != ORDER_RELAXED) return false;
    return purpose_of(step->machine->program, step->pc) & (PURPOSE_SPINS | PURPOSE_STARTS_SPIN) &&
           spread->valid == step->lanes && are_known_global(spread);
}

static uint64_t thread_of(const Step *step, unsigned lane) {
    return ((uint64_t)step->warp->cta->index * WARP_SIZE + step->warp->index) * WARP_SIZE + lane;
}

static uint32_t cluster_of(const Step *step) { return step->warp->cta->index / step->machine->skeleton->cluster_size; }

static StatusWord *word_at(DrawLog *log, uint64_t address, unsigned size) {
    StatusLog *statuses = &log->statuses;
    uint32_t own = map_get(&statuses->word_by_byte, KEY(address));
    if (own && statuses->words.at[own - 1].address == address && statuses->words.at[own - 1].size == size)
        return &statuses->words.at[own - 1];
    VEC_PUSH(log->arena, statuses->words, (StatusWord){.address = address, .size = size});
    StatusWord *word = &VEC_LAST(statuses->words);
    for (uint64_t byte = address; byte < address + size; byte++) {
        uint32_t *owner = map_slot(log->arena, &statuses->word_by_byte, KEY(byte));
        if (*owner) word->is_disordered = statuses->words.at[*owner - 1].is_disordered = true;
        *owner = (uint32_t)statuses->words.count;
    }
    return word;
}

void note_statuses(Step *step, const Spread *spread, unsigned piece) {
    Machine *machine = step->machine;
    const DrawState *state = &machine->extractor->draws;
    if (!state->is_on || !state->has_statuses || !step->form->scope) return;
    const Operand *values = operand(step->insn, 1);
    EACH_LANE (lane, spread->valid & ~spread->unsure)
        for (unsigned index = 0; spread->places[lane].space == SPACE_GLOBAL && index < values->count; index++) {
            const Arg *arg = &values->items[index];
            uint64_t address = spread->places[lane].address + (uint64_t)index * piece;
            StatusWord *word = word_at(machine->extraction->draws, address, piece);
            word->is_disordered |= word->reader || (word->written.count && word->writer != thread_of(step, lane));
            word->writer = thread_of(step, lane);
            word->cluster = cluster_of(step);
            bool is_missing = arg->kind == ARG_REGISTER && !machine->program->needed[arg->reg];
            Status status = {.missing = is_missing ? arg->reg + 1 : 0, .time = machine->recording.time};
            if (!status.missing) status.value = truncated(step->terms, read_arg(step, arg, lane), 8 * piece);
            VEC_PUSH(machine->arena, word->written, status);
        }
}

static void note_wait(Step *step) {
    scatter(step);
    if (step->machine->skeleton->cooperative) return;
    warn(step, (Fault){KIND_DEADLOCK, ASSUME_CTA_LAUNCH_ORDER,
                       "a CTA waits for an earlier one without a cooperative launch, which ends only if CTAs start in "
                       "index order",
                       0});
}

static Value as_loaded(const Step *step, const StatusWord *word, Value value) {
    return as_type(step->terms, value, (Type){step->form->types[0].class, (uint8_t)(8 * word->size)});
}

/* By bit: the word's first value, and each that it is given. 0 if the spin may never end, as it rejects the last. */
static uint32_t accepted_values(Step *step, Retries *retries, unsigned lane, const StatusItem *item) {
    const StatusWord *word = &step->machine->extraction->draws->statuses.words.at[item->word];
    uint32_t accepted = 0;
    for (size_t place = 0; place <= word->written.count; place++) {
        Value value = as_loaded(step, word, status_value(step->machine, word, place));
        accepted |= (uint32_t)!lanes_retry(retries, lane, item->result->reg, value) << place;
    }
    if (!(accepted >> word->written.count)) return 0;
    if (accepted != low_bits(word->written.count + 1)) note_wait(step);
    return accepted;
}

static bool demands_values(Machine *machine, const StatusWord *word) {
    VEC_EACH (status, word->written) {
        if (!status->missing) continue;
        program_demand_register(machine->program, status->missing - 1);
        restart_run(machine);
        return true;
    }
    return false;
}

/* False if the word is none that this can follow. */
static bool read_status(Step *step, Retries *retries, unsigned lane, Interval bytes, StatusItem *item) {
    DrawLog *log = step->machine->extraction->draws;
    StatusWord *word = word_at(log, bytes.start, (unsigned)(bytes.end - bytes.start));
    word->reader = step->pc + 1;
    item->word = (uint32_t)(word - log->statuses.words.at);
    /* A second read is a retry that was not foreseen. */
    if (!map_add(log->arena, &log->statuses.reads, KEY(thread_of(step, lane), bytes.start))) return false;
    if (word->is_disordered || word->written.count > MOST_STATUSES) return false;
    if (word->written.count && word->cluster >= cluster_of(step)) return false;
    if (demands_values(step->machine, word)) return true;
    item->accepted = accepted_values(step, retries, lane, item);
    return item->accepted;
}

/* Likewise for all that one lane reads. */
static bool read_in_lane(Step *step, Retries *retries, unsigned lane, uint64_t address, unsigned piece) {
    const Operand *results = operand(step->insn, 0);
    StatusItem items[MOST_STATUS_ITEMS];
    size_t count = 0;
    if (results->count > MOST_STATUS_ITEMS) return false;
    for (unsigned index = 0; index < results->count; index++) {
        const Arg *result = &results->items[index];
        if (result->kind != ARG_REGISTER || !step->machine->program->needed[result->reg]) continue;
        items[count] = (StatusItem){.result = result};
        if (!read_status(step, retries, lane, interval_at(address + (uint64_t)index * piece, piece), &items[count++]))
            return false;
        if (has_ended(step)) return true;
    }
    choose_statuses(step, items, count, piece * results->count);
    for (const StatusItem *item = items; item < items + count; item++) {
        const StatusWord *word = &step->machine->extraction->draws->statuses.words.at[item->word];
        write_arg(step, item->result, LANE_BIT(lane), as_loaded(step, word, item->value));
    }
    return true;
}

void read_statuses(Step *step, const Spread *spread, unsigned piece) {
    Machine *machine = step->machine;
    DrawState *state = &machine->extractor->draws;
    if (has_ended(step) || gives_up_on_unknown(machine)) return;
    if (!state->has_statuses) {
        state->has_statuses = state->needs_all_clusters = true;
        return restart_run(machine);
    }
    /* Clusters that may write other statuses in another order would have to be searched together. */
    if (machine->script.turns.count) return keep_exact_order(machine, step->pc);
    machine->extraction->draws->has_results = true;
    if (lane_count(step->lanes) > 1) rely_on(machine, ASSUME_CONVERGED_LANES);
    Retries retries = {.load = step};
    for (Lanes left = step->lanes; left && !has_ended(step); left &= left - 1) {
        unsigned lane = first_lane(left);
        if (!read_in_lane(step, &retries, lane, spread->places[lane].address, piece))
            return keep_exact_order(machine, step->pc);
    }
    settle_results(step);
}

/* Whether note_statuses has seen all that it writes. */
static bool is_noted(const Program *program, const Op *write) {
    return program->insns.at[write->site].form->opcode == I_ST && write->scope && !(write->flags & IS_UNCERTAIN);
}

static bool spoils_statuses(const Machine *machine, const Op *op, const Intervals *polled) {
    if (op->space != SPACE_GLOBAL) return false;
    /* With a flag, a cluster could wait for a later one. */
    if (op->kind == OP_FLAG) return true;
    if (op->kind != OP_ACCESS || op->mode == MODE_READ || is_noted(machine->program, op)) return false;
    const Shape *shape = &machine->skeleton->shapes.at[op->access.shape];
    for (const Run *run = shape->runs; run < shape->runs + shape->count; run++)
        if (intervals_touch(polled, interval_at(op->address + (uint64_t)run->offset, run->length))) return true;
    return false;
}

uint32_t find_unsettled_status(Machine *machine) {
    Intervals polled = {0};
    uint32_t spin = NO_PC;
    bool has_written = false;
    VEC_EACH (word, machine->extraction->draws->statuses.words) {
        if (!word->reader) continue;
        spin = word->reader - 1;
        if (word->is_disordered) return spin;
        has_written |= word->written.count != 0;
        intervals_add(machine->arena, &polled, interval_at(word->address, word->size));
    }
    /* Words that this launch leaves alone may be flags of another. */
    if (!has_written) return spin;
    intervals_tidy(&polled);
    EACH_OP (op, cta, machine->skeleton)
        if (spoils_statuses(machine, op, &polled)) return spin;
    return NO_PC;
}
