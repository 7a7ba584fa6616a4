/* Most clusters do much the same with the last ticket, so a few of them can stand for all as the last.
 *
 * That needs clusters which hear nothing of each other but their tickets, and which all synchronize alike as the last.
 * The scenarios then differ only in what the last one's accesses overlap: within its own cluster, and in the others.
 * One cluster is chosen for each way in which they do. */
#include "check/part.h"

#include "analysis/overlaps.h"
#include "check/stopwatch.h"
#include "extract/lasts.h"
#include "skeleton/warps.h"
#include <glib.h>
#include <xxhash.h>

/* Of any two clusters, neither is the last in one of three scenarios. */
enum { FEWEST_LASTS = 3 };

typedef struct {
    Arena *arena;
    const TicketCounters *counters;
    uint32_t clusters;    /* of the grid. In the skeleton, cluster `clusters + n` is cluster n as the last. */
    uint32_t *counter_of; /* by cluster: 1 + an index, or 0 */
    const Survey *survey;
    bool *is_chosen; /* by cluster */
    Map seen;
    bool do_counters_meet;
} Chooser;

static bool is_ticket(const Chooser *chooser, uint32_t cluster, const Op *op) {
    uint32_t number = chooser->counter_of[cluster];
    return number && op->mode == MODE_UPDATE && op->address == chooser->counters->at[number - 1].address;
}

/* Whether one ticket is all that each cluster learns from the others, and its ops say all that it does. */
static bool are_independent(const Chooser *chooser, const Extractor *extractor) {
    const Skeleton *both = chooser->survey->skeleton;
    bool *has_drawn = NEW_ARRAY(chooser->arena, bool, 2 * (size_t)chooser->clusters);
    EACH_OP (op, cta, both) {
        if (op->kind == OP_STOP || op->flags & (IS_STUCK | IS_UNCERTAIN | IS_COMPARED | IS_PAIR)) return false;
        if (op->kind == OP_FENCE && op->fence.kind == FENCE_TENSORMAP_ACQUIRE) return false;
        if (op->kind == OP_TMEM_ALLOC && both->ctas_per_sm > 1) return false;
        if (op->kind != OP_ACCESS || op->space != SPACE_GLOBAL) continue;
        if (op->flags & (IS_PAYLOAD | IS_POLL)) return false;
        if (op->mode == MODE_WRITE || !extractor_needs_result(extractor, op->site)) continue;
        if (!survey_may_be_written(chooser->survey, op)) continue;
        uint32_t cluster = cta / both->cluster_size;
        if (!is_ticket(chooser, cluster % chooser->clusters, op) || has_drawn[cluster]) return false;
        has_drawn[cluster] = true;
    }
    return true;
}

static bool synchronize_alike(const Chooser *chooser, const ClusterKinds *kinds) {
    const uint64_t *as_last = kinds->kinds + chooser->clusters;
    VEC_EACH (counter, *chooser->counters)
        VEC_EACH (cluster, counter->clusters)
            if (as_last[*cluster] != as_last[counter->clusters.at[0]]) return false;
    return true;
}

static void see_overlap(void *data, const Span *a, const Span *b) {
    Chooser *chooser = data;
    uint32_t size = chooser->survey->skeleton->cluster_size;
    const Span *lower = a->cta < b->cta ? a : b;
    const Span *higher = a->cta < b->cta ? b : a;
    uint32_t first = lower->cta / size % chooser->clusters;
    uint32_t second = higher->cta / size % chooser->clusters;
    uint32_t counter = chooser->counter_of[second];
    chooser->do_counters_meet |= chooser->counter_of[first] != counter;
    bool has_one_last = lower->cta / size < chooser->clusters && higher->cta / size >= chooser->clusters;
    if (!has_one_last || first == second || !counter) return;
    /* The two may store one value. */
    bool have_values = lower->op->access.likeness && higher->op->access.likeness;
    uint64_t values = have_values ? (uint64_t)lower->op->access.likeness << 32 | higher->op->access.likeness : 0;
    if (map_add(chooser->arena, &chooser->seen, KEY(lower->likeness, higher->likeness, values)))
        chooser->is_chosen[second] = true;
}

/* Equal for clusters that have one model, with the same instructions, when each is searched alone. */
static uint64_t model_alone(const Survey *survey, uint32_t cluster) {
    Arena *arena = arena_new();
    Indexes alone = {0};
    VEC_PUSH(arena, alone, cluster);
    const Plan *plan = plan_with(arena, survey, &alone, false, (PlanOptions){.most_processes = SIZE_MAX});
    uint64_t hash = model_listing(arena, plan).hash[0];
    VEC_EACH (step, plan->steps) {
        uint64_t fault = step->kind == DO_FAULT ? plan->faults.at[step->object].assumption : 0;
        hash = XXH3_64bits_withSeed(KEY(step->op ? step->op->site : 0, fault), hash);
    }
    arena_free(arena);
    return hash;
}

static void choose_by_models(Chooser *chooser, const ClusterKinds *kinds) {
    Survey by_site = *chooser->survey;
    uint32_t *lines = NEW_ARRAY(chooser->arena, uint32_t, by_site.skeleton->sites.count);
    for (uint32_t site = 0; site < by_site.skeleton->sites.count; site++) lines[site] = site;
    by_site.lines = lines;
    VEC_EACH (counter, *chooser->counters)
        VEC_EACH (cluster, counter->clusters) {
            uint32_t as_last = chooser->clusters + *cluster;
            if (!map_add(chooser->arena, &chooser->seen, KEY(kinds->selves[as_last]))) continue;
            if (map_add(chooser->arena, &chooser->seen, KEY(counter->address, model_alone(&by_site, as_last))))
                chooser->is_chosen[*cluster] = true;
        }
}

static bool make_choice(Chooser *chooser, const Check *check) {
    const Skeleton *both = extract_both_ways(check->extractor, chooser->arena, chooser->counters);
    if (!both) return false;
    enter_stage(STAGE_SURVEY);
    Survey *survey = NEW(chooser->arena, Survey);
    *survey = survey_grid(chooser->arena, both, &check->options->policies);
    chooser->survey = survey;
    if (!are_independent(chooser, check->extractor)) return false;
    Indexes all = {0};
    for (uint32_t cluster = 0; cluster < 2 * chooser->clusters; cluster++) VEC_PUSH(chooser->arena, all, cluster);
    /* A plan that is left unfinished has just its actors. */
    const Plan *actors = plan_with(chooser->arena, survey, &all, false, (PlanOptions){0});
    ClusterKinds kinds = find_cluster_kinds(chooser->arena, actors);
    if (!synchronize_alike(chooser, &kinds)) return false;
    if (!sweep_overlaps(actors, &kinds, see_overlap, chooser) || chooser->do_counters_meet) return false;
    choose_by_models(chooser, &kinds);
    return true;
}

/* The scenario at hand has one last of each counter. Counters that do not meet share the further ones. */
static Rounds deal_out(Arena *arena, const Chooser *chooser) {
    Rounds rounds = {0};
    VEC_EACH (counter, *chooser->counters) {
        size_t dealt = 0;
        for (const uint32_t *cluster = counter->clusters.at; cluster < &VEC_LAST(counter->clusters); cluster++) {
            if (!chooser->is_chosen[*cluster] && cluster >= counter->clusters.at + FEWEST_LASTS - 1) continue;
            if (dealt == rounds.count) VEC_PUSH(arena, rounds, (Indexes){0});
            VEC_PUSH(arena, rounds.at[dealt], *cluster);
            dealt++;
        }
    }
    return rounds;
}

Rounds choose_lasts(const ScenarioCheck *scenario) {
    Check *check = scenario->check;
    const Skeleton *skeleton = scenario->extraction.skeleton;
    Chooser chooser = {.arena = arena_new(),
                       .counters = &scenario->counters,
                       .clusters = (uint32_t)skeleton->ctas.count / skeleton->cluster_size};
    chooser.counter_of = NEW_ARRAY(chooser.arena, uint32_t, chooser.clusters);
    chooser.is_chosen = NEW_ARRAY(chooser.arena, bool, chooser.clusters);
    VEC_EACH (counter, scenario->counters)
        VEC_EACH (cluster, counter->clusters)
            chooser.counter_of[*cluster] = (uint32_t)(counter - scenario->counters.at) + 1;
    enter_stage(STAGE_RUN);
    Rounds rounds = make_choice(&chooser, check) ? deal_out(check->arena, &chooser) : (Rounds){0};
    arena_free(chooser.arena);
    return rounds;
}
