/* Draws may take values that no order gives them. The order of the run itself is a real one, so an error stands if it
 * shows with the values that this order gives. */
#include "extract/machine/extractor.h"
#include "extract/terms/rewrite.h"

#include <assert.h>

/* Where addresses are unknown, each draw is compared with all before it. */
enum { MOST_COMPARED = 256 };
enum { MOST_SOLVED_INPUTS = 16 };

void extractor_draw(Extractor *extractor, bool is_on) {
    const Program *program = extractor->program;
    /* These update words in ways that are not logged. In a -G build, no use of a result can be seen. */
    bool is_hidden = program->has[I_RED_ASYNC] || program->has[I_MULTIMEM] || program->module->is_debug;
    extractor->draws.is_on = is_on && !is_hidden;
}

void extractor_allow_statuses(Extractor *extractor) {
    const Program *program = extractor->program;
    /* With these, a cluster may also wait for a later one, or do its work. */
    extractor->draws.allows_statuses =
        !program->has[I_TRY_CANCEL] && !program->has[I_TMEM_ALLOC] && !extractor->launch->members.count;
}

bool extraction_has_statuses(const Extraction *extraction) {
    return extraction->draws && extraction->draws->statuses.reads.count;
}

bool extractor_has_changed_draws(Extractor *extractor) {
    bool has_changed = extractor->draws.has_changed;
    extractor->draws.has_changed = false;
    return has_changed;
}

bool extraction_has_draws(const Extraction *extraction) { return extraction->draws && extraction->draws->has_results; }

static bool replace_draw(void *context, uint32_t term, Value *result) {
    const DrawLog *log = context;
    const Draw *draw = draw_of_leaf(log, term);
    if (!draw) return false;
    assert((size_t)(draw - log->draws.at) < log->ordered.count);
    *result = log->ordered.at[draw - log->draws.at];
    return true;
}

/* The state of a word is what it holds or, with tickets, how many have been taken. */
static Value first_state(Rewriting *order, const Dispenser *dispenser, const Draw *draw) {
    return is_ticket_kind(dispenser->operation.kind) ? known(0) : rewritten(order, draw->start);
}

/* Any number of a draw's twins take as many tickets right after it. They have the same input, and so get as far as
 * nothing depends on a draw. */
static Value drawers_of(Terms *t, const Draw *draw) {
    if (!draw->twins) return known(1);
    Value some = term_leaf(t, T_OPAQUE, TWINS_KEY, sizeof(uint32_t), 0);
    return apply_to(t, T_ADD, choose(t, apply_to(t, T_ULT, some, draw->twins), some, known(draw->twins)), 1);
}

static bool depends_on_draws(Rewriting *order, const Draw *draw) {
    const Value parts[] = {draw->address, draw->guard, draw->operand};
    for (size_t index = 0; index < LENGTH(parts); index++)
        if (!same_value(rewritten(order, parts[index]), parts[index])) return true;
    return false;
}

static bool have_draws_steered(const Terms *terms, Arena *arena, const Extraction *extraction) {
    Indexes leaves = {0};
    VEC_EACH (condition, extraction->conditions) term_leaves(terms, arena, *condition, &leaves);
    VEC_EACH (leaf, leaves)
        if (draw_of_leaf(extraction->draws, *leaf)) return true;
    return false;
}

static Value state_after(Rewriting *order, DrawOperation operation, const Draw *draw, Value address, Value state) {
    Terms *t = order->terms;
    Value hits = apply(t, T_EQ, rewritten(order, draw->address), address);
    hits = apply(t, T_AND, hits, rewritten(order, draw->guard));
    Value operand = rewritten(order, draw->operand);
    switch (operation.kind) {
    case DRAW_SWAP:
        return choose(t, apply(t, T_AND, hits, apply_to(t, T_EQ, state, operation.parameter)), operand, state);
    case DRAW_EXCHANGE: return choose(t, hits, operand, state);
    case DRAW_OR: return apply(t, T_OR, state, choose(t, hits, operand, known(0)));
    default: return apply(t, T_ADD, state, choose(t, hits, apply(t, T_MUL, operand, drawers_of(t, draw)), known(0)));
    }
}

static Value state_before(Rewriting *order, const DrawLog *log, const Draw *draw) {
    Dispenser *dispenser = &log->dispensers.at[draw->dispenser];
    DrawOperation operation = dispenser->operation;
    Value address = rewritten(order, draw->address);
    size_t earlier = dispenser->ordered++;
    if (dispenser->words.end - dispenser->words.start == operation.size) {
        if (!earlier) return dispenser->state = first_state(order, dispenser, draw);
        const Draw *last = &log->draws.at[dispenser->draws.at[earlier - 1]];
        return dispenser->state = state_after(order, operation, last, address, dispenser->state);
    }
    if (earlier > MOST_COMPARED)
        return term_leaf(order->terms, T_OPAQUE, UNORDERED_KEY | draw->leaf, operation.size, TAINT_ARBITRARY);
    Value state = first_state(order, dispenser, draw);
    for (size_t index = 0; index < earlier; index++)
        state = state_after(order, operation, &log->draws.at[dispenser->draws.at[index]], address, state);
    return state;
}

/* A draw depends only on those before it. */
static void put_in_order(Rewriting *order, DrawLog *log) {
    while (log->ordered.count < log->draws.count) {
        Draw *draw = &log->draws.at[log->ordered.count];
        /* Nor may twins come between the tickets of peers. */
        log->have_twins_stopped =
            log->have_twins_stopped || draw->dispenser == NO_DISPENSER || depends_on_draws(order, draw);
        if (log->have_twins_stopped) draw->twins = 0;
        DrawKind kind = kind_of_draw(log, draw);
        Value value = kind == DRAW_HINT ? rewritten(order, draw->start) : state_before(order, log, draw);
        value = apply(order->terms, T_SUB, value, rewritten(order, draw->rank));
        uint64_t unit = is_ticket_kind(kind) ? log->dispensers.at[draw->dispenser].given.unit : 1;
        VEC_PUSH(log->arena, log->ordered, unit > 1 ? apply_to(order->terms, T_UDIV, value, unit) : value);
    }
}

Value extractor_in_run_order(Extractor *extractor, const Extraction *extraction, Value value) {
    if (!extraction_has_draws(extraction)) return value;
    DrawLog *log = extraction->draws;
    Rewriting order = {.terms = &extractor->terms, .arena = arena_new(), .replace = replace_draw, .context = log};
    log->have_twins_stopped =
        log->have_twins_stopped || !extractor->chosen || have_draws_steered(order.terms, order.arena, extraction);
    put_in_order(&order, log);
    value = rewritten(&order, value);
    arena_free(order.arena);
    return value;
}

bool extractor_shows_in_run_order(Extractor *extractor, const Extraction *extraction, Value condition) {
    Value inputs = extractor_inputs_of(extractor, extraction, condition, known(0));
    Value real = extractor_in_run_order(extractor, extraction, inputs);
    if (!real.term) return real.bits;
    if (solver_crowd(extractor->solver, &extractor->premises, real)) return true;
    /* Each draw is now a sum over all lanes before it, and Z3 has no limit on the work of taking those in. */
    Arena *arena = arena_new();
    Indexes leaves = {0};
    term_leaves(&extractor->terms, arena, real, &leaves);
    bool is_small = leaves.count <= MOST_SOLVED_INPUTS || same_value(real, inputs);
    arena_free(arena);
    return is_small && solver_glance(extractor->solver, &extractor->premises, real) == POSSIBLE;
}
