/* Searches a large part in excerpts. They allow more than the part does, so what they find is only a suspicion. SPIN
 * then searches the whole part with just the stalls that led there, and only what that finds is reported. */
#include "check/part.h"

#include "analysis/coherence.h"
#include "analysis/excerpts.h"
#include "check/stopwatch.h"
#include "reports/explain/words.h"
#include "skeleton/inlining.h"
#include <glib.h>
#include <xxhash.h>

/* A smaller part is searched as quickly in one piece. */
enum { FEWEST_CLUSTERS = 5, FEWEST_WARPS = 65 };
enum { MOST_SUSPICIONS = 16, MOST_OTHER_ORDERS = 2 };
/* Once excerpts cannot verify the part, so many more are searched for errors. */
enum { MOST_SEARCHED_IN_DOUBT = 300 };

/* Tells these keys from others in Check.queued. */
enum { KEY_OF_CONFIRMED = 3 };

struct Suspicions {
    Arena *arena;
    VEC(uint64_t) findings; /* see identity_of */
    Indexes clusters;       /* of the excerpts that had them */
    Map stalls;             /* see key_of_stall */
    unsigned other_orders;
    bool has_real_orders;          /* the whole part has some too */
    bool may_put_off, has_put_off; /* races of writes whose values are not yet computed */
    const char *doubt;             /* why the excerpts do not verify the part, whatever becomes of the findings */
};

static uint64_t identity_of(const Finding *finding) {
    uint64_t identity = XXH3_64bits(KEY(finding->kind, finding->severity, finding->assumption));
    VEC_EACH (site, finding->sites) identity += XXH3_64bits(KEY(place_hash(&site->site)));
    return identity;
}

static bool is_confirmed(const Check *check, uint64_t finding) {
    return map_get(&check->queued, KEY(KEY_OF_CONFIRMED, finding, 0, 0));
}

/* Names a step in the same way in an excerpt and in the whole. */
static uint64_t key_of_stall(const Plan *plan, const PlanStep *step) {
    return XXH3_64bits(KEY(cta_of_actor(plan, step->actor), plan->actors.at[step->actor].index, (uintptr_t)step->op));
}

static void focus_on(Suspicions *suspicions, const Trail *trail) {
    const Plan *plan = trail->plan;
    VEC_EACH (cta, plan->ctas) {
        uint32_t cluster = *cta / plan->skeleton->cluster_size;
        bool is_known = false;
        VEC_EACH (known, suspicions->clusters) is_known |= *known == cluster;
        if (!is_known) VEC_PUSH(suspicions->arena, suspicions->clusters, cluster);
    }
    uint32_t delayed = trail->counterexample->delayed;
    if (delayed != NONE)
        map_add(suspicions->arena, &suspicions->stalls, KEY(key_of_stall(plan, step_at(trail, delayed))));
}

bool is_only_suspected(PartCheck *part, const Trail *trail, const Finding *finding) {
    Check *check = part->check;
    Suspicions *suspicions = part->suspicions;
    if (!suspicions) return false;
    uint64_t identity = identity_of(finding);
    if (!trail->plan->options.whole) {
        map_add(check->arena, &check->queued, KEY(KEY_OF_CONFIRMED, identity, 0, 0));
        return false;
    }
    /* An error that still lacks a witness may get one from this scenario. */
    bool is_settled = finding->severity != SEVERITY_ERROR || check->errors;
    if (is_settled && is_confirmed(check, identity)) return true;
    VEC_EACH (known, suspicions->findings)
        if (*known == identity) return true;
    if (suspicions->findings.count == MOST_SUSPICIONS) {
        suspicions->doubt = "there are many findings";
        return true;
    }
    VEC_PUSH(suspicions->arena, suspicions->findings, identity);
    focus_on(suspicions, trail);
    return true;
}

/* To compare two stored values takes all the arithmetic behind them, in every CTA. */
bool puts_off_comparison(PartCheck *part, const Collision *collision) {
    if (!part->suspicions || !part->suspicions->may_put_off) return false;
    if (collision->watched->flags & collision->rival->flags & IS_COMPARED) return false;
    part->suspicions->has_put_off = true;
    return true;
}

#define OTHER_ORDERS "the order of their steps may matter"

static void note_other_orders(PartCheck *part, const Plan *plan, const Outcome *outcome) {
    Suspicions *suspicions = part->suspicions;
    VEC_EACH (counterexample, outcome->counterexamples) {
        Trail trail = {plan, counterexample};
        Violation kind = counterexample->kind;
        if (kind == VIOLATION_UNKNOWN || kind == VIOLATION_INCOMPLETE) suspicions->doubt = OTHER_ORDERS;
        if (!is_alternative(part, &trail)) continue;
        suspicions->doubt = OTHER_ORDERS;
        if (suspicions->other_orders++ < MOST_OTHER_ORDERS) focus_on(suspicions, &trail);
    }
    if (!suspicions->doubt && late_accesses(plan->arena, plan, 1).count)
        suspicions->doubt = "a flag may show an old value";
}

/* Returns whether its outcome holds for any excerpt with the same ops. */
static bool search_excerpt(PartCheck *part, const Plan *whole, const Indexes *clusters) {
    Arena *arena = arena_new();
    enter_stage(STAGE_PLAN);
    const Plan *plan =
        plan_with(arena, whole->survey, clusters, false, (PlanOptions){.most_processes = SIZE_MAX, .whole = whole});
    bool was_settled = part->is_settled;
    part->is_settled = true;
    const Outcome *outcome = search_plan(part, plan);
    if (outcome) note_other_orders(part, plan, outcome);
    bool is_settled = part->is_settled && !whole->skeleton->apart.count;
    part->is_settled &= was_settled;
    arena_free(arena);
    return is_settled;
}

static void search_excerpts(PartCheck *part, const Plan *whole) {
    Suspicions *suspicions = part->suspicions;
    enter_stage(STAGE_SURVEY);
    Excerpts excerpts = choose_excerpts(whole->arena, whole);
    Map settled = {0};
    unsigned in_doubt = 0;
    for (size_t index = 0; index < excerpts.list.count; index++) {
        const Excerpt *excerpt = &excerpts.list.at[index];
        if (map_get(&settled, KEY(excerpt->self))) continue;
        if (suspicions->doubt && (index >= excerpts.with_races || ++in_doubt > MOST_SEARCHED_IN_DOUBT)) return;
        if (!may_go_on(part->check)) {
            suspicions->doubt = "time ran out";
            return;
        }
        if (search_excerpt(part, whole, &excerpt->clusters) && excerpt->self)
            map_add(whole->arena, &settled, KEY(excerpt->self));
    }
    if (excerpts.is_cut_short) suspicions->doubt = "they differ in too many ways";
}

static void search_whole(PartCheck *part, const Survey *survey) {
    Suspicions *suspicions = part->suspicions;
    Arena *arena = arena_new();
    enter_stage(STAGE_PLAN);
    Plan *plan = plan_with(arena, survey, part->clusters, false,
                           (PlanOptions){.most_processes = SIZE_MAX, .focus = &suspicions->clusters});
    VEC_EACH (step, plan->steps)
        if (!map_get(&suspicions->stalls, KEY(key_of_stall(plan, step)))) step->flags |= STEP_UNSTALLED;
    const Outcome *outcome = search_plan(part, plan);
    for (size_t index = 0; outcome && index < outcome->counterexamples.count; index++)
        suspicions->has_real_orders |= is_alternative(part, &(Trail){plan, &outcome->counterexamples.at[index]});
    /* A smaller part is searched in one piece next, which queues these and more. */
    if (outcome && plan->processes.count > MOST_PROCESSES && !survey->lines && !part->scenario->has_new_aparts)
        queue_alternatives(part, plan, outcome, part->fingerprint);
    arena_free(arena);
}

static void report_stops(Check *check, const Plan *whole) {
    const Skeleton *skeleton = whole->skeleton;
    VEC_EACH (step, whole->steps)
        if (step->kind == DO_STOP && step->op->kind == OP_STOP)
            add_obstacle(check, skeleton->faults.at[step->op->fault.index].message, site_of(skeleton, step->op));
}

static bool hangs(const Plan *whole) {
    VEC_EACH (step, whole->steps)
        if (!step->time) return !whole->survey->is_partial;
    return false;
}

bool suits_excerpts(const PartCheck *part) {
    const CheckOptions *options = part->check->options;
    const Skeleton *skeleton = part->scenario->survey.skeleton;
    size_t clusters = part->clusters->count;
    if (options->without & SHORTCUT_EXCERPTS || options->search != SEARCH_STALL || clusters < 2) return false;
    size_t warps = clusters * skeleton->cluster_size * skeleton->warps_per_cta;
    return options->even_if_small & SHORTCUT_EXCERPTS || (clusters >= FEWEST_CLUSTERS && warps >= FEWEST_WARPS);
}

/* With an error the verdict stands, and a large part has too many orders to end in one. Only a quick search is then
 * worth its time. */
static bool is_worth_one_piece(const PartCheck *part, const Plan *whole, const Suspicions *suspicions) {
    size_t most = part->check->errors || suspicions->has_real_orders ? MOST_PROCESSES : MOST_STALLED_PROCESSES;
    return whole->processes.count <= most && may_go_on(part->check);
}

static void search_and_confirm(PartCheck *part, const Plan *whole, Suspicions *suspicions) {
    part->suspicions = suspicions;
    search_excerpts(part, whole);
    if ((suspicions->clusters.count || hangs(whole)) && may_go_on(part->check)) search_whole(part, whole->survey);
    part->suspicions = NULL;
}

bool check_in_excerpts(PartCheck *part, const Survey *survey) {
    Check *check = part->check;
    Arena *arena = arena_new();
    enter_stage(STAGE_PLAN);
    const Plan *whole = plan_with(arena, survey, part->clusters, false,
                                  (PlanOptions){.most_processes = SIZE_MAX, .focus = &(Indexes){0}});
    check->has_blind_tickets |= whole->has_blind_tickets;
    part->is_settled &= !whole->has_rejections;
    Suspicions suspicions = {.arena = arena, .doubt = excerpts_fall_short(whole)};
    suspicions.may_put_off = check->extractor && !check->options->exhaustive;
    search_and_confirm(part, whole, &suspicions);
    if (suspicions.has_put_off && check->errors) {
        add_obstacle(check, "whether writes that race store the same value was not looked into", (Site){0});
    } else if (suspicions.has_put_off) {
        suspicions.may_put_off = false;
        search_and_confirm(part, whole, &suspicions);
    }
    VEC_EACH (finding, suspicions.findings)
        if (!is_confirmed(check, *finding)) suspicions.doubt = "some are ordered only through others";
    bool is_searched_again = check->must_restart || part->scenario->has_new_aparts;
    bool is_done = !suspicions.doubt || is_searched_again || !is_worth_one_piece(part, whole, &suspicions);
    if (is_done && suspicions.doubt && !is_searched_again) {
        report_stops(check, whole);
        const char *advice = may_go_on(check) ? "make the grid smaller" : "raise --timeout or make the grid smaller";
        add_obstacle(
            check,
            arena_printf(arena,
                         "%zu CTAs interact, and were searched only a few at a time, which is not enough: %s; %s",
                         whole->ctas.count, suspicions.doubt, advice),
            (Site){0});
    }
    arena_free(arena);
    return is_done;
}
