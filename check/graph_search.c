/* SPIN's two searches of a proof's graph: of every walk, for races and for steps that could meet another phase; and the
 * ordinary one, of a few walks, for allocations and registers. */
#include "analysis/graph_merge.h"
#include "analysis/graph_plan.h"
#include "check/proof.h"
#include "check/stopwatch.h"
#include "reports/explain/explain.h"

typedef struct {
    Check *check;
    Arena *arena;
    const Proof *proof;
    const Plan *plan;
    Doubts doubts;
    uint64_t relied_on;
} GraphSearch;

static void doubt_step(GraphSearch *search, uint32_t step, const char *message) {
    const Plan *plan = search->plan;
    const Op *op = plan->steps.at[step].op;
    Doubt doubt = {message, op ? plan->skeleton->sites.at[op->site] : (Site){0},
                   proof_conditions(search->proof, edge_of_step(plan, step))};
    VEC_PUSH(search->arena, search->doubts, doubt);
}

static bool may_rely_on(GraphSearch *search, Assumption assumption) {
    bool is_allowed = plan_policy(search->plan, assumption) != POLICY_REPORT;
    search->relied_on |= (uint64_t)is_allowed << assumption;
    return is_allowed;
}

static bool is_excused(GraphSearch *search, const Counterexample *found) {
    /* The search names the watched step as the one that it picked. */
    Counterexample own = *found;
    own.watched = found->delayed;
    Trail trail = {search->plan, &own};
    if (found->kind == VIOLATION_EXCUSED_RACE) {
        for (const Demand *demand = broken_rule(&trail)->demands; demand->knowledge; demand++)
            if (!(found->known & demand->knowledge)) may_rely_on(search, demand->assumption);
        return true;
    }
    return found->kind > VIOLATION_EXCUSED_RACE && may_rely_on(search, excuse_for_misuse(&trail));
}

static const char *describe(Violation violation) {
    if (violation == VIOLATION_RACE) return "this may race with an earlier access";
    if (violation == VIOLATION_OTHER_PHASE || violation == VIOLATION_STALE_PEEK)
        return "the schedule may decide which phase this meets";
    return "this may misuse a barrier or memory";
}

static void search_walks(GraphSearch *search) {
    Check *check = search->check;
    const Plan *plan = search->plan;
    Listing listing = model_listing(search->arena, plan);
    SearchOptions options = {.kind = SEARCH_STALL,
                             .deadline = check->deadline,
                             .memory_mib = check->options->memory_mib,
                             .jobs = check->options->jobs};
    Outcome outcome = {.unfinished = "SPIN could not be run"};
    enter_stage(STAGE_SEARCH);
    spin_search(search->arena, check->diag, plan, &listing, options, &outcome);
    Coverage *coverage = &check->report->coverage;
    coverage->models++;
    coverage->steps += plan->steps.count;
    coverage->transitions += outcome.transitions;
    VEC_EACH (found, outcome.counterexamples) {
        if (is_excused(search, found)) continue;
        doubt_step(search, found->step, describe(found->kind));
        if (found->delayed != NONE) doubt_step(search, found->delayed, describe(found->kind));
    }
    if (outcome.unfinished) VEC_PUSH(search->arena, search->doubts, (Doubt){.message = outcome.unfinished});
}

/* A doubt needs the conditions of its own edge, which a merged one does not have. */
static void search_merged_walks(GraphSearch *search) {
    GraphSearch merged = *search;
    merged.plan = merge_equal_nodes(search->plan);
    if (merged.plan->edges.count == search->plan->edges.count) return search_walks(search);
    search_walks(&merged);
    search->relied_on = merged.relied_on;
    if (merged.doubts.count) search_walks(search);
}

/* A graph has one cluster. Returns a request for columns that a neighbour on the SM may hold, by a CTA that holds
 * others; or NULL. */
static const Op *request_beside_neighbour(const Launch *launch, const Skeleton *skeleton) {
    if (skeleton->ctas_per_sm < 2 || launch_clusters(launch) * skeleton->cluster_size <= launch->sms) return NULL;
    VEC_EACH (cta, skeleton->ctas) {
        uint32_t columns = 0;
        for (const Warp *warp = cta->warps; warp < cta->warps + skeleton->warps_per_cta; warp++)
            VEC_EACH (op, warp->ops) {
                if (op->kind != OP_TMEM_ALLOC) continue;
                if (columns && (columns + op->tmem.columns) * skeleton->ctas_per_sm > TMEM_COLUMNS) return op;
                columns += op->tmem.columns;
            }
    }
    return NULL;
}

static void search_resources(GraphSearch *search, const Indexes *walk) {
    Check *check = search->check;
    const Values *conditions = proof_conditions(search->proof, VEC_LAST(*walk));
    CheckOptions options = options_for_trial(check);
    Report report;
    Subject subject = {.skeleton = graph_unroll(search->arena, search->plan->graph, walk)};
    const Op *request = request_beside_neighbour(check->subject->launch, subject.skeleton);
    if (request) {
        VEC_PUSH(search->arena, search->doubts,
                 (Doubt){"CTAs on one SM may each hold tensor memory and wait for more",
                         subject.skeleton->sites.at[request->site], conditions});
        return;
    }
    if (!check_subject(check->arena, check->diag, &subject, &options, &report)) return;
    VEC_EACH (finding, report.findings)
        if (finding->severity == SEVERITY_WARNING && finding->kind != KIND_LAUNCH_TOO_SMALL)
            VEC_PUSH(check->arena, check->proof_warnings, *finding);
    for (Assumption assumption = 1; assumption < ASSUMPTION_END; assumption++)
        search->relied_on |= (uint64_t)report.relied_on[assumption] << assumption;
    if (report_verdict(&report) == VERDICT_VERIFIED) return;
    Doubt doubt = {"its shortest run is not verified", .conditions = conditions};
    VEC_EACH (finding, report.findings)
        if (finding_fails(finding)) doubt = (Doubt){finding->message, *finding_site(finding), doubt.conditions};
    VEC_PUSH(search->arena, search->doubts, doubt);
}

static bool reads_shared_memory(const Plan *plan) {
    EACH_OP (op, cta, plan->skeleton)
        if (op->kind == OP_ACCESS && op->space == SPACE_SHARED && op->unit == UNIT_THREAD && op->mode != MODE_WRITE)
            return true;
    return false;
}

Doubts search_graph(Check *check, Arena *arena, const Proof *proof) {
    const Graph *graph = proof_graph(proof);
    enter_stage(STAGE_PLAN);
    GraphSearch search = {check, arena, proof, .plan = plan_graph(arena, graph, &check->options->policies)};
    const char *refusal = NULL;
    if (search.plan->processes.count > MOST_PROCESSES) refusal = "the cluster has more warps than SPIN has room for";
    if (proof_has_async_writes(proof) && plan_policy(search.plan, ASSUME_EXIT_CLEANUP) == POLICY_REPORT)
        refusal = "it does not follow whether each store to global memory is waited for";
    if (reads_shared_memory(search.plan) && plan_policy(search.plan, ASSUME_UNWRITTEN_IS_UNUSED) == POLICY_REPORT)
        refusal = "it does not follow which bytes of shared memory have been written; try --assume unwritten-is-unused";
    if (refusal) {
        VEC_PUSH(arena, search.doubts, (Doubt){.message = refusal});
        return search.doubts;
    }
    search_merged_walks(&search);
    VEC_EACH (walk, graph->walks)
        if (!search.doubts.count) search_resources(&search, walk);
    if (search.doubts.count) {
        check->proof_warnings.count = 0;
        return search.doubts;
    }
    uint64_t relied_on = search.relied_on | graph->skeleton->relied_on | search.plan->relied_on;
    for (Assumption assumption = 1; assumption < ASSUMPTION_END; assumption++)
        check->report->relied_on[assumption] |= relied_on >> assumption & 1;
    coverage_add_graph(check->arena, &check->tally, graph->skeleton, &check->report->coverage);
    return search.doubts;
}
