/* A proof comes after a look at a small size. That finds most bugs at little cost, and gives the warnings. If the proof
 * then fails, the check starts again and unrolls as far as it can. */
#include "check/sizes.h"

#include "check/passes.h"
#include "check/proof.h"

#include <glib.h>

enum { SCENARIOS_BEFORE_PROOF = 12, FEW_SHARES = 8, STEPS_BEFORE_PROOF = 50000 };
/* A loop of known length is proved, and not unrolled, from so many branches that go back. */
enum { ROUNDS_BEFORE_PROOF = 1 << 14, GROWTH_OF_ROUNDS = 4, FEW_ROUNDS = 16 };
/* A large grid gets a brisk proof much sooner, after a short look. If that fails, a longer look comes next. */
enum { MANY_CLUSTERS = 32, ROUNDS_BEFORE_BRISK_PROOF = 256, SHORT_LOOK = 24, LONGER_LOOK = 1024 };
/* A size with a range wider than this is first pinned, so far above its least. */
enum { WIDE_RANGE = 64, SMALL_SIZE = 9 };
#define OTHER_SIZES "other sizes were not checked; they may hold more findings"

bool allows_proofs(const Check *check) {
    const Observer *observer = check->subject->observer;
    return check->extractor && !check->models && check->options->search == SEARCH_STALL &&
           !(check->without & SHORTCUT_PROOF) && !(observer && observer->needs_every_scenario);
}

static bool is_eager(const Check *check) { return check->options->even_if_small & SHORTCUT_PROOF; }

static void enter_look(Check *check, Look look) {
    SizePlan *sizes = &check->sizes;
    const uint64_t rounds[] = {ROUNDS_BEFORE_BRISK_PROOF, LONGER_LOOK,
                               is_eager(check) ? FEW_ROUNDS : ROUNDS_BEFORE_PROOF};
    sizes->look = look;
    sizes->most_rounds = rounds[look];
    extractor_limit_rounds(check->extractor, sizes->most_rounds, look == LOOK_SHORT ? SHORT_LOOK : sizes->most_rounds);
}

static bool has_large_grid(const Check *check) {
    const Launch *launch = check->subject->launch;
    return launch_clusters(launch) >= MANY_CLUSTERS && !is_eager(check) && !launch_has_bounds(launch);
}

Pins small_sizes(const Check *check, uint64_t narrow) {
    Pins ranged = extractor_least_parameters(check->extractor, check->arena);
    Pins small = {0};
    VEC_EACH (pin, ranged) {
        if (pin->highest - pin->lowest <= narrow || !extractor_is_size(check->extractor, pin)) continue;
        pin->value += is_eager(check) ? 0 : MIN(SMALL_SIZE, pin->highest - pin->value);
        VEC_PUSH(check->arena, small, *pin);
    }
    return small;
}

void plan_sizes(Check *check) {
    check->sizes.look = LOOK_FULL;
    if (!allows_proofs(check)) return;
    bool is_large = has_large_grid(check);
    /* Under launch control only a run checks the order of a thread's asynchronous writes, so it must reach them. */
    bool has_launch_control = extractor_has_launch_control(check->extractor);
    enter_look(check, is_large && !has_launch_control ? LOOK_SHORT : LOOK_FULL);
    if (is_large && has_launch_control) extractor_put_off_residency(check->extractor);
    Pins wide = small_sizes(check, WIDE_RANGE);
    check->sizes.is_pinned = wide.count;
    if (wide.count) extractor_pin(check->extractor, &wide, false);
}

bool is_at_small_size(const Check *check) {
    return check->sizes.is_pinned || (check->extractor && extractor_has_long_loop(check->extractor));
}

static bool is_looking(const Check *check) {
    return check->sizes.look != LOOK_FULL && extractor_has_long_loop(check->extractor);
}

static bool may_prove(const Check *check) { return allows_proofs(check) && !check->errors && may_go_on(check); }

static bool may_be_brisk(const Check *check) {
    return !check->sizes.has_been_brisk && !launch_has_bounds(check->subject->launch);
}

void foresee_proof(Check *check) {
    if (!may_prove(check) || !may_be_brisk(check)) return;
    /* Launch control has mbarriers too, and any other pipeline on a large grid most likely has a long loop. */
    bool is_large_pipeline = has_large_grid(check) && extractor_has_mbarriers(check->extractor);
    if (is_large_pipeline || extractor_has_long_loop(check->extractor)) begin_brisk_proof(check);
}

static bool wants_another_scenario(const Check *check, size_t done) {
    size_t most = MIN(is_eager(check) ? 1 : SCENARIOS_BEFORE_PROOF, check->options->max_scenarios);
    return done < MIN(check->scenarios.count, most) && !check->report->obstacles.count &&
           check->report->coverage.steps < STEPS_BEFORE_PROOF && may_prove(check);
}

/* A proof holds however many clusters are resident, so only without one must ptxas be asked. */
static bool restarts_for_residency(Check *check) {
    if (!check->extractor || !extractor_take_up_residency(check->extractor)) return false;
    return check->must_restart = true;
}

bool settles_by_proof(Check *check, size_t *done) {
    while (wants_another_scenario(check, *done)) *done = check_scenarios(check, *done, *done + 1);
    if (!may_prove(check)) return restarts_for_residency(check);
    bool is_in_order = check->report->relied_on[ASSUME_CANCELS_IN_ORDER];
    bool is_open = *done < check->scenarios.count || check->report->obstacles.count || is_in_order;
    if (!is_at_small_size(check) && !(is_open && extractor_splits_in_loop(check->extractor)))
        return restarts_for_residency(check);
    make_pass_exact(check);
    if (check->must_restart) return true;
    SizePlan *sizes = &check->sizes;
    bool is_proved = may_be_brisk(check) && prove_briskly(check);
    sizes->has_been_brisk = true;
    if (!is_proved && restarts_for_residency(check)) return true;
    if (!is_proved && is_looking(check)) return false;
    ProofResult result = is_proved ? PROOF_HOLDS : prove_launch(check, &sizes->failure);
    /* Errors that may be accepted settle nothing. */
    if (result == PROOF_HOLDS || (result == PROOF_REFUTED && !check->options->exhaustive)) {
        check->report->obstacles.count = check->possible_errors.count = 0;
        if (check->errors) add_obstacle(check, OTHER_SIZES, (Site){0});
        return true;
    }
    /* With no doubt, and many tiles, their order stays an assumption. */
    if (is_in_order && (result != PROOF_DECLINED || check->scenarios.count <= FEW_SHARES)) {
        extractor_cancel_in_any_order(check->extractor);
        check->report->relied_on[ASSUME_CANCELS_IN_ORDER] = false;
        check->scenarios.count = 1;
        *done = 0;
    }
    return false;
}

/* The proof is tried again only if errors have kept it from being tried, or if it has refuted something. */
static void unroll_further(Check *check) {
    SizePlan *sizes = &check->sizes;
    if (sizes->is_pinned)
        extractor_unpin(check->extractor);
    else
        sizes->most_rounds *= GROWTH_OF_ROUNDS;
    extractor_limit_rounds(check->extractor, sizes->most_rounds, sizes->most_rounds);
    if (sizes->failure.message && !check->refutations.count) check->without |= SHORTCUT_PROOF;
    sizes->is_pinned = false;
    check->must_restart = true;
}

bool ends_without_proof(Check *check, size_t done) {
    if (!check->extractor || check->must_restart || check->options->most_rounds) return false;
    bool is_decided = check->errors && !check->options->exhaustive;
    bool is_small = is_at_small_size(check);
    if (is_looking(check) && (!is_decided || check->sizes.look == LOOK_SHORT) && may_go_on(check)) {
        enter_look(check, check->sizes.look + 1);
        return check->must_restart = true;
    }
    if (is_small && !is_decided && may_go_on(check)) {
        unroll_further(check);
        return true;
    }
    bool is_open = is_small || done < check->scenarios.count || check->report->obstacles.count;
    bool has_sizes = check->sizes.is_pinned || extractor_splits_in_loop(check->extractor);
    if (is_decided && is_open && has_sizes && !(check->options->without & SHORTCUT_PROOF)) shrink_errors(check);
    const Obstacle *failure = &check->sizes.failure;
    if (failure->message && is_open && !check->errors) add_obstacle(check, failure->message, failure->site);
    if (check->sizes.is_pinned) add_obstacle(check, OTHER_SIZES, (Site){0});
    return false;
}

void extend_to_all_sizes(Check *check) {
    if (!check->errors) prove_all_sizes(check);
    if (check->errors) add_obstacle(check, OTHER_SIZES, (Site){0});
}
