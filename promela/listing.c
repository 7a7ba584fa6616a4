#include "promela/listing.h"

#include <glib.h>
#include <xxhash.h>

enum { SPARE_FLIGHT = 6, FULL_FLIGHT = 32 };

/* As numbered in models/steps.pml. */
enum { MODEL_CLUSTER = 1, MODEL_WEAK = 3, SAME_LANE = 256, WITHIN = 512 };
enum { COLLECTIVE = 4, MAP_READ = 8, BARRIER_INIT = 16, FLAG_WRITE = 32, ONE_ACTION = 64 };

/* The fields of a step that its macro takes. */
enum { ORDERING = 1, VARIANT = 2, MORE = 4, OBJECT = 8, TURN = 16, AMOUNT = 32, TX = 64 };
enum { PHASED = ORDERING | OBJECT | TURN, COUNTED = PHASED | AMOUNT | TX };
static const uint8_t fields_of[] = {[DO_ACCESS] = OBJECT | TURN,
                                    [DO_FINISH] = VARIANT | MORE | TURN,
                                    [DO_FENCE] = ORDERING | VARIANT | MORE | OBJECT,
                                    [DO_AFTER] = OBJECT | TURN,
                                    [DO_FAULT] = MORE,
                                    [DO_INIT] = OBJECT | AMOUNT,
                                    [DO_PEEK] = OBJECT | TURN,
                                    [DO_TAKE] = MORE | OBJECT | AMOUNT,
                                    [DO_GIVE] = OBJECT | AMOUNT,
                                    [DO_WAIT] = PHASED,
                                    [DO_PROBE] = PHASED | MORE,
                                    [DO_ARRIVE] = COUNTED | MORE,
                                    [DO_SIGNAL] = COUNTED | VARIANT | MORE,
                                    [DO_BAR_ARRIVE] = COUNTED | MORE,
                                    [DO_BAR_WAIT] = PHASED | AMOUNT,
                                    [DO_FLAG] = COUNTED | MORE};

Sizes model_sizes(const Plan *plan, bool full) {
    Sizes sizes = {.agents = (int32_t)plan->processes.count,
                   .warps = (int32_t)plan->actors.count,
                   .cluster_size = (int32_t)plan->skeleton->cluster_size,
                   .steps = (int32_t)plan->steps.count,
                   .objects = (int32_t)plan->objects.count + 1,
                   .turns = 1,
                   .classes = (int32_t)plan->classes.count,
                   .conflicts = (int32_t)plan->conflicts.count,
                   .rules = (int32_t)plan->rules.count + 1,
                   .flag_writes = (int32_t)plan->flag_writes + 1,
                   .flight = (int32_t)MIN(plan->most_in_flight + (full ? FULL_FLIGHT : SPARE_FLIGHT), UINT8_MAX)};
    VEC_EACH (actor, plan->actors) sizes.sets += (int32_t)actor->sets.count;
    VEC_EACH (object, plan->objects) sizes.turns += (int32_t)object->phases;
    VEC_EACH (step, plan->steps) {
        sizes.fences |= step->kind == DO_FENCE && step->variant <= FENCE_MBARRIER_INIT;
        sizes.warpgroups |= step->kind == DO_COMMIT;
    }
    return sizes;
}

unsigned rule_mask(const Plan *plan, const Rule *rule, bool is_error) {
    unsigned mask = 0;
    for (const Demand *demand = rule->demands; demand->knowledge; demand++)
        if ((plan_policy(plan, demand->assumption) == POLICY_REPORT) == is_error) mask |= demand->knowledge;
    return mask;
}

static void add_row(Arena *arena, Listing *listing, const int64_t *row, size_t count) {
    for (size_t index = 0; index < count; index++) VEC_PUSH(arena, listing->words, (int32_t)row[index]);
}
#define ROW(...) add_row(arena, listing, (int64_t[]){__VA_ARGS__}, LENGTH(((int64_t[]){__VA_ARGS__})))

static Unit model_unit(Unit unit) { return unit == UNIT_ST_ASYNC ? UNIT_COPY : unit; }

static void list_step(Arena *arena, Listing *listing, const PlanStep *step) {
    unsigned fields = fields_of[step->kind];
    int order = step->kind == DO_SIGNAL ? ORDER_RELEASE : step->kind == DO_BAR_WAIT ? ORDER_ACQUIRE : step->order;
    int scope = step->kind == DO_SIGNAL ? MODEL_CLUSTER : step->scope ? step->scope - SCOPE_CTA : MODEL_WEAK;
    int variant = step->kind == DO_FENCE ? step->variant : (int)model_unit(step->variant);
#define IF_TAKEN(field, value) (fields & (field) ? (value) : 0)
    ROW(step->kind, IF_TAKEN(ORDERING, order), IF_TAKEN(ORDERING, scope), IF_TAKEN(VARIANT, variant),
        IF_TAKEN(MORE, step->flags), step->kind == DO_AFTER ? ALL_LANES : step->lanes, IF_TAKEN(OBJECT, step->object),
        IF_TAKEN(TURN, step->phase), IF_TAKEN(AMOUNT, step->amount), IF_TAKEN(TX, step->bytes));
}

static unsigned model_traits(const Traits *traits) {
    return traits->space | (traits->flags & IS_ONE_ACTION ? COLLECTIVE | ONE_ACTION : 0) |
           (traits->flags & IS_COLLECTIVE ? COLLECTIVE : 0) | (traits->flags & IS_MAP_READ ? MAP_READ : 0) |
           (traits->event == EVENT_INIT ? BARRIER_INIT
            : traits->writes_flag       ? FLAG_WRITE
                                        : 0);
}

static void list_plan(Arena *arena, Listing *listing, const Plan *plan) {
    VEC_EACH (actor, plan->actors) {
        ROW(actor->cta, actor->index % WARP_SIZE, (int64_t)actor->sets.count);
        VEC_EACH (set, actor->sets) ROW(*set);
    }
    int64_t turns = 0;
    VEC_EACH (object, plan->objects) {
        ROW(local_cta(plan, object->cta), turns, object->capacity);
        turns += object->phases;
    }
    VEC_EACH (rule, plan->rules) ROW(rule_mask(plan, rule, true), rule_mask(plan, rule, false));
    VEC_EACH (class, plan->classes)
        ROW(model_unit(class->traits.unit), model_traits(&class->traits), class->place, class->first_conflict);
    VEC_EACH (conflict, plan->conflicts)
        ROW(conflict->later, conflict->rule | (conflict->same_lane ? SAME_LANE : conflict->within ? WITHIN : 0));
    VEC_EACH (agent, plan->processes) {
        ROW(agent->actor, agent->end - agent->first);
        for (uint32_t index = agent->first; index < agent->end; index++)
            list_step(arena, listing, &plan->steps.at[index]);
    }
}

Listing model_listing(Arena *arena, const Plan *plan) {
    Listing listing = {.sizes = model_sizes(plan, false)};
    list_plan(arena, &listing, plan);
    XXH128_hash_t hash = XXH3_128bits_withSeed(listing.words.at, listing.words.count * sizeof *listing.words.at,
                                               XXH3_64bits(&listing.sizes, sizeof listing.sizes));
    listing.hash[0] = hash.low64, listing.hash[1] = hash.high64;
    return listing;
}
