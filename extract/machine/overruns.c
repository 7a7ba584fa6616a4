/* Whose fault it is that an unknown index leaves its object. Where the kernel or the launch has limited the index and
 * it still overruns, that is an error. An index that nothing limits is the caller's promise. */
#include "extract/machine/overruns.h"

#include "extract/machine/float_ranges.h"
#include "extract/terms/likeness.h"

/* No test that is meant to keep an index within its buffer lets it get so many bytes outside. */
#define FAR (INT64_C(1) << 30)
/* Inputs of no more than this do not wrap when they are scaled to a tile. */
#define MODERATE (INT64_C(1) << 24)
#define MODERATE_FLOAT 0x1p20

enum { FEW_CONDITIONS = 8 };

/* An input with no range, and how an offset depends on it. */
typedef struct {
    uint32_t leaf;
    unsigned bits;
    bool is_signed, lowers;
} Input;

typedef struct {
    VEC(Input) inputs;
    bool is_limited; /* by a mask, a remainder, a clamp or a given range */
    bool is_divided;
    Map seen;
} Dependence;

Possibility bounding_ask(Bounding *b, Value condition) {
    if (!condition.term) return condition.bits ? POSSIBLE : IMPOSSIBLE;
    const Machine *machine = b->step->machine;
    Possibility answer = solver_glance(machine->extractor->solver, &machine->extraction->conditions, condition);
    b->has_open_question |= answer == UNDECIDED;
    return answer;
}

bool bounding_has_range(const Bounding *b, uint32_t leaf) {
    return map_get(&b->step->machine->extractor->ranged, KEY(leaf));
}

static Value lies_beyond(Terms *t, const Index *index, Side side, int64_t margin) {
    return side == ABOVE ? apply(t, T_SLT, known((uint64_t)(index->last + margin)), index->offset)
                         : apply_to(t, T_SLT, index->offset, (uint64_t)-margin);
}

static Value goes_beyond(Terms *t, const Index *index, Side side, int64_t margin) {
    return apply(t, T_AND, index->guard, lies_beyond(t, index, side, margin));
}

Value any_overrun(const Bounding *b, Side side, int64_t margin) {
    Terms *t = b->step->terms;
    Value any = known(0);
    VEC_EACH (index, b->indexes) any = apply(t, T_OR, any, goes_beyond(t, index, side, margin));
    return any;
}

/* A mask that only cuts a value down to a type limits it no more than a load of that type would. */
static bool only_narrows(Value mask) {
    return !mask.term && (mask.bits >= UINT32_MAX / 2 || mask.bits == UINT8_MAX || mask.bits == UINT16_MAX);
}

static void trace(const Bounding *b, Dependence *on, Value value, bool lowers, bool is_signed, bool is_quotient) {
    const Terms *t = b->step->terms;
    if (!value.term) return;
    uint32_t *seen = map_slot(b->arena, &on->seen, KEY(value.term));
    /* Compilers write a remainder as a value less a multiple of its quotient. */
    on->is_limited |= *seen && *seen != 1U + is_quotient;
    if (*seen) return;
    *seen = 1 + is_quotient;
    const Term *term = &t->all.at[value.term];
    if (term->op == T_INPUT || term->op == T_OPAQUE || term->op == T_CALL) {
        if (bounding_has_range(b, value.term) || !term->size)
            on->is_limited = true;
        else
            VEC_PUSH(b->arena, on->inputs, (Input){value.term, 8U * term->size, is_signed || term->size >= 4, lowers});
        return;
    }
    Value first = as_value(t, term->operands[0]);
    Value second = as_value(t, term->operands[1]);
    bool divides =
        (term->op == T_LSHR || term->op == T_ASHR || term->op == T_UDIV || term->op == T_SDIV) && !second.term;
    bool is_linear =
        term->op == T_ADD || term->op == T_SUB || term->op == T_MUL || term->op == T_SHL || term->op == T_SEXT;
    bool narrows = term->op == T_AND && only_narrows(second);
    on->is_divided |= divides || (narrows && second.bits <= UINT16_MAX);
    on->is_limited |= !divides && !is_linear && !narrows;
    bool negates = term->op == T_MUL && !second.term && (int32_t)second.bits < 0;
    trace(b, on, first, lowers != negates, term->op == T_SEXT, is_quotient || divides);
    trace(b, on, second, lowers != (term->op == T_SUB), false, is_quotient);
}

static Value value_of(Terms *t, const Input *input) {
    return input->is_signed ? apply_to(t, T_SEXT, (Value){0, input->leaf}, input->bits) : (Value){0, input->leaf};
}

/* A test against another unknown leaves an input most of its values, and one for a sentinel all but the last. Neither
 * counts. */
static bool is_tested(Bounding *b, const Index *index, const Input *input, Side side) {
    Terms *t = b->step->terms;
    uint64_t top = low_bits(input->bits - input->is_signed);
    uint64_t slack = input->bits < 32 ? 2 : top / 2;
    Value is_extreme = side == ABOVE ? apply(t, T_SLT, known(top - slack), value_of(t, input))
                                     : apply_to(t, T_SLT, value_of(t, input), (input->is_signed ? -top : 0) + slack);
    return bounding_ask(b, apply(t, T_AND, index->guard, is_extreme)) == IMPOSSIBLE;
}

/* The inputs that overrun one side in spite of a test of an input itself, with no help from a side that is untested. */
static Value past_test_of_input(Bounding *b, const Index *index, const Dependence *on, Side side) {
    Terms *t = b->step->terms;
    bool has_test = false;
    VEC_EACH (input, on->inputs) has_test = has_test || is_tested(b, index, input, input->lowers ? !side : side);
    if (!has_test) return known(0);
    Value overrun = goes_beyond(t, index, side, 0);
    VEC_EACH (input, on->inputs) {
        Value value = value_of(t, input);
        if (!is_tested(b, index, input, BELOW))
            overrun = apply(t, T_AND, overrun, negation(t, apply_to(t, T_SLT, value, 0)));
        if (!is_tested(b, index, input, ABOVE)) overrun = apply(t, T_AND, overrun, apply_to(t, T_SLT, value, 1));
    }
    return overrun;
}

/* The same for a test of a sum or a multiple, which shows in that inputs of at most `limit` would take the index
 * `margin` bytes outside, but cannot. A narrow input never gets so far, so it is left at 0. */
static Value past_test_of_sum(Bounding *b, const Index *index, const Dependence *on, Side side, int64_t limit,
                              int64_t margin) {
    Terms *t = b->step->terms;
    Extractor *extractor = b->step->machine->extractor;
    Value domain = known(1);
    VEC_EACH (input, on->inputs) {
        Value shifted = apply_to(t, T_ADD, value_of(t, input), (uint64_t)limit);
        domain = apply(t, T_AND, domain,
                       input->bits < 32 ? apply_to(t, T_EQ, value_of(t, input), 0)
                                        : apply_to(t, T_ULT, shifted, 2 * (uint64_t)limit));
    }
    Value far = apply(t, T_AND, domain, lies_beyond(t, index, side, margin));
    if (bounding_ask(b, apply(t, T_AND, index->guard, far)) != IMPOSSIBLE ||
        solver_glance(extractor->solver, &extractor->premises, far) != POSSIBLE)
        return known(0);
    return apply(t, T_AND, domain, goes_beyond(t, index, side, 0));
}

static Value past_test(Bounding *b, const Index *index, Side side) {
    Dependence on = {0};
    trace(b, &on, index->offset, false, false, false);
    Value overrun = past_test_of_input(b, index, &on, side);
    if (bounding_ask(b, overrun) == POSSIBLE) return overrun;
    overrun = past_test_of_sum(b, index, &on, side, MODERATE, MODERATE / (on.is_divided ? 256 : 4));
    if (bounding_ask(b, overrun) == POSSIBLE || on.is_divided) return overrun;
    return past_test_of_sum(b, index, &on, side, INT64_C(1) << 31, FAR);
}

/* The solver knows nothing of floats, so only real inputs show what tests and clamps let through. */
static bool has_witness(const Bounding *b, Value condition) {
    const Machine *machine = b->step->machine;
    if (solver_refutes_cheaply(machine->extractor->solver, condition)) return false;
    Value inputs = extractor_inputs_of(machine->extractor, machine->extraction, condition, known(0));
    return !same_value(inputs, known(0)) && extractor_witness(machine->extractor, b->arena, inputs, &(Strings){0});
}

/* Most lanes ask what others have, but of their own inputs. NULL if that is not worth finding out. */
static uint32_t *is_known_untested(const Bounding *b, const Index *index, Side side) {
    const Machine *machine = b->step->machine;
    if (machine->extraction->conditions.count > FEW_CONDITIONS) return NULL;
    Values question = {0};
    VEC_PUSH(b->arena, question, index->guard);
    VEC_PUSH(b->arena, question, index->offset);
    VEC_EACH (condition, machine->extraction->conditions) VEC_PUSH(b->arena, question, *condition);
    Likeness likeness = likeness_of(machine->terms, &question);
    if (likeness.shares_bytes) return NULL;
    return map_slot(machine->extractor->arena, &machine->extractor->untested_indexes,
                    KEY(likeness.hash[0], likeness.hash[1], b->step->pc, side, (uint64_t)index->last));
}

static bool is_clamp(const Extractor *extractor, const Term *call) {
    uint32_t pc = map_get(&extractor->float_calls, KEY(call->key));
    const Form *form = pc ? extractor->program->insns.at[pc - 1].form : NULL;
    return form && (form->opcode == I_MIN || form->opcode == I_MAX || has(form, W_sat));
}

/* A term in an offset. It is hidden within an instruction whose value is not followed, as a conversion to half is. */
typedef struct {
    uint32_t term;
    bool is_hidden;
} OffsetPart;

/* Whether the kernel has tested or clamped something that is hidden. */
static bool has_hidden_limit(const Bounding *b, const Index *index) {
    const Extractor *extractor = b->step->machine->extractor;
    const Terms *t = b->step->terms;
    if (!(taints(t, index->offset) & TAINT_ARBITRARY)) return false;
    Indexes leaves = {0};
    Map tested = {0};
    term_leaves(t, b->arena, index->guard, &leaves);
    VEC_EACH (leaf, leaves) map_add(b->arena, &tested, KEY(*leaf));
    Map seen = {0};
    VEC(OffsetPart) pending = {0};
    VEC_PUSH(b->arena, pending, (OffsetPart){index->offset.term, false});
    while (pending.count) {
        OffsetPart part = pending.at[--pending.count];
        if (!part.term || !map_add(b->arena, &seen, KEY(part.term, part.is_hidden))) continue;
        const Term *term = &t->all.at[part.term];
        bool is_call = term->op == T_CALL;
        if (part.is_hidden && (map_get(&tested, KEY(part.term)) || (is_call && is_clamp(extractor, term)))) return true;
        /* What a table holds has nothing to do with the index that picks it. */
        if (is_call && term->key == CONTENTS_KEY) continue;
        bool hides = part.is_hidden || (is_call && !map_get(&extractor->float_calls, KEY(term->key)));
        for (int place = 0; place < 3; place++) VEC_PUSH(b->arena, pending, (OffsetPart){term->operands[place], hides});
    }
    return false;
}

/* Whether all that the input adds to an offset is truth values and limited floats. However far it gets, the caller has
 * then no index to keep in range. A choice of wider values is one of buffers. */
static bool has_no_free_part(const Bounding *b, const Index *index) {
    const Machine *machine = b->step->machine;
    Value tests = extractor_inputs_of(machine->extractor, machine->extraction, index->guard, known(0));
    Map seen = {0};
    Indexes pending = {0};
    VEC_PUSH(b->arena, pending, index->offset.term);
    while (pending.count) {
        uint32_t id = pending.at[--pending.count];
        const Term *term = &machine->terms->all.at[id];
        if (!id || term->op == T_CONSTANT || term->high == 1 || !map_add(b->arena, &seen, KEY(id))) continue;
        if (term->op == T_CALL && converts_limited_float(machine->extractor, id, tests)) continue;
        if (term->op < T_ADD || (term->op == T_ITE && term->high > UINT32_MAX)) return false;
        for (int place = 0; place < 3; place++) VEC_PUSH(b->arena, pending, term->operands[place]);
    }
    return true;
}

static bool share_inputs(const Bounding *b, Value one, Value other) {
    Indexes leaves = {0};
    Indexes others = {0};
    term_leaves(b->step->terms, b->arena, one, &leaves);
    term_leaves(b->step->terms, b->arena, other, &others);
    size_t apart = leaves.count + others.count;
    term_leaves(b->step->terms, b->arena, other, &leaves);
    return leaves.count < apart;
}

/* For a side that no input is known to overrun. The kernel's test may then be what holds the index back, and may let
 * just one value through. An index that wraps has come from the other side. */
static bool may_slip_past_test(Bounding *b, Side side) {
    Terms *t = b->step->terms;
    const Machine *machine = b->step->machine;
    Value slips = known(0);
    VEC_EACH (index, b->indexes) {
        Value tests = extractor_inputs_of(machine->extractor, machine->extraction, index->guard, known(0));
        if (!share_inputs(b, tests, index->offset)) continue;
        Value domain = conversions_keep_ranges(machine->extractor, b->arena, index->offset, tests, MODERATE_FLOAT);
        slips = apply(t, T_OR, slips, apply(t, T_AND, domain, goes_beyond(t, index, side, 0)));
    }
    return bounding_ask(b, slips) != IMPOSSIBLE;
}

static Value faulty_float_overrun(Bounding *b, Side side) {
    Value overrun = any_overrun(b, side, 0);
    Value far_overrun = any_overrun(b, side, FAR / 1024);
    if (has_witness(b, overrun)) return has_witness(b, far_overrun) ? known(0) : overrun;
    /* With no witness it is no error, but neither is an index that the kernel has limited the caller's promise. */
    if (bounding_ask(b, far_overrun) == IMPOSSIBLE) return overrun;
    if (may_slip_past_test(b, side)) b->has_open_question = true;
    return known(0);
}

Value faulty_overrun(Bounding *b, Side side) {
    b->has_open_question |= has_hidden_limit(b, b->indexes.at);
    bool is_kernels_own = true;
    VEC_EACH (index, b->indexes) is_kernels_own = is_kernels_own && has_no_free_part(b, index);
    if (is_kernels_own) return any_overrun(b, side, 0);
    if (taints(b->step->terms, b->indexes.at[0].offset) & TAINT_FLOAT) return faulty_float_overrun(b, side);
    Dependence on = {0};
    trace(b, &on, b->indexes.at[0].offset, false, false, false);
    /* Guesses find an index that can be anything, so one that is too hard to decide has a limit. */
    if (on.is_limited && bounding_ask(b, any_overrun(b, side, FAR)) != POSSIBLE) return any_overrun(b, side, 0);
    VEC_EACH (index, b->indexes) {
        uint32_t *is_untested = is_known_untested(b, index, side);
        if (is_untested && *is_untested) continue;
        Value overrun = past_test(b, index, side);
        if (bounding_ask(b, overrun) == POSSIBLE) return overrun;
        if (is_untested) *is_untested = !b->has_open_question;
    }
    return known(0);
}
