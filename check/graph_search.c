/* SPIN's two searches of a proof's graph: of every walk, for races and for steps that could meet another phase; and the
 * ordinary one, of a few walks, for allocations and registers. */
#include "analysis/graph_merge.h"
#include "analysis/graph_plan.h"
#include "base/parallel.h"
#include "check/proof.h"
#include "check/stopwatch.h"
#include "reports/explain/explain.h"
#include <stdatomic.h>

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

/* What the ordinary searches of a graph's few walks find. They run beside that of all its walks. */
typedef struct {
    Doubts doubts;
    Findings warnings;
    uint64_t relied_on;
} WalkResults;

static void search_resources(const Task *task, const GraphSearch *search, const Indexes *walk, WalkResults *results) {
    const Check *check = search->check;
    const Values *conditions = proof_conditions(search->proof, VEC_LAST(*walk));
    CheckOptions options = options_for_trial(check);
    Report report;
    Subject subject = {.skeleton = graph_unroll(task->arena, proof_graph(search->proof), walk)};
    const Op *request = request_beside_neighbour(check->subject->launch, subject.skeleton);
    if (request) {
        VEC_PUSH(task->arena, results->doubts,
                 (Doubt){"CTAs on one SM may each hold tensor memory and wait for more",
                         subject.skeleton->sites.at[request->site], conditions});
        return;
    }
    if (!check_subject(task->arena, task->diag, &subject, &options, &report)) return;
    VEC_EACH (finding, report.findings)
        if (finding->severity == SEVERITY_WARNING && finding->kind != KIND_LAUNCH_TOO_SMALL)
            VEC_PUSH(task->arena, results->warnings, *finding);
    for (Assumption assumption = 1; assumption < ASSUMPTION_END; assumption++)
        results->relied_on |= (uint64_t)report.relied_on[assumption] << assumption;
    if (report_verdict(&report) == VERDICT_VERIFIED) return;
    Doubt doubt = {"its shortest run is not verified", .conditions = conditions};
    VEC_EACH (finding, report.findings)
        if (finding_fails(finding)) doubt = (Doubt){finding->message, *finding_site(finding), doubt.conditions};
    VEC_PUSH(task->arena, results->doubts, doubt);
}

static bool reads_shared_memory(const Plan *plan) {
    EACH_OP (op, cta, plan->skeleton)
        if (op->kind == OP_ACCESS && op->space == SPACE_SHARED && op->unit == UNIT_THREAD && op->mode != MODE_WRITE)
            return true;
    return false;
}

/* NULL if the search can follow all that the check must. */
static const char *refusal_of(const GraphSearch *search) {
    const Plan *plan = search->plan;
    if (reads_shared_memory(plan) && plan_policy(plan, ASSUME_UNWRITTEN_IS_UNUSED) == POLICY_REPORT)
        return "it does not follow which bytes of shared memory have been written; try --assume unwritten-is-unused";
    if (proof_has_async_writes(search->proof) && plan_policy(plan, ASSUME_EXIT_CLEANUP) == POLICY_REPORT)
        return "it does not follow whether each store to global memory is waited for";
    return plan->processes.count > MOST_PROCESSES ? "the cluster has more warps than SPIN has room for" : NULL;
}

typedef struct {
    GraphSearch all;
    WalkResults few;
    atomic_bool is_doubted; /* by the search of all walks, which makes the other needless */
} Searches;

static void run_search(const Task *task, void *data) {
    Searches *searches = data;
    GraphSearch *all = &searches->all;
    const Graph *graph = proof_graph(all->proof);
    if (task->index) {
        VEC_EACH (walk, graph->walks)
            if (!searches->is_doubted && !searches->few.doubts.count) search_resources(task, all, walk, &searches->few);
        return;
    }
    enter_stage(STAGE_PLAN);
    all->plan = plan_graph(all->arena, graph, &all->check->options->policies);
    const char *refusal = refusal_of(all);
    if (refusal)
        VEC_PUSH(all->arena, all->doubts, (Doubt){.message = refusal});
    else
        search_merged_walks(all);
    searches->is_doubted = all->doubts.count;
    enter_stage(STAGE_NONE);
}

Doubts search_graph(Check *check, Arena *arena, const Proof *proof) {
    const Graph *graph = proof_graph(proof);
    Searches searches = {.all = {check, arena, .proof = proof}};
    Diag diag = {0};
    if (!parallel_run(check->arena, &diag, 2, check->options->jobs, run_search, &searches) && !check->diag->failed)
        *check->diag = diag;
    if (searches.all.doubts.count) return searches.all.doubts;
    if (searches.few.doubts.count) return searches.few.doubts;
    VEC_EACH (warning, searches.few.warnings) VEC_PUSH(check->arena, check->proof_warnings, *warning);
    uint64_t relied_on =
        searches.all.relied_on | searches.few.relied_on | graph->skeleton->relied_on | searches.all.plan->relied_on;
    for (Assumption assumption = 1; assumption < ASSUMPTION_END; assumption++)
        check->report->relied_on[assumption] |= relied_on >> assumption & 1;
    coverage_add_graph(check->arena, &check->tally, graph->skeleton, &check->report->coverage);
    return (Doubts){0};
}
