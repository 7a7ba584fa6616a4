/* From a proof's doubts to an error. The solver gives the smallest inputs that each doubt allows, and the kernel is
 * checked at those as at any size. A fault may need a few more rounds to show, so larger inputs are tried too, and one
 * that fails is shrunk again. */
#include "check/proof.h"

#include <glib.h>
#include <string.h>

enum { MOST_DOUBTS = 64, MOST_CANDIDATES = 6, TRIAL_SCENARIOS = 8, SMALL_SIZES = 40 };
/* Sizes grow further only while their runs are quick. */
enum { FEW_GROWTHS = 9, MOST_GROWTHS = 21, QUICK_MICROSECONDS = G_USEC_PER_SEC / 4 };

typedef struct {
    Check *check;
    Arena *arena;
    const FreeSizes *sizes;
    Report report; /* of the smallest run that has an error */
    Pins pins;
} Refutation;

static uint64_t total_of(const Pins *pins) {
    uint64_t total = 0;
    VEC_EACH (pin, *pins) total += pin->value;
    return total;
}

static int by_total(const void *a, const void *b) { return COMPARE(total_of(a), total_of(b)); }

static bool has_time(const Refutation *r) {
    return g_get_monotonic_time() < r->check->deadline && !r->check->diag->failed;
}

/* With its sizes changed, the launch no longer fits its buffers and tensor maps, or its dynamic shared memory. */
static bool counts(const Refutation *r, const Finding *finding) {
    bool may_be_of_old_size =
        finding->kind == KIND_GLOBAL_RACE || (finding->kind == KIND_OUT_OF_BOUNDS && r->check->subject->launch->shared);
    return finding_fails(finding) && !(r->sizes->count && may_be_of_old_size);
}

static bool fails_at(Refutation *r, const Pins *pins, uint64_t growth) {
    Check *check = r->check;
    Subject subject = *check->subject;
    subject.observer = NULL;
    subject.pins = (Pins){0};
    subject.has_other_sizes = r->sizes->count != 0;
    VEC_EACH (pin, *pins) {
        VEC_PUSH(r->arena, subject.pins, *pin);
        VEC_LAST(subject.pins).value += MIN(growth, pin->highest - pin->value);
    }
    CheckOptions options = options_for_trial(check);
    options.max_scenarios = TRIAL_SCENARIOS;
    Report report;
    /* A size that the launch's other values do not go with is no fault of the input. */
    if (!check_subject(check->arena, &(Diag){0}, &subject, &options, &report)) return false;
    VEC_EACH (finding, report.findings) {
        if (!counts(r, finding)) continue;
        r->report = report;
        r->pins = subject.pins;
        return true;
    }
    return false;
}

static bool is_at_highest(const Pins *pins, uint64_t growth) {
    VEC_EACH (pin, *pins)
        if (growth < pin->highest - pin->value) return false;
    return true;
}

static bool fails_above(Refutation *r, const Pins *pins) {
    uint64_t passing = 0;
    uint64_t failing = 1;
    int64_t start = g_get_monotonic_time();
    for (unsigned tries = 1; !fails_at(r, pins, failing); tries++) {
        bool may_grow = tries < FEW_GROWTHS || g_get_monotonic_time() - start < QUICK_MICROSECONDS;
        if (!may_grow || tries == MOST_GROWTHS || is_at_highest(pins, failing) || !has_time(r)) return false;
        start = g_get_monotonic_time();
        passing = failing;
        failing *= 2;
    }
    while (failing - passing > 1 && has_time(r)) {
        uint64_t middle = passing + (failing - passing) / 2;
        *(fails_at(r, pins, middle) ? &failing : &passing) = middle;
    }
    return true;
}

/* The doubt may lie a little past the first size that fails. */
static void shrink_from_above(Refutation *r, Pins *pins, Pin *pin) {
    uint64_t failing = pin->value;
    uint64_t passing = pin->lowest - 1;
    for (uint64_t reach = 1; failing - passing > 1 && has_time(r); reach = MIN(2 * reach, UINT32_MAX)) {
        pin->value = failing - MIN(reach, (failing - passing) / 2);
        *(fails_at(r, pins, 0) ? &failing : &passing) = pin->value;
    }
}

/* Makes each input in turn as small as it can be. */
static void shrink_each(Refutation *r) {
    for (size_t index = 0; index < r->pins.count; index++) {
        Pins pins = {arena_copy(r->arena, r->pins.at, r->pins.count * sizeof(Pin)), r->pins.count, r->pins.count};
        Pin *pin = &pins.at[index];
        uint64_t failing = pin->value;
        if (failing - pin->lowest > SMALL_SIZES)
            shrink_from_above(r, &pins, pin);
        else
            for (pin->value = pin->lowest; pin->value < failing && has_time(r) && !fails_at(r, &pins, 0);) pin->value++;
    }
}

/* A pinned input no longer matters to the solver, which may give it any value. */
static bool is_named(const Strings *pinned, const char *input) {
    VEC_EACH (other, *pinned)
        if (strncmp(*other, input, strcspn(*other, "=")) == 0) return true;
    return false;
}

static void adopt_errors(Refutation *r) {
    Check *check = r->check;
    Strings inputs = {0};
    VEC_EACH (pin, r->pins) VEC_PUSH(check->arena, inputs, extractor_describe_pin(check->extractor, check->arena, pin));
    VEC_EACH (finding, r->report.findings) {
        if (!counts(r, finding)) continue;
        Strings own = finding->inputs;
        finding->inputs = (Strings){0};
        VEC_EACH (input, inputs) VEC_PUSH(check->arena, finding->inputs, *input);
        VEC_EACH (input, own)
            if (!is_named(&inputs, *input)) VEC_PUSH(check->arena, finding->inputs, *input);
        VEC_PUSH(check->arena, check->refutations, *finding);
        check->errors++;
    }
}

/* The host derives one word of a struct from another, so not every change of them is a launch that it could make. */
static bool may_change_alone(const FreeSizes *sizes) {
    VEC_EACH (size, *sizes)
        if (!size->is_whole && sizes->count > 1) return false;
    return true;
}

static bool are_equal(const Pins *a, const Pins *b) {
    bool equal = a->count == b->count;
    for (size_t index = 0; equal && index < a->count; index++)
        equal = a->at[index].address == b->at[index].address && a->at[index].value == b->at[index].value;
    return equal;
}

bool refute(Check *check, Proof *proof, const Doubts *doubts, const FreeSizes *sizes, int64_t deadline) {
    if (!may_change_alone(sizes)) return false;
    int64_t final_deadline = check->deadline;
    check->deadline = deadline;
    Refutation r = {check, arena_new(), .sizes = sizes};
    VEC(Pins) candidates = {0};
    Map asked = {0};
    VEC_EACH (doubt, *doubts) {
        if (!doubt->conditions || asked.count == MOST_DOUBTS || !has_time(&r)) continue;
        if (!map_add(r.arena, &asked, KEY((uintptr_t)doubt->conditions))) continue;
        Pins pins = proof_smallest_inputs(proof, doubt->conditions);
        bool is_new = pins.count;
        VEC_EACH (other, candidates) is_new &= !are_equal(other, &pins);
        if (is_new) VEC_PUSH(r.arena, candidates, pins);
    }
    VEC_SORT(candidates, by_total);
    bool is_refuted = false;
    /* The smallest few, and then the largest: a doubt that only a long loop raises is most likely real. */
    for (size_t index = 0; index < candidates.count && !is_refuted && has_time(&r); index++) {
        if (index >= MOST_CANDIDATES && index + MOST_CANDIDATES / 2 < candidates.count) continue;
        is_refuted = fails_at(&r, &candidates.at[index], 0);
    }
    for (size_t index = 0; index < candidates.count && !is_refuted && has_time(&r); index++)
        if (!index || index + 1 == candidates.count) is_refuted = fails_above(&r, &candidates.at[index]);
    check->deadline = final_deadline;
    if (is_refuted) {
        shrink_each(&r);
        adopt_errors(&r);
    }
    arena_free(r.arena);
    return is_refuted;
}

void shrink_errors(Check *check) {
    Refutation r = {check, arena_new(), .sizes = &(FreeSizes){0}};
    Pins least = extractor_least_parameters(check->extractor, r.arena);
    for (uint64_t growth = 0; least.count && growth < SMALL_SIZES && !r.pins.count && has_time(&r); growth++)
        fails_at(&r, &least, growth);
    if (r.pins.count) {
        if (least.count > 1) shrink_each(&r);
        size_t kept = 0;
        VEC_EACH (pending, check->findings)
            if (pending->finding.severity != SEVERITY_ERROR) check->findings.at[kept++] = *pending;
        check->findings.count = kept;
        adopt_errors(&r);
    }
    arena_free(r.arena);
}

void publish_refutations(Check *check) {
    Findings all = {0};
    VEC_EACH (error, check->refutations) {
        bool is_new = true;
        VEC_EACH (other, check->report->findings) is_new &= !findings_are_same(error, other);
        if (is_new) VEC_PUSH(check->arena, all, *error);
    }
    VEC_EACH (finding, check->report->findings) VEC_PUSH(check->arena, all, *finding);
    VEC_EACH (warning, check->proof_warnings) {
        bool is_new = check->report->coverage.is_proved;
        VEC_EACH (other, all) is_new &= !findings_are_same(warning, other);
        if (is_new) VEC_PUSH(check->arena, all, *warning);
    }
    check->report->findings = all;
}
