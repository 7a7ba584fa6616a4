/* Runs the statements of a file, to get each warp's ops.
 *
 * A few bytes can ask for any number of ops, so statements are run twice. The first time only counts, which is quick
 * and takes no memory, and refuses what is past the limits. */
#include "skeleton/xml/reading.h"

#include <inttypes.h>
#include <stdio.h>

/* Cost is about the number of operators that are evaluated. Loops and tests that make no op must be limited too. */
enum { COST_PER_OP = 32, COST_OF_ROUND = 8 };

typedef enum { COUNTING, MAKING } Pass;

/* Where a statement is run, for a message. */
static const char *point_text(Reading *reading, const Point *at) {
    const char *text = arena_printf(reading->scratch, "CTA %d, warp %d", at->of[VARIABLE_CTA], at->of[VARIABLE_WARP]);
    for (unsigned counter = FIRST_COUNTER; counter < reading->runner.variable_count; counter++)
        text = arena_printf(reading->scratch, "%s, round %d", text, at->of[counter]);
    return text;
}

#define FAIL_HERE(format, ...) FAIL(format " (%s)", __VA_ARGS__, point_text(reading, &reading->runner.at))

static bool evaluate(Reading *reading, const Element *element, const char *name, const Formula *formula,
                     int64_t *value) {
    const char *error = formula_evaluate(formula, &reading->runner.at, value);
    return !error || FAIL_HERE("has a formula in %s that %s", name, error);
}

/* ---- One op ---- */

static bool fill_in(Reading *reading, const Element *element, const Varying *varying, Op *op) {
    const Field *field = &varying->field;
    int64_t value;
    if (!evaluate(reading, element, field->name, varying->formula, &value)) return false;
    if (varying->ids) {
        char id[24];
        uint32_t number = map_get(&varying->ids->index, id, (size_t)snprintf(id, sizeof id, "%" PRId64, value));
        if (!number) return FAIL_HERE("has %s %s, but no <%s> before it has that id", field->name, id, field->name);
        value = varying->ids->meanings.at[number - 1];
    } else if (field->type == FIELD_NUMBER && (value < field->low || value > field->high)) {
        return FAIL_HERE("has %s %" PRId64 ", but that takes %s", field->name, value,
                         field_expectation(reading->scratch, field));
    }
    field_store(field, op, value);
    return true;
}

static bool keeps_time(Reading *reading, const Element *element, const Op *op) {
    uint32_t *lane_times = reading->runner.lane_times;
    EACH_LANE (lane, op->lanes) {
        if (op->time < lane_times[lane])
            return FAIL_HERE("has time %u, after an op of time %u; an op that was moved should have no time", op->time,
                             lane_times[lane]);
        lane_times[lane] = op->time;
    }
    return true;
}

static bool make_op(Reading *reading, const Element *element) {
    Warp *warp = reading->runner.warp;
    uint32_t cta = (uint32_t)reading->runner.at.of[VARIABLE_CTA];
    Op op = element->op;
    VEC_EACH (varying, element->varying)
        if (!fill_in(reading, element, varying, &op)) return false;
    if (element->has_warps_lanes) op.lanes = warp->lanes;
    if (element->has_own_cta) op.cta = cta;
    if (element->has_previous_time && warp->ops.count) op.time = VEC_LAST(warp->ops).time;
    if (op.kind == OP_SIGNAL && element->lands_at_once) op.arrival.landed = op.time;

    const char *complaint = op_complaint(reading->skeleton, reading->reaches.at, cta, warp, &op);
    if (complaint) return FAIL_HERE("%s", complaint);
    if (op.cta > reading->highest_cta) {
        reading->highest_cta = op.cta;
        reading->highest_cta_loc = element->loc;
    }
    VEC_PUSH(reading->arena, warp->ops, op);
    if (reading->listing.is_role) VEC_PUSH(reading->arena, warp->positions, element->position);
    return keeps_time(reading, element, &op);
}

/* ---- Statements ---- */

static bool charge(Reading *reading, const Element *element, uint64_t ops, uint64_t cost) {
    reading->op_count += ops;
    reading->cost += cost;
    if (reading->op_count > reading->most_ops)
        return FAIL("takes the program past the limit of %" PRIu64 " ops", reading->most_ops);
    return reading->cost <= COST_PER_OP * reading->most_ops ||
           FAIL("takes the program past the limit of %" PRIu64 " steps", COST_PER_OP * reading->most_ops);
}

static bool run_body(Reading *reading, Elements body, Pass pass);

static bool run_loop(Reading *reading, const Element *element, Pass pass) {
    Runner *runner = &reading->runner;
    int64_t rounds;
    if (!evaluate(reading, element, "rounds", element->formula, &rounds)) return false;
    if (rounds < 0 || rounds > INT32_MAX)
        return FAIL_HERE("has rounds %" PRId64 ", but that takes a number from 0 to %d", rounds, INT32_MAX);
    if (pass == COUNTING && !charge(reading, element, 0, (uint64_t)rounds * COST_OF_ROUND)) return false;
    int32_t *counter = &runner->at.of[element->counter];
    runner->variable_count++;
    for (*counter = 0; *counter < rounds; ++*counter)
        if (!run_body(reading, element->body, pass)) return false;
    runner->variable_count--;
    return true;
}

static bool run_once(Reading *reading, const Element *element, Pass pass) {
    if (pass == COUNTING && !charge(reading, element, element->kind == ELEMENT_OP, element->cost)) return false;
    if (element->kind == ELEMENT_OP) return pass == COUNTING || make_op(reading, element);
    if (element->kind == ELEMENT_LOOP) return run_loop(reading, element, pass);
    int64_t holds;
    return evaluate(reading, element, "test", element->formula, &holds) &&
           (!holds || run_body(reading, element->body, pass));
}

static bool run_body(Reading *reading, Elements body, Pass pass) {
    VEC_EACH (element, body)
        if (!run_once(reading, element, pass)) return false;
    return true;
}

/* A plain op costs no more than its text does. */
bool run_statement(Reading *reading, const Element *element) {
    if (element->kind != ELEMENT_OP && !run_once(reading, element, COUNTING)) return false;
    return run_once(reading, element, MAKING);
}

/* ---- Warps ---- */

void start_runner(Reading *reading, uint32_t cta, uint32_t index) {
    reading->runner =
        (Runner){&reading->skeleton->ctas.at[cta].warps[index], {{(int32_t)cta, (int32_t)index}}, FIRST_COUNTER, {0}};
}

static bool run_member(Reading *reading, uint32_t cta, uint32_t index, Pass pass) {
    const Listing *listing = &reading->listing;
    const Element *element = listing->open;
    start_runner(reading, cta, index);
    int64_t is_member = 1;
    if (listing->where && !evaluate(reading, element, "where", listing->where, &is_member)) return false;
    if (pass == COUNTING && !charge(reading, element, 0, COST_OF_ROUND + formula_cost(listing->where))) return false;
    if (!is_member) return true;
    if (reading->runner.warp->ops.count) return FAIL_HERE("%s", "has a warp that has its ops already");
    return run_body(reading, element->body, pass);
}

bool run_role(Reading *reading) {
    for (Pass pass = COUNTING; pass <= MAKING; pass++)
        VEC_EACH (cta, reading->listing.ctas)
            EACH_LANE (index, reading->listing.named.warps)
                if (!run_member(reading, *cta, index, pass)) return false;
    return true;
}
