/* The order of the words is that of read_listing() in models/verifier.pml. */
#include "promela/listing.h"

#include "analysis/graph_plan.h"

#include <glib.h>
#include <xxhash.h>

/* A stall keeps more signals on their way than the undisturbed run has. */
enum { SPARE_FLIGHT = 6, FULL_FLIGHT = 32 };

/* Room for SPIN's own part of the state: this much, and so much for each process. */
enum { STATE_BASE = 1024, STATE_PER_PROCESS = 16 };

Room room_for_plan(const Plan *plan, bool full) {
    Room room = {.processes = (int32_t)plan->processes.count,
                 .warps = (int32_t)plan->actors.count,
                 .objects = (int32_t)plan->objects.count + 1,
                 .flag_writes = (int32_t)plan->flag_writes + 1,
                 .flight = (int32_t)MIN(plan->most_in_flight + (full ? FULL_FLIGHT : SPARE_FLIGHT), UINT8_MAX),
                 .steps = (int32_t)plan->steps.count,
                 .phases = 1,
                 .classes = (int32_t)plan->classes.count + 1,
                 .conflicts = (int32_t)plan->conflicts.count + 1};
    VEC_EACH (actor, plan->actors) room.sets += (int32_t)actor->sets.count;
    VEC_EACH (object, plan->objects) room.phases += (int32_t)object->phases;
    if (plan->graph) {
        room.steps += (int32_t)plan->edges.count + 2;
        room.phases = 3;
        room.flight = 2; /* its signals land at once */
    }
    room.state = STATE_BASE + STATE_PER_PROCESS * room.processes;
    return room;
}

typedef struct {
    Arena *arena;
    const Plan *plan;
    Listing listing;
} Lister;

static void add_word(Lister *lister, int64_t word) { VEC_PUSH(lister->arena, lister->listing.words, (int32_t)word); }
#define ADD_FIELD(field) add_word(lister, row.field);
#define AS_WORD(field) int64_t field;

static void list_warps(Lister *lister) {
    const Plan *plan = lister->plan;
    size_t sets = 0;
    add_word(lister, (int64_t)plan->actors.count);
    VEC_EACH (actor, plan->actors) {
        sets += actor->sets.count;
        add_word(lister, actor->cta);
        add_word(lister, actor->index);
        add_word(lister, (int64_t)sets);
    }
    VEC_EACH (actor, plan->actors)
        VEC_EACH (set, actor->sets) add_word(lister, *set);
}

static void list_objects(Lister *lister) {
    const Plan *plan = lister->plan;
    add_word(lister, (int64_t)plan->objects.count);
    VEC_EACH (object, plan->objects) {
        add_word(lister, local_cta(plan, object->cta));
        add_word(lister, object->capacity);
    }
}

static void list_classes(Lister *lister) {
    add_word(lister, (int64_t)lister->plan->classes.count);
    VEC_EACH (class, lister->plan->classes) {
        const struct {
            CLASS_FIELDS(AS_WORD)
        } row = {.event = class->traits.event,
                 .unit = class->traits.unit,
                 .space = class->traits.space,
                 .flags = class->traits.flags,
                 .writes_flag = class->traits.writes_flag,
                 .place = class->place,
                 .first_conflict = class->first_conflict,
                 .conflicts_end = class->conflicts_end};
        CLASS_FIELDS(ADD_FIELD)
    }
}

/* The knowledge that a rule demands on pain of an error, or else of a warning. */
static unsigned demanded(const Plan *plan, const Rule *rule, bool is_error) {
    unsigned mask = 0;
    for (const Demand *demand = rule->demands; demand->knowledge; demand++)
        if ((plan_policy(plan, demand->assumption) == POLICY_REPORT) == is_error) mask |= demand->knowledge;
    return mask;
}

static void list_conflicts(Lister *lister) {
    const Plan *plan = lister->plan;
    add_word(lister, (int64_t)plan->conflicts.count);
    VEC_EACH (conflict, plan->conflicts) {
        const Rule *rule = &plan->rules.at[conflict->rule];
        const struct {
            CONFLICT_FIELDS(AS_WORD)
        } row = {.later = conflict->later,
                 .required = demanded(plan, rule, true),
                 .wanted = demanded(plan, rule, false),
                 .same_lane = conflict->same_lane,
                 .within = conflict->within};
        CONFLICT_FIELDS(ADD_FIELD)
    }
}

static void list_steps(Lister *lister) {
    const Plan *plan = lister->plan;
    add_word(lister, (int64_t)plan->processes.count);
    VEC_EACH (process, plan->processes) {
        add_word(lister, process->actor);
        add_word(lister, process->end);
    }
    VEC_EACH (step, plan->steps) {
        const PlanStep row = *step;
        STEP_FIELDS(ADD_FIELD)
    }
}

static void list_graph(Lister *lister) {
    const Plan *plan = lister->plan;
    VEC_EACH (step, plan->steps) {
        add_word(lister, step->actor);
        add_word(lister, step->marks);
    }
    const uint32_t *kin = kin_of_classes(lister->arena, plan);
    for (size_t index = 0; index < plan->classes.count; index++) add_word(lister, kin[index]);
    const uint32_t *ahead = first_steps_ahead(lister->arena, plan);
    add_word(lister, (int64_t)plan->edges.count);
    VEC_EACH (edge, plan->edges) {
        add_word(lister, edge->from);
        add_word(lister, edge->to);
        add_word(lister, edge->end_step);
        add_word(lister, MIN(edge->first_step, ahead[edge->to]));
    }
}

Listing model_listing(Arena *arena, const Plan *plan) {
    Lister lister = {.arena = arena, .plan = plan};
    add_word(&lister, plan->skeleton->cluster_size);
    add_word(&lister, plan->flag_writes);
    list_warps(&lister);
    list_objects(&lister);
    list_classes(&lister);
    list_conflicts(&lister);
    list_steps(&lister);
    if (plan->graph) list_graph(&lister);
    Listing *listing = &lister.listing;
    XXH128_hash_t hash = XXH3_128bits_withSeed(listing->words.at, listing->words.count * sizeof *listing->words.at,
                                               plan->most_in_flight);
    listing->hash[0] = hash.low64;
    listing->hash[1] = hash.high64;
    return *listing;
}
