/* One process for each warp, unless its lanes block apart. Two steps of a warp are ordered only through the lanes that
 * they share, so a step goes to an agent whose last wait it truly follows, and waits for its lanes' other steps. */
#include "analysis/plan.h"

#include <glib.h>
#include <string.h>

/* How many of each agent's holding steps something follows. */
typedef struct {
    uint32_t of[WARP_SIZE];
} Clock;

typedef struct {
    Clock lanes[WARP_SIZE], agents[WARP_SIZE];
    Clock joined[WARP_SIZE]; /* by agent: the steps of the others that it has waited for */
    uint32_t last_agent[WARP_SIZE], last_place[WARP_SIZE];
    PlanSteps steps[WARP_SIZE];
    unsigned count;
} Split;

/* A step that may block, or that SPIN may stall, holds up those behind it. */
static bool holds_up(const PlanStep *step) {
    return step->kind == DO_TAKE || step->kind == DO_STOP || (has_phase(step) && step->kind != DO_SIGNAL);
}
static bool is_visible(const PlanStep *step) { return step->kind >= DO_TAKE; }

static bool runs_as_one(const Actor *actor) {
    Lanes following = ALL_LANES;
    VEC_EACH (step, actor->steps) {
        bool follows = step->lanes & following;
        if (!follows && is_visible(step)) return false;
        following = holds_up(step) ? step->lanes : follows ? following | step->lanes : following;
    }
    return true;
}

static bool follows_all(const Split *split, const Clock *step, unsigned agent) {
    for (unsigned other = 0; other < split->count; other++)
        if (split->agents[agent].of[other] > step->of[other]) return false;
    return true;
}

static void assign(Plan *plan, Split *split, const PlanStep *step) {
    Clock clock = {0};
    EACH_LANE (lane, step->lanes)
        for (unsigned agent = 0; agent < split->count; agent++)
            clock.of[agent] = MAX(clock.of[agent], split->lanes[lane].of[agent]);
    unsigned agent = 0;
    while (agent < split->count && !follows_all(split, &clock, agent)) agent++;
    if (agent == WARP_SIZE) agent = split->last_agent[__builtin_ctz(step->lanes)];
    split->count = MAX(split->count, agent + 1);
    Clock wanted = split->joined[agent];
    EACH_LANE (lane, step->lanes)
        wanted.of[split->last_agent[lane]] = MAX(wanted.of[split->last_agent[lane]], split->last_place[lane]);
    for (unsigned other = 0; other < split->count; other++)
        if (other != agent && wanted.of[other] > split->joined[agent].of[other])
            VEC_PUSH(plan->arena, split->steps[agent],
                     (PlanStep){.kind = DO_AFTER,
                                .lanes = step->lanes,
                                .actor = step->actor,
                                .object = (int32_t)other - (int32_t)agent,
                                .phase = (int32_t)wanted.of[other]});
    split->joined[agent] = wanted;
    VEC_PUSH(plan->arena, split->steps[agent], *step);
    for (unsigned other = 0; other < split->count; other++)
        clock.of[other] = MAX(clock.of[other], split->agents[agent].of[other]);
    clock.of[agent] += holds_up(step);
    split->agents[agent] = clock;
    EACH_LANE (lane, step->lanes) {
        split->lanes[lane] = clock;
        split->last_agent[lane] = agent;
        split->last_place[lane] = (uint32_t)split->steps[agent].count;
    }
}

static void add_agent(Plan *plan, uint32_t actor, const PlanSteps *steps) {
    Agent agent = {actor, (uint32_t)plan->steps.count, (uint32_t)(plan->steps.count + steps->count)};
    VEC_EACH (step, *steps) {
        VEC_PUSH(plan->arena, plan->steps, *step);
        VEC_LAST(plan->steps).agent = (uint32_t)plan->agents.count;
    }
    VEC_PUSH(plan->arena, plan->agents, agent);
}

void plan_agents(Plan *plan) {
    for (uint32_t index = 0; index < plan->actors.count; index++) {
        const Actor *actor = &plan->actors.at[index];
        if (runs_as_one(actor)) {
            add_agent(plan, index, &actor->steps);
            continue;
        }
        Split *split = NEW(plan->arena, Split);
        VEC_EACH (step, actor->steps) assign(plan, split, step);
        for (unsigned agent = 0; agent < split->count; agent++) add_agent(plan, index, &split->steps[agent]);
    }
}
