/* Each phrase starts with a verb in the singular, which reports/wording.h makes agree with its subject. */
#include "reports/explain/words.h"

#include "analysis/collisions.h"
#include "analysis/footprint.h"
#include "analysis/names.h"
#include "reports/wording.h"
#include <glib.h>

Who who_takes(const Plan *plan, const RoleNames *roles, const PlanStep *step) {
    const Actor *actor = &plan->actors.at[step->actor];
    Who who = {.cta = plan->ctas.at[actor->cta], .names_cta = plan->skeleton->ctas.count > 1, .roles = roles};
    if (actor->index == CTA_LIFETIME) return who;
    who.warps = LANE_BIT(actor->index);
    Lanes lanes = step->op && step->kind != DO_ACCESS ? step->op->lanes : step->lanes;
    if (lanes != actor->warp->lanes) who.lanes = lanes;
    return who;
}

const char *warp_words(const Explainer *explainer, const PlanStep *step) {
    Who who = who_takes(explainer->trail->plan, explainer->roles, step);
    who.lanes = 0;
    return who_text(explainer->arena, who);
}

const char *unit_words(const PlanStep *step) {
    if (step->kind != DO_SIGNAL) return NULL;
    return step->variant == UNIT_TENSOR_CORE ? "tensor core" : "copy engine";
}

const char *object_words(const Explainer *explainer, int32_t index) {
    Arena *arena = explainer->arena;
    const Plan *plan = explainer->trail->plan;
    const Object *object = &plan->objects.at[index];
    if (object->kind != OBJECT_MBARRIER) return object_name(arena, plan, (uint32_t)index);
    const RingPart *part = ring_part_at(explainer->rings, object->address);
    const char *name = mbarrier_name(arena, explainer->rings, plan->skeleton, object->address, !explainer->is_folded);
    const char *owner = plan->ctas.count > 1 ? arena_printf(arena, " of CTA %u", object->cta) : "";
    return arena_printf(arena, "%s%s%s", part && part->ring ? "" : "mbarrier ", name, owner);
}

const char *line_words(const Explainer *explainer, const Site *site) {
    Arena *arena = explainer->trail->plan->arena;
    const SourceLine *line = useful_line(arena, explainer->wrappers, site);
    return line ? frame_in_brief(arena, line) : arena_printf(arena, "PTX line %d", site->ptx_line);
}

static const char *access_words(Arena *arena, const Plan *plan, const PlanStep *step, const Op *op) {
    static const char *const verbs[] = {"", "reads", "writes", "updates"};
    const Shape *shape = shape_of(plan->skeleton, op);
    uint64_t first = UINT64_MAX;
    uint64_t end = 0;
    uint64_t bytes = 0;
    EACH_RUN (run, shape) {
        if (!(run->lanes & op->lanes)) continue;
        first = MIN(first, run_bytes(op->address, run).start);
        end = MAX(end, run_bytes(op->address, run).end);
        bytes += run->length;
    }
    bool is_remote = op->space != SPACE_GLOBAL && op->cta != cta_of_actor(plan, step->actor);
    const char *owner = is_remote ? arena_printf(arena, " of CTA %u", op->cta) : "";
    if (op->space == SPACE_TMEM)
        return arena_printf(arena, "%s TMEM columns %lu-%lu%s", verbs[op->mode], first / TMEM_LANES,
                            (end - 1) / TMEM_LANES, owner);
    const char *place = place_name(arena, plan->skeleton, op->space, first);
    if (op->flags & IS_MAP_READ) return arena_printf(arena, "starts a copy that reads the tensor map at %s", place);
    bytes = MIN(bytes, end - first); /* the runs of different lanes may overlap */
    if (op->flags & IS_UNCERTAIN)
        return arena_printf(arena, "%s up to %lu bytes from %s on%s, for some data", verbs[op->mode], bytes, place,
                            owner);
    return arena_printf(arena, "%s %lu bytes from %s on%s", verbs[op->mode], bytes, place, owner);
}

static const char *lifetime_words(const Explainer *explainer, const Traits *traits, const Op *op) {
    Arena *arena = explainer->arena;
    static const char *const verbs[] = {[EVENT_INIT] = "initializes",
                                        [EVENT_USE] = "uses",
                                        [EVENT_INVAL] = "invalidates",
                                        [EVENT_ALLOC] = "allocates",
                                        [EVENT_FREE] = "frees"};
    switch (traits->event) {
    case EVENT_START: return "starts";
    case EVENT_EXIT: return "exits";
    case EVENT_PAIRING: return "allocates together with its peer";
    case EVENT_RELINQUISH: return "gives up the right to allocate";
    case EVENT_ALLOC:
    case EVENT_FREE:
        return arena_printf(arena, "%s TMEM columns %lu-%lu", verbs[traits->event], op->address,
                            op->address + (uint64_t)op->tmem.columns - 1);
    default:
        return arena_printf(arena, "%s %s", op->kind == OP_SIGNAL ? "sends a signal to" : verbs[traits->event],
                            object_words(explainer, (int32_t)traits->subject));
    }
}

static const char *arrival_words(const Explainer *explainer, const PlanStep *step, const char *barrier) {
    Arena *arena = explainer->arena;
    if (!explainer->is_folded) barrier = arena_printf(arena, "%s in phase %d", barrier, step->phase);
    if (step->bytes < 0) return arena_printf(arena, "completes %d bytes on %s", -step->bytes, barrier);
    if (!step->amount) return arena_printf(arena, "expects %d bytes on %s", step->bytes, barrier);
    bool counts_lanes = step->amount == 1 || step->amount == __builtin_popcount(step->op->lanes);
    const char *count = counts_lanes ? "" : arena_printf(arena, ", with a count of %d", step->amount);
    const char *bytes = step->bytes ? arena_printf(arena, ", expecting %d bytes", step->bytes) : "";
    bool releases = step->order & ORDER_RELEASE || step->kind == DO_SIGNAL;
    return arena_printf(arena, "arrives on %s%s%s%s", barrier, count, bytes, releases ? "" : ", relaxed");
}

/* A picture has one row for the two halves of a bar.sync. */
static const char *barrier_words(const Explainer *explainer, const PlanStep *step, const char *barrier) {
    Arena *arena = explainer->arena;
    const Warp *warp = explainer->trail->plan->actors.at[step->actor].warp;
    const Op *op = step->op;
    const char *verb = step->kind == DO_BAR_WAIT ? "waits" : "arrives";
    if (op && explainer->is_folded && step->kind == DO_BAR_WAIT && op > warp->ops.at && op[-1].site == op->site) op--;
    if (!op || op->kind != OP_BAR_ARRIVE) return arena_printf(arena, "%s at %s", verb, barrier);
    const char *threads = op->bar.threads ? arena_printf(arena, ", for %d threads", op->bar.threads) : "";
    bool is_relaxed = op->address == CLUSTER_BARRIER && !(op->order & ORDER_RELEASE);
    return arena_printf(arena, "%s at %s%s%s", verb, barrier, threads, is_relaxed ? ", relaxed" : "");
}

/* For a step that says nothing of its op, as a fault does. */
static const char *op_words(Arena *arena, const Plan *plan, const PlanStep *step, const Op *op) {
    const Skeleton *skeleton = plan->skeleton;
    if (op->kind == OP_ACCESS && op->mode) return access_words(arena, plan, step, op);
    if (op->kind == OP_INIT)
        return arena_printf(arena, "initializes mbarrier %s", place_name(arena, skeleton, SPACE_SHARED, op->address));
    if (op->kind == OP_BAR_ARRIVE && op->address < CLUSTER_BARRIER)
        return arena_printf(arena, "arrives at barrier %lu", op->address);
    if (op->kind == OP_TMEM_ALLOC || op->kind == OP_TMEM_FREE)
        return arena_printf(arena, "%s %d TMEM columns", op->kind == OP_TMEM_FREE ? "frees" : "allocates",
                            op->tmem.columns);
    if (op->kind == OP_FAULT && skeleton->faults.at[op->fault.index].kind == KIND_REGISTER_RACE)
        return "touches the register too early";
    const char *opcode = skeleton->sites.at[op->site].opcode;
    return opcode && *opcode ? arena_printf(arena, "executes %s", opcode) : "breaks the rule here";
}

static const char *flag_verb(const Op *op) {
    if (op->mode == MODE_READ && op->flag.age) return "reads an old value of";
    if (op->flag.age) return "writes, behind a write that ran earlier,";
    if (op->flags & IS_SPINNING) return "polls";
    if (op->mode == MODE_READ) return "reads";
    return op->mode == MODE_WRITE ? "sets" : "updates";
}

const char *step_words(const Explainer *explainer, const PlanStep *step, const Op *op) {
    Arena *arena = explainer->arena;
    const Plan *plan = explainer->trail->plan;
    const char *object = has_object(step) ? object_words(explainer, step->object) : NULL;
    switch (step->kind) {
    case DO_ACCESS: {
        const Traits *traits = traits_of(plan, step);
        if (traits->event == EVENT_DATA) return access_words(arena, plan, step, op);
        return lifetime_words(explainer, traits, op);
    }
    case DO_FINISH: return step->flags & STEP_BY_USE ? "uses what was loaded" : "waits for earlier asynchronous work";
    case DO_TAKE: return arena_printf(arena, "asks for %d from %s", step->amount, object);
    case DO_GIVE: return arena_printf(arena, "gives %d back to %s", step->amount, object);
    case DO_INIT: return arena_printf(arena, "initializes %s", object);
    case DO_WAIT:
        if (explainer->is_folded) return arena_printf(arena, "waits on %s", object);
        if (!step->phase) return arena_printf(arena, "passes the new %s", object);
        return arena_printf(arena, "waits for phase %d of %s", step->phase - 1, object);
    case DO_PEEK:
    case DO_PROBE: return arena_printf(arena, "tests %s, with the answer %s", object, step->flags ? "yes" : "no");
    case DO_ARRIVE:
    case DO_SIGNAL: return arrival_words(explainer, step, object);
    case DO_BAR_ARRIVE:
    case DO_BAR_WAIT: return barrier_words(explainer, step, object);
    case DO_FLAG: return arena_printf(arena, "%s %s", flag_verb(op), object);
    default: return op ? op_words(arena, plan, step, op) : "exits";
    }
}

Site site_of(const Skeleton *skeleton, const Op *op) {
    if (op) return skeleton->sites.at[op->site];
    return skeleton->sites.count ? VEC_LAST(skeleton->sites) : (Site){.opcode = "exit"};
}
