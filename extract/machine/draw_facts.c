/* The updates of one word are atomic, and so happen in some order [PTX ISA, Atomicity]. The facts here hold in any.
 * A draw that does not happen can be thought of as coming after all others, so most facts need no guard. */
#include "extract/machine/draw_facts.h"

#include "extract/terms/linear.h"

#include <assert.h>

/* Leaving facts out loses only precision. */
enum { MOST_DRAWS_WITH_FACTS = 16 };

static unsigned size_to_hold(uint64_t highest) {
    if (highest <= 1) return 0;
    return highest <= UINT32_MAX ? sizeof(uint32_t) : sizeof(uint64_t);
}

/* A product with a large odd constant, as a hash has. */
static bool scrambles(const Terms *terms, const Term *term) {
    Value factor = as_value(terms, term->operands[1]);
    return term->op == T_MUL && !factor.term && factor.bits % 2 && factor.bits > UINT32_MAX &&
           -factor.bits > UINT32_MAX;
}

/* A counter's sum has a term for every lane, yet only its being a limit matters. Nor does it matter how a key is
 * hashed. */
static bool meet_term(void *context, uint32_t id, Value *result) {
    Question *question = context;
    Terms *t = &question->extractor->terms;
    const Term *term = &t->all.at[id];
    bool is_leaf = term->op == T_INPUT || term->op == T_OPAQUE;
    bool is_left_out = term->op != T_CONSTANT && (map_get(&question->log->sums, KEY(id)) || scrambles(t, term));
    if (!is_leaf && !is_left_out) return false;
    const Draw *draw = draw_of_leaf(question->log, id);
    if (draw && draw->dispenser != NO_DISPENSER) VEC_PUSH(question->rewriting.arena, question->draws, draw);
    unsigned size = is_leaf ? term->size : size_to_hold(term->high);
    *result = (Value){0, id};
    if (!question->is_lemma) return true;
    bool is_rank = !is_leaf && term->high < WARP_SIZE;
    *result = term_leaf(t, T_OPAQUE, STAND_IN_KEY | question->stand_ins++, size, 0);
    if (is_rank) *result = apply_to(t, T_AND, *result, WARP_SIZE - 1);
    return true;
}

void question_begin(Question *question, Extractor *extractor, const DrawLog *log, bool is_lemma) {
    *question = (Question){
        .extractor = extractor,
        .log = log,
        .is_lemma = is_lemma,
        .rewriting = {.terms = &extractor->terms, .arena = arena_new(), .replace = meet_term, .context = question}};
}

Value question_part(Question *question, Value value) { return rewritten(&question->rewriting, value); }

static Value end_of_ticket(Question *question, const Draw *ticket) {
    Value share = question_part(question, ticket->share);
    return apply(&question->extractor->terms, T_ADD, share, question_part(question, ticket->operand));
}

/* The condition that cannot hold of two draws of one dispenser. */
static Value clash(Question *question, const Draw *a, const Draw *b) {
    Terms *t = &question->extractor->terms;
    Value first_address = question_part(question, a->address);
    Value meet = apply(t, T_EQ, first_address, question_part(question, b->address));
    Value first = question_part(question, a->share);
    Value second = question_part(question, b->share);
    if (!is_ticket_kind(kind_of_draw(question->log, a)))
        return apply(t, T_AND, meet, apply(t, T_ULT, known(0), apply(t, T_AND, first, second)));
    Value first_starts_before = apply(t, T_ULT, first, end_of_ticket(question, b));
    Value second_starts_before = apply(t, T_ULT, second, end_of_ticket(question, a));
    return apply(t, T_AND, meet, apply(t, T_AND, first_starts_before, second_starts_before));
}

static Value passes_limit(Question *question, const Draw *ticket) {
    Terms *t = &question->extractor->terms;
    Value limit = question_part(question, ticket->limit);
    Value passes = apply(t, T_ULT, limit, end_of_ticket(question, ticket));
    return apply(t, T_AND, question_part(question, ticket->guard), passes);
}

/* That an address keeps to its buffer has been shown, or is assumed. It matters where counters start apart. */
static Value keeps_to_counters(Terms *t, const DrawLog *log, const Draw *draw) {
    const Dispenser *dispenser = draw->dispenser == NO_DISPENSER ? NULL : &log->dispensers.at[draw->dispenser];
    if (!dispenser || dispenser->starts.count < 2) return known(1);
    Value offset = apply_to(t, T_SUB, draw->address, dispenser->words.start);
    Value is_inside = apply_to(t, T_ULT, offset, dispenser->words.end - dispenser->words.start);
    return apply(t, T_OR, negation(t, draw->guard), is_inside);
}

Value draws_keep_to_counters(Terms *terms, const DrawLog *log) {
    Value all = known(1);
    VEC_EACH (draw, log->draws) all = apply(terms, T_AND, all, keeps_to_counters(terms, log, draw));
    return all;
}

Value question_with_facts(Question *question, Value condition) {
    Terms *t = &question->extractor->terms;
    /* A fact may bring in further draws. */
    for (size_t own = 0; condition.term && own < MIN(question->draws.count, MOST_DRAWS_WITH_FACTS); own++) {
        const Draw *draw = question->draws.at[own];
        if (draw->has_limit) condition = apply(t, T_AND, condition, negation(t, passes_limit(question, draw)));
        condition = apply(t, T_AND, condition, question_part(question, keeps_to_counters(t, question->log, draw)));
        for (size_t earlier = 0; earlier < own; earlier++) {
            const Draw *other = question->draws.at[earlier];
            if (other->dispenser != draw->dispenser) continue;
            condition = apply(t, T_AND, condition, negation(t, clash(question, other, draw)));
        }
    }
    arena_free(question->rewriting.arena);
    return condition;
}

static bool never_holds(Solver *solver, Value lemma, Effort effort) {
    const Values none = {0};
    if (solver_crowd(solver, &none, lemma)) return false;
    return (effort == FULL_EFFORT ? solver_check : solver_glance)(solver, &none, lemma) == IMPOSSIBLE;
}

bool question_is_refuted(Question *question, Value condition, Effort effort) {
    assert(question->is_lemma);
    Extractor *extractor = question->extractor;
    Value lemma = question_with_facts(question, condition);
    if (!lemma.term) return !lemma.bits;
    uint32_t *answer = map_slot(extractor->arena, &extractor->draws.refuted, KEY(lemma.term));
    if (!*answer) *answer = 1 + never_holds(extractor->solver, lemma, effort);
    return *answer - 1;
}

bool draws_rule_out(Extractor *extractor, const DrawLog *log, Value condition) {
    Question lemma;
    question_begin(&lemma, extractor, log, true);
    return question_is_refuted(&lemma, question_part(&lemma, condition), FULL_EFFORT);
}

/* Every ticket ends within its supply, so an offset that keeps within its ticket may need no solver. */
static bool supply_keeps_below(Terms *t, const Draw *ticket, Supply supply, Value guard, Value offset, uint64_t last) {
    uint64_t stride = factor_in(t, offset, ticket->share);
    if (!stride || stride > UINT16_MAX || last > INT64_MAX / 4 || highest(t, offset) > INT64_MAX / 4) return false;
    Value end = apply_to(t, T_MUL, apply(t, T_ADD, ticket->share, ticket->operand), stride);
    return lies_above(t, guard, apply_to(t, T_ADD, end, last), apply_to(t, T_ADD, offset, stride * supply.total), 0);
}

bool draws_keep_below(Extractor *extractor, const DrawLog *log, Value guard, Value offset, uint64_t last) {
    Terms *t = &extractor->terms;
    Question lemma;
    question_begin(&lemma, extractor, log, true);
    Value passes = apply(t, T_ULT, known(last), question_part(&lemma, offset));
    VEC_EACH (draw, lemma.draws) {
        const Dispenser *dispenser = &log->dispensers.at[(*draw)->dispenser];
        if (!is_ticket_kind(dispenser->operation.kind)) continue;
        if (supply_keeps_below(t, *draw, dispenser->given, guard, offset, last)) passes = known(0);
    }
    return question_is_refuted(&lemma, apply(t, T_AND, question_part(&lemma, guard), passes), SMALL_EFFORT);
}
