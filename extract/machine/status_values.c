#include "extract/machine/status_values.h"

#include "extract/machine/memory.h"
#include "extract/machine/registers.h"
#include "extract/terms/counts.h"
#include "extract/terms/rewrite.h"

enum { DEEPEST_LOOK = 6, WIDEST_WHOLE_VECTOR = 8, MOST_FAILED_SUMS = 8 };
/* A right look-back takes two cases for each choice: it ends there, or goes on. */
enum { CASES_PER_CHOICE = 4 };

static StatusLog *statuses_of(const Step *step) { return &step->machine->extraction->draws->statuses; }

static const StatusWord *word_of(const Step *step, const StatusItem *item) {
    return &statuses_of(step)->words.at[item->word];
}

Value status_value(Machine *machine, const StatusWord *word, size_t place) {
    return place ? word->written.at[place - 1].value : launch_value(machine, word->address, word->size);
}

/* Whether each of these values is a constant plus a count of flags. */
static bool has_counts(const Step *step, const StatusWord *word, uint32_t places) {
    EACH_LANE (place, places) {
        Value value = status_value(step->machine, word, place);
        if (taints(step->terms, value) & TAINT_ARBITRARY) return false;
        Count count;
        count_of(step->terms, value, (Given){0}, &count);
        if (!has_only_flags(&count)) return false;
    }
    return true;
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

/* Makes the items one status: their values are those of one place. A tag is chosen apart from the rest of its word, so
 * that a test of it is seen to need no more. */
static void choose_exactly(Step *step, StatusItem *items, size_t count, uint32_t places) {
    Terms *t = step->terms;
    Value rests[MOST_STATUS_ITEMS] = {0};
    EACH_LANE (place, places) {
        bool is_first = place == first_lane(places);
        Value is_this = is_first ? known(1) : opaque_value(step, 0, TAINT_OPAQUE | TAINT_ARBITRARY);
        if (!is_first)
            *map_slot(step->machine->arena, &statuses_of(step)->choices, KEY(is_this.term)) =
                word_of(step, items)->cluster * MOST_STATUSES + place;
        for (size_t index = 0; index < count; index++) {
            Value value = status_value(step->machine, word_of(step, &items[index]), place);
            uint64_t tag = bits_of(t, value, DEEPEST_LOOK).sure;
            items[index].value = choose(t, is_this, known(tag), items[index].value);
            rests[index] = choose(t, is_this, apply_to(t, T_AND, value, ~tag), rests[index]);
        }
    }
    for (size_t index = 0; index < count; index++)
        items[index].value = apply(t, T_OR, items[index].value, rests[index]);
}

/* Only the tags are kept, since each status may hold a sum of all before it. */
static void choose_tag(Step *step, StatusItem *item) {
    Terms *t = step->terms;
    const StatusWord *word = word_of(step, item);
    uint64_t open = 0;
    EACH_LANE (place, item->accepted) {
        Bits bits = bits_of(t, status_value(step->machine, word, place), DEEPEST_LOOK);
        bool is_first = place == first_lane(item->accepted);
        Value is_this = is_first ? known(1) : opaque_value(step, 0, TAINT_OPAQUE | TAINT_ARBITRARY);
        item->value = choose(t, is_this, known(bits.sure), item->value);
        open |= bits.possible & ~bits.sure;
    }
    if (!open) return;
    Value rest = apply_to(t, T_AND, opaque_value(step, word->size, TAINT_OPAQUE | TAINT_ARBITRARY), open);
    item->value = apply(t, T_OR, item->value, rest);
}

static bool have_same_stores(const StatusWord *a, const StatusWord *b) {
    if (a->written.count != b->written.count || a->writer != b->writer) return false;
    for (size_t index = 0; index < a->written.count; index++)
        if (a->written.at[index].time != b->written.at[index].time) return false;
    return true;
}

/* The items of a vector are separate accesses [PTX ISA, Vector Data-types], but a tag is of no use without its count.
 */
static bool choose_as_one(Step *step, StatusItem *items, size_t count) {
    uint32_t places = UINT32_MAX;
    for (const StatusItem *item = items; item < items + count; item++) places &= item->accepted;
    for (const StatusItem *item = items; item < items + count; item++)
        if (!have_same_stores(word_of(step, item), word_of(step, items)) ||
            !has_counts(step, word_of(step, item), places))
            return false;
    if (word_of(step, items)->written.count) rely_on(step->machine, ASSUME_SHORT_VECTORS_ARE_WHOLE);
    choose_exactly(step, items, count, places);
    return true;
}

void choose_statuses(Step *step, StatusItem *items, size_t count, unsigned size) {
    if (count > 1 && size <= WIDEST_WHOLE_VECTOR && choose_as_one(step, items, count)) return;
    for (StatusItem *item = items; item < items + count; item++) {
        if (has_counts(step, word_of(step, item), item->accepted))
            choose_exactly(step, item, 1, item->accepted);
        else
            choose_tag(step, item);
    }
}

/* A value, while the choices in it are made one by one. */
typedef struct {
    Terms *terms;
    const Map *choices;
    uint32_t made;    /* the choice that a walk replaces, or 0 */
    bool truth;       /* by this */
    uint32_t nearest; /* of the others that it has met, or 0 */
    size_t met;
    size_t cases_left;
    bool has_sum;
    Value sum; /* of the first case */
} Trial;

static bool see_term(void *context, uint32_t id, Value *result) {
    Trial *trial = context;
    const Term *term = &trial->terms->all.at[id];
    if (term->taints & TAINT_ARBITRARY && term->op != T_OPAQUE) return false;
    *result = id == trial->made ? known(trial->truth) : as_value(trial->terms, id);
    uint32_t nearness = term->op == T_OPAQUE && id != trial->made ? map_get(trial->choices, KEY(id)) : 0;
    trial->met += nearness != 0;
    if (nearness > map_get(trial->choices, KEY(trial->nearest))) trial->nearest = id;
    return true;
}

static Value with_choice(Trial *trial, Value value, uint32_t choice, bool truth) {
    Arena *arena = arena_new();
    trial->made = choice;
    trial->truth = truth;
    trial->nearest = trial->met = 0;
    value = rewritten(&(Rewriting){trial->terms, arena, see_term, .context = trial}, value);
    arena_free(arena);
    return value;
}

/* 0 if the value has none. */
static uint32_t nearest_choice(Trial *trial, Value value) {
    with_choice(trial, value, 0, false);
    return trial->nearest;
}

static bool agrees_with_first_case(Trial *trial, Value value) {
    if (!trial->has_sum) trial->sum = value;
    trial->has_sum = true;
    Count first, own;
    count_of(trial->terms, trial->sum, (Given){0}, &first);
    count_of(trial->terms, value, (Given){0}, &own);
    return counts_are_equal(&first, &own);
}

/* The nearest word goes first, as its latest status makes all further ones drop out. */
static bool has_one_sum(Trial *trial, Value value) {
    for (uint32_t choice; (choice = nearest_choice(trial, value)); value = with_choice(trial, value, choice, false)) {
        if (!trial->cases_left--) return false;
        if (!has_one_sum(trial, with_choice(trial, value, choice, true))) return false;
    }
    return agrees_with_first_case(trial, value);
}

void settle_look_backs(Step *step, const Operand *values) {
    StatusLog *statuses = statuses_of(step);
    if (!statuses->choices.count) return;
    for (const Arg *arg = values->items; arg < values->items + values->count; arg++) {
        if (arg->kind != ARG_REGISTER || !step->machine->program->needed[arg->reg]) continue;
        Register *reg = &step->warp->registers[arg->reg];
        EACH_LANE (lane, step->lanes) {
            Value value = lane_value(reg, lane);
            Trial trial = {step->terms, .choices = &statuses->choices};
            if (statuses->failed_sums == MOST_FAILED_SUMS || !nearest_choice(&trial, value)) continue;
            trial.cases_left = CASES_PER_CHOICE * trial.met;
            if (has_one_sum(&trial, value))
                set_register(step->warp, reg, LANE_BIT(lane), trial.sum);
            else
                statuses->failed_sums++;
        }
    }
}
