/* What to do when a value that steers the kernel is not known: split the scenario, or say what is missing. */
#include "extract/machine/unknown.h"

#include "extract/machine/draws.h"
#include "extract/machine/polls.h"
#include "extract/machine/record.h"
#include "extract/machine/registers.h"
#include "extract/machine/witness.h"
#include "extract/program/live.h"
#include "launch/contents.h"

/* Choices that one warp may make at one instruction, and the values that one unknown operand may take. */
enum { MOST_DECISIONS = 32, MOST_VALUES = 64 };
enum { MOST_QUESTIONS_ON_AWAITED = 24 };

/* The first unknown in a value that has a taint or, with none, that is an input. */
static const Term *leaf_with(const Extractor *extractor, Arena *arena, Value value, unsigned taint) {
    Indexes leaves = {0};
    term_leaves(&extractor->terms, arena, value, &leaves);
    VEC_EACH (id, leaves) {
        const Term *leaf = &extractor->terms.all.at[*id];
        if (taint ? leaf->taints & taint : leaf->op == T_INPUT) return leaf;
    }
    return NULL;
}

const char *describe_unbounded(const Extractor *extractor, Arena *arena, Value value, const char *what) {
    const Term *input = leaf_with(extractor, arena, value, 0);
    const Area *area = input ? area_at(extractor, input->key) : NULL;
    if (!area)
        return arena_printf(arena, "%s depends on data that is computed or not yet written, and cannot be bounded",
                            what);
    int64_t offset = (int64_t)(input->key - area->address);
    bool is_parameter = area->address < CONST_WINDOW;
    unsigned bits = 8U * input->size;
    const char *cause = arena_printf(arena, "%s depends on the %u bytes at offset %ld of %s%s", what, input->size,
                                     offset, is_parameter ? "parameter " : "", area->name);
    if (is_parameter && contents_bounds_at(&area->contents, (uint64_t)offset))
        return arena_printf(arena, "%s, whose range is too wide to try each value; narrow it", cause);
    if (is_parameter)
        return arena_printf(arena,
                            "%s, which cannot be bounded; give them a value or a range with --arg %s+%ld:u%u=VALUE or "
                            "=unknown:LOW..HIGH",
                            cause, area->name, offset, bits);
    const char *pin = arena_printf(arena, "give them a value with --pin %s+%ld:u%u=VALUE", area->name, offset, bits);
    if (area_range_at(area, input->key))
        return arena_printf(arena, "%s, whose range is too wide; narrow it, or %s", cause, pin);
    return arena_printf(arena, "%s, which cannot be bounded; bound the buffer with --range %s:u%u=LOW..HIGH, or %s",
                        cause, area->name, bits, pin);
}

void stop_unbounded(Step *step, Value value, const char *what) {
    step->machine->extractor->splits_in_loop |= block_at(step->machine->program, step->pc)->loop != NO_PC;
    stop(step, "%s", describe_unbounded(step->machine->extractor, step->machine->arena, value, what));
}

bool is_usable(Step *step, Value value, const char *what) {
    Machine *machine = step->machine;
    const Extractor *extractor = machine->extractor;
    unsigned taint = taints(step->terms, value);
    if (!machine->progress.must_repeat && gives_up_on_unknown(machine)) return false;
    if (taint & TAINT_PEEK) {
        take_as_probe(machine, (uint32_t)(leaf_with(extractor, machine->arena, value, TAINT_PEEK)->key >> 32));
    } else if (machine->progress.must_repeat) {
        step->warp->stopped = true;
    } else if (taint & TAINT_OMITTED) {
        const Area *area = area_at(extractor, leaf_with(extractor, machine->arena, value, TAINT_OMITTED)->key);
        diag_error(machine->diag,
                   (Loc){machine->program->module->path, machine->program->sites.at[step->pc].ptx_line, 0},
                   "%s depends on parameter %s, which the launch does not give; add --arg %s=VALUE", what, area->name,
                   area->name);
        machine->progress.halted = true;
    } else if (taint & TAINT_UNMODELLED) {
        const Site *site =
            &machine->program->sites.at[leaf_with(extractor, machine->arena, value, TAINT_UNMODELLED)->key];
        stop(step, "%s depends on '%s' at PTX line %d, whose result is not modelled", what, site->opcode,
             site->ptx_line);
    } else if (taint & TAINT_UNWRITTEN && extractor->stops_at_unwritten) {
        machine->extraction->stops_at_unwritten = true;
        stop(step, "%s depends on shared memory that was read before anything wrote it", what);
    }
    return !has_ended(step);
}

static bool gives_up_on_awaited(Machine *machine) {
    Extractor *extractor = machine->extractor;
    if (!extractor->has_read_awaited || ++extractor->questions_since <= MOST_QUESTIONS_ON_AWAITED) return false;
    machine->extraction->cut_short = "the launch needs what earlier kernels wrote";
    machine->progress.halted = true;
    return true;
}

static Possibility ask(Step *step, Value condition) {
    if (gives_up_on_unknown(step->machine) || gives_up_on_awaited(step->machine)) return IMPOSSIBLE;
    Possibility answer =
        solver_check(step->machine->extractor->solver, &step->machine->extraction->conditions, condition);
    if (answer == UNDECIDED) stop(step, "the solver cannot tell whether any input leads here");
    return answer;
}

bool is_possible(Step *step, Value condition) {
    if (step->machine->hooks->is_possible) return step->machine->hooks->is_possible(step, condition);
    return condition.term ? ask(step, condition) == POSSIBLE : condition.bits != 0;
}

static void offer_alternative(Machine *machine, Value condition) {
    Arena *arena = machine->extractor->arena;
    const Choices *own = machine->script.choices;
    Choices other = {.turns = own->turns, .scripted = own->scripted, .holds_tickets = own->holds_tickets};
    const Values *conditions = &machine->extraction->conditions;
    for (size_t index = machine->extractor->premises.count; index < conditions->count; index++)
        VEC_PUSH(arena, other.conditions, conditions->at[index]);
    VEC_PUSH(arena, other.conditions, condition);
    VEC_PUSH(machine->arena, machine->extraction->alternatives, other);
}

typedef enum { OPEN, FALSE_HERE, TRUE_HERE } Outcome;

/* What the scenario's conditions say of this one. */
static Outcome given_outcome(const Machine *machine, Value condition, Value opposite) {
    Outcome outcome = OPEN;
    VEC_EACH (given, machine->extraction->conditions) {
        if (same_value(*given, condition)) outcome = TRUE_HERE;
        if (same_value(*given, opposite)) outcome = FALSE_HERE;
    }
    return outcome;
}

/* A loop that decides again in each round would make scenarios without end. */
static void count_decision(Step *step, Value condition) {
    Machine *machine = step->machine;
    uint32_t *count =
        map_slot(machine->arena, &machine->decisions.counts, KEY(step->warp->cta->index, step->warp->index, step->pc));
    if (++*count > MOST_DECISIONS) stop_unbounded(step, condition, "this branch");
}

/* The side that leaves a loop, or else that of the smallest inputs. */
static bool smaller_side(const Step *step, Value condition) {
    const Program *program = step->machine->program;
    if (step->form->opcode != I_BRA || !can_leave_loop(program, step->pc))
        return holds_for_plainest_input(step->machine->extractor, condition);
    return !is_within_loop(program, block_at(program, step->pc)->loop, step->insn->targets.at[0]);
}

static bool decide_in_order(Step *step, Value condition, bool is_true_first) {
    Machine *machine = step->machine;
    if (!condition.term) return condition.bits;
    if (!is_usable(step, condition, "a branch")) return false;
    if (machine->hooks->decide) return machine->hooks->decide(step, condition);
    Outcome earlier = map_get(&machine->decisions.outcomes, KEY(condition.term));
    if (earlier != OPEN) return earlier == TRUE_HERE;

    Value sides[] = {[false] = negation(step->terms, condition), [true] = condition};
    Outcome given = given_outcome(machine, condition, sides[false]);
    bool truth = given == TRUE_HERE;
    bool forks = false;
    if (given == OPEN) {
        /* It comes first, so that counterexamples are small. */
        truth = is_true_first || smaller_side(step, condition);
        if (is_free_choice(step->terms, condition))
            forks = true;
        else if (is_possible(step, sides[truth]))
            forks = is_possible(step, sides[!truth]);
        else
            truth = !truth;
    }
    if (forks || given != OPEN) count_decision(step, condition);
    if (has_ended(step)) return false;
    if (forks) {
        machine->extractor->splits_in_loop |= block_at(machine->program, step->pc)->loop != NO_PC;
        offer_alternative(machine, sides[!truth]);
        VEC_PUSH(machine->arena, machine->extraction->conditions, sides[truth]);
    }
    *map_slot(machine->arena, &machine->decisions.outcomes, KEY(condition.term)) = truth ? TRUE_HERE : FALSE_HERE;
    return truth;
}

bool decide(Step *step, Value condition) { return decide_in_order(step, condition, false); }

bool decide_on_fault(Step *step, Value happens) { return decide_in_order(step, happens, true); }

static int by_value(const void *a, const void *b) { return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b); }

bool concrete(Step *step, Value value, const char *what, uint64_t *bits) {
    *bits = value.bits;
    if (!value.term) return true;
    if (stops_drawing_for(step->machine, value) || !is_usable(step, value, what)) return false;
    if (step->machine->hooks->concrete) return step->machine->hooks->concrete(step, value, what, bits);
    /* Lists all that it can be, and then decides for each in order whether it is that. */
    uint64_t values[MOST_VALUES];
    size_t count = 0;
    for (Value other = known(1); ask(step, other) == POSSIBLE; count++) {
        if (count == MOST_VALUES) {
            stop_unbounded(step, value, what);
            break;
        }
        values[count] = solver_witness(step->machine->extractor->solver, value);
        other =
            apply(step->terms, T_AND, other, negation(step->terms, apply_to(step->terms, T_EQ, value, values[count])));
    }
    qsort(values, count, sizeof *values, by_value);
    for (size_t index = 0; index < count && !has_ended(step); index++) {
        *bits = values[index];
        if (index + 1 == count || decide(step, apply_to(step->terms, T_EQ, value, *bits))) break;
    }
    return !has_ended(step);
}

bool concrete_operand(Step *step, unsigned index, unsigned lane, const char *what, uint64_t *bits) {
    return concrete(step, read_operand(step, index, lane), what, bits);
}

bool require_certainty(Step *step) {
    if (!is_guarded(step)) return true;
    step->machine->program->insns.at[step->warp->guard_pc].must_split = true;
    restart_run(step->machine);
    return false;
}
