/* Clusters run in index order, so a word has had all its values by the time that a later one reads it. The end of the
 * run shows whether that held. */
#include "extract/machine/statuses.h"

#include "extract/machine/divergence.h"
#include "extract/machine/draws.h"
#include "extract/machine/memory.h"
#include "extract/machine/record.h"
#include "extract/machine/registers.h"
#include "extract/machine/retries.h"
#include "extract/program/purpose.h"
#include "skeleton/warps.h"

enum { MOST_STATUSES = 8, DEEPEST_LOOK = 6 };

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
            Status status = {.missing =
                                 arg->kind == ARG_REGISTER && !machine->program->needed[arg->reg] ? arg->reg + 1 : 0};
            if (!status.missing) status.value = truncated(step->terms, read_arg(step, arg, lane), 8 * piece);
            VEC_PUSH(machine->arena, word->written, status);
        }
}

/* The bits of a value that are surely set, and those that may be. */
typedef struct {
    uint64_t sure, possible;
} Bits;

static Bits bits_of(const Terms *terms, Value value, unsigned depth) {
    if (!value.term) return (Bits){value.bits, value.bits};
    const Term *term = &terms->all.at[value.term];
    if (term->op != T_OR || !depth)
        return (Bits){0, UINT64_MAX >> __builtin_clzll(term->high | 1) & ~low_bits(term->zeros)};
    Bits first = bits_of(terms, as_value(terms, term->operands[0]), depth - 1);
    Bits second = bits_of(terms, as_value(terms, term->operands[1]), depth - 1);
    return (Bits){first.sure | second.sure, first.possible | second.possible};
}

/* Any of these values. Only their tags are kept, since each status may hold a sum of all before it. */
static Value any_of(Step *step, const Value *values, size_t count, unsigned size) {
    Terms *t = step->terms;
    Value tag = known(0);
    uint64_t open = 0;
    for (size_t index = 0; index < count; index++) {
        Bits bits = bits_of(t, values[index], DEEPEST_LOOK);
        Value is_this = index ? opaque_value(step, 0, TAINT_OPAQUE | TAINT_ARBITRARY) : known(1);
        tag = choose(t, is_this, known(bits.sure), tag);
        open |= bits.possible & ~bits.sure;
    }
    if (!open) return tag;
    return apply(t, T_OR, tag, apply_to(t, T_AND, opaque_value(step, size, TAINT_OPAQUE | TAINT_ARBITRARY), open));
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

/* False if the spin may never end: it rejects the word's last value. */
static bool read_word(Step *step, Retries *retries, unsigned lane, const StatusWord *word, const Arg *result) {
    Value accepted[MOST_STATUSES + 1];
    size_t count = 0;
    for (size_t place = 0; place <= word->written.count; place++) {
        Value value =
            place ? word->written.at[place - 1].value : launch_value(step->machine, word->address, word->size);
        if (!lanes_retry(retries, lane, result->reg, as_loaded(step, word, value)))
            accepted[count++] = value;
        else if (place == word->written.count)
            return false;
    }
    if (count <= word->written.count) note_wait(step);
    write_arg(step, result, LANE_BIT(lane), as_loaded(step, word, any_of(step, accepted, count, word->size)));
    return true;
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
static bool read_status(Step *step, Retries *retries, unsigned lane, Interval bytes, const Arg *result) {
    DrawLog *log = step->machine->extraction->draws;
    StatusWord *word = word_at(log, bytes.start, (unsigned)(bytes.end - bytes.start));
    word->reader = step->pc + 1;
    /* A second read is a retry that was not foreseen. */
    if (!map_add(log->arena, &log->statuses.reads, KEY(thread_of(step, lane), bytes.start))) return false;
    if (word->is_disordered || word->written.count > MOST_STATUSES) return false;
    if (word->written.count && word->cluster >= cluster_of(step)) return false;
    return demands_values(step->machine, word) || read_word(step, retries, lane, word, result);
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
    const Operand *results = operand(step->insn, 0);
    Retries retries = {.load = step};
    for (unsigned index = 0; index < results->count; index++) {
        const Arg *result = &results->items[index];
        if (result->kind != ARG_REGISTER || !machine->program->needed[result->reg]) continue;
        for (Lanes left = step->lanes; left && !has_ended(step); left &= left - 1) {
            unsigned lane = first_lane(left);
            Interval bytes = interval_at(spread->places[lane].address + (uint64_t)index * piece, piece);
            if (!read_status(step, &retries, lane, bytes, result)) return keep_exact_order(machine, step->pc);
        }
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
