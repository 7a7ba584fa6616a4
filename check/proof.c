/* A proof either holds, or leaves doubts. A doubt becomes an error only through a run at some size. */
#include "check/proof.h"

#include "check/head_start.h"
#include "check/stopwatch.h"
#include "reports/wording.h"

#include <glib.h>

enum { FIRST_HUNT_MICROSECONDS = 2 * G_USEC_PER_SEC };

static void add_note(Check *check, const char *note) { VEC_PUSH(check->arena, check->report->notes, note); }

/* With no obstacle to fill in, it is one try, and doubts are not looked into. */
static ProofResult prove(Check *check, ProofRequest request, Obstacle *obstacle);

/* Most real errors show at once, so a closer proof comes before a long hunt for one. Its obstacle is dropped, as the
 * first doubt says more than that time has run out. */
static ProofResult settle_doubts(Check *check, Proof *proof, const Doubts *doubts, ProofRequest request) {
    int64_t soon = MIN(check->deadline, g_get_monotonic_time() + FIRST_HUNT_MICROSECONDS);
    if (refute(check, proof, doubts, &request.sizes, soon)) return PROOF_REFUTED;
    bool was_cut_short = g_get_monotonic_time() >= soon;
    request.remembers = true;
    if (g_get_monotonic_time() < request.deadline) {
        ProofResult second = prove(check, request, &(Obstacle){0});
        if (second < PROOF_DOUBTED) return second;
        was_cut_short &= second == PROOF_DECLINED;
    }
    return was_cut_short && refute(check, proof, doubts, &request.sizes, check->deadline) ? PROOF_REFUTED
                                                                                          : PROOF_DOUBTED;
}

static void note_limits(Check *check, const Proof *proof) {
    if (proof_leaves_out_order(proof))
        add_note(check, "the order among one thread's own asynchronous writes to global memory is checked only in the "
                        "scenarios that ran");
    if (proof_caps_rounds(proof))
        add_note(check, "the proof holds while the counts that grow from round to round stay below 2^31");
    if (proof_has_tickets(proof))
        add_note(check,
                 arena_printf(check->arena,
                              "proved for any cluster drawing any tickets, in any order, while at most %d are drawn",
                              MOST_PROVED_TICKETS));
}

static ProofResult prove(Check *check, ProofRequest request, Obstacle *obstacle) {
    Arena *arena = arena_new();
    request.skips_induction = check->options->skips_induction;
    enter_stage(STAGE_RUN);
    Proof *proof = request.is_brisk ? take_head_start(check) : NULL;
    if (!proof) {
        proof = proof_new(check->arena, check->extractor, &request);
        proof_build(proof);
    }
    intervals_tidy(&check->written);
    proof_check_global_memory(proof, &check->written);
    int64_t deadline = check->deadline;
    check->deadline = request.deadline;
    Doubts doubts = *proof_doubts(proof);
    bool unrolling_tells_more = proof_leaves_out_order(proof) && !proof_takes_tiles(proof);
    if (request.is_brisk && unrolling_tells_more) VEC_PUSH(arena, doubts, (Doubt){.message = "it leaves out an order"});
    if (!doubts.count) doubts = search_graph(check, arena, proof);
    check->deadline = deadline;
    ProofResult result = doubts.count ? PROOF_DECLINED : PROOF_HOLDS;
    if (doubts.count && obstacle) {
        result = doubts.at[0].conditions ? PROOF_DOUBTED : PROOF_DECLINED;
        *obstacle = (Obstacle){arena_strdup(check->arena, doubts.at[0].message), doubts.at[0].site};
        bool may_retry = result == PROOF_DOUBTED && !request.remembers;
        if (may_retry)
            result = settle_doubts(check, proof, &doubts, request);
        else if (refute(check, proof, &doubts, &request.sizes, check->deadline))
            result = PROOF_REFUTED;
    }
    if (!doubts.count) note_limits(check, proof);
    check->report->coverage.is_proved |= result == PROOF_HOLDS;
    proof_free(proof);
    arena_free(arena);
    return result;
}

static void note_proof(Check *check) {
    if (extractor_has_launch_control(check->extractor)) {
        check->report->relied_on[ASSUME_CANCELS_IN_ORDER] = false;
        add_note(check, "proved for any cluster winning any number of tiles, in any order");
    } else if (extractor_has_long_loop(check->extractor)) {
        add_note(check,
                 "long loops are proved by induction; warnings are those of their first rounds and of a shortest run");
    } else {
        add_note(check, "proved for loops of every length that the inputs allow");
    }
}

static int64_t halfway(const Check *check) { return (g_get_monotonic_time() + check->deadline) / 2; }

static ProofRequest brisk_request(const Check *check) {
    return (ProofRequest){
        .is_brisk = true, .deadline = halfway(check), .skips_induction = check->options->skips_induction};
}

void begin_brisk_proof(Check *check) {
    ProofRequest request = brisk_request(check);
    begin_head_start(check, &request);
}

bool prove_briskly(Check *check) {
    if (prove(check, brisk_request(check), NULL) != PROOF_HOLDS) return false;
    note_proof(check);
    return true;
}

ProofResult prove_launch(Check *check, Obstacle *obstacle) {
    /* A third of the time is kept for unrolling. */
    int64_t deadline = check->deadline - (check->deadline - g_get_monotonic_time()) / 3;
    ProofResult result = prove(check, (ProofRequest){.deadline = deadline}, obstacle);
    /* --all-sizes is content with less. */
    bool leaves_out_global =
        result >= PROOF_DOUBTED && check->options->all_sizes && launch_has_bounds(check->subject->launch);
    if (leaves_out_global)
        result = prove(check, (ProofRequest){.leaves_out_global = true, .deadline = deadline}, obstacle);
    if (result >= PROOF_DOUBTED)
        obstacle->message =
            arena_printf(check->arena, "the proof for loops of any length fails: %s", obstacle->message);
    if (result != PROOF_HOLDS) return result;
    note_proof(check);
    if (leaves_out_global) add_note(check, "global memory is checked only at the smallest sizes");
    return result;
}

static const char *name_of_size(Arena *arena, const FreeSize *size) {
    const char *offset = size->is_whole ? "" : arena_printf(arena, "+%u", size->offset);
    return arena_printf(arena, "parameter %u%s", size->argument, offset);
}

static void note_sizes(Check *check, const FreeSizes *freed, const FreeSizes *kept) {
    Arena *arena = check->arena;
    Strings ranges = {0};
    VEC_EACH (size, *freed)
        VEC_PUSH(arena, ranges,
                 arena_printf(arena, "%s from %u to %u", name_of_size(arena, size), size->low, size->high));
    add_note(check, arena_printf(arena,
                                 "barriers, shared memory and tensor memory are proved for %s; global memory is "
                                 "checked only at the given size",
                                 joined(arena, ranges, ", ")));
    Strings values = {0};
    VEC_EACH (size, *kept)
        VEC_PUSH(arena, values, arena_printf(arena, "%s = %u", name_of_size(arena, size), size->given));
    const char *steering = arena_printf(arena, ", though loops depend on %s", joined(arena, values, ", "));
    add_note(check,
             arena_printf(arena, "all other parameters and memory keep their values%s", values.count ? steering : ""));
}

void prove_all_sizes(Check *check) {
    Arena *arena = check->arena;
    if (!check->extractor) return add_obstacle(check, "--all-sizes needs the kernel's PTX", (Site){0});
    FoundSizes found = extractor_find_sizes(check->extractor, arena);
    FreeSizes sizes = found.freed;
    if (!sizes.count) {
        if (launch_has_bounds(check->subject->launch) && check->report->coverage.is_proved) return;
        if (found.loop)
            return add_obstacle(check,
                                "this loop depends on a parameter that --all-sizes cannot free, such as a pointer, a "
                                "float or an element of an array; give it a range with --arg",
                                *found.loop);
        if (check->report->coverage.is_proved) return;
        return add_note(check, "no size was found among the parameters that a loop with synchronization depends on, so "
                               "--all-sizes adds nothing to the check of this launch");
    }
    Obstacle obstacle = {0};
    ProofRequest request = {sizes, .leaves_out_global = true, .splits_size = true, .deadline = halfway(check)};
    ProofResult result = prove(check, request, NULL);
    if (result != PROOF_HOLDS)
        result = prove(check, (ProofRequest){sizes, .leaves_out_global = true, .deadline = check->deadline}, &obstacle);
    if (result >= PROOF_DOUBTED)
        add_obstacle(check, arena_printf(arena, "the proof for all sizes fails: %s", obstacle.message), obstacle.site);
    if (result == PROOF_HOLDS) note_sizes(check, &sizes, &found.kept);
}
