#include "reports/explain/words.h"

#include "reports/wording.h"
#include "skeleton/role_names.h"
#include <glib.h>

/* A name that every warp has says nothing. Naming reads the whole skeleton, so it waits until there is a report. */
static const char *const *distinct_names(Arena *arena, const Plan *plan) {
    if (plan->role_names) return plan->role_names;
    RoleNames roles = role_names(plan->arena, plan->skeleton);
    const char **names = NEW_ARRAY(arena, const char *, WARP_SIZE);
    bool differ = false;
    EACH_LANE (warp, all_warps(plan->skeleton)) differ |= g_strcmp0(roles.of[warp], roles.of[0]) != 0;
    EACH_LANE (warp, differ ? all_warps(plan->skeleton) : 0)
        if (roles.of[warp]) names[warp] = arena_strdup(arena, roles.of[warp]);
    return ((Plan *)plan)->role_names = names;
}

Who who_takes(Arena *arena, const Plan *plan, const PlanStep *step) {
    const Actor *actor = &plan->actors.at[step->actor];
    Lanes lanes = step->op && step->kind != DO_ACCESS ? step->op->lanes : step->lanes;
    return (Who){plan->ctas.at[actor->cta], plan->skeleton->ctas.count > 1,
                 actor->index == CTA_LIFETIME ? 0 : LANE_BIT(actor->index),
                 !actor->warp || lanes == actor->warp->lanes ? 0 : lanes, distinct_names(arena, plan)};
}

static void append_ranges(GString *text, const char *noun, Lanes members) {
    if (!members) return;
    g_string_append_printf(text, "%s%s%s ", text->len ? " " : "", noun, members & (members - 1) ? "s" : "");
    const char *separator = "";
    EACH_LANE (first, members & ~(members << 1)) {
        unsigned last = first + (unsigned)__builtin_ctzll(~((uint64_t)members >> first)) - 1;
        g_string_append_printf(text, "%s%u", separator, first);
        if (last > first) g_string_append_printf(text, "-%u", last);
        separator = ",";
    }
}

static const char *numbers_text(Arena *arena, Who who) {
    g_autoptr(GString) text = g_string_new("");
    if (who.names_cta) g_string_append_printf(text, "CTA %u", who.cta);
    append_ranges(text, "warp", who.warps);
    append_ranges(text, "lane", who.lanes);
    return arena_strdup(arena, text->len ? text->str : "the CTA");
}

const char *who_text(Arena *arena, Who who) {
    if (!who.roles || !who.warps) return numbers_text(arena, who);
    Strings parts = {0};
    for (Lanes left = who.warps; left; left &= ~who.warps) {
        const char *name = who.roles[__builtin_ctz(left)];
        who.warps = 0;
        EACH_LANE (warp, left) who.warps |= (Lanes)(g_strcmp0(who.roles[warp], name) == 0) << warp;
        const char *numbers = numbers_text(arena, who);
        VEC_PUSH(arena, parts, name ? arena_printf(arena, "%s (%s)", name, numbers) : numbers);
    }
    return joined(arena, parts, ", ");
}

static const char *access_words(Arena *arena, const Plan *plan, const PlanStep *step, const Op *op) {
    static const char *const verbs[] = {"", "reads", "writes", "updates"};
    const Shape *shape = &plan->skeleton->shapes.at[op->access.shape];
    uint64_t first = UINT64_MAX, end = 0, bytes = 0;
    for (const Run *run = shape->runs; run < shape->runs + shape->count; run++) {
        if (!(run->lanes & op->lanes)) continue;
        first = MIN(first, op->address + (uint64_t)run->offset);
        end = MAX(end, op->address + (uint64_t)run->offset + run->length);
        bytes += run->length;
    }
    bool is_remote = op->space != SPACE_GLOBAL && op->cta != cta_of_actor(plan, step->actor);
    const char *owner = is_remote ? arena_printf(arena, " of CTA %u", op->cta) : "";
    if (op->space == SPACE_TMEM)
        return arena_printf(arena, "%s TMEM columns %lu-%lu%s", verbs[op->mode], first / TMEM_LANES,
                            (end - 1) / TMEM_LANES, owner);
    const char *place = place_name(arena, plan->skeleton, op->space, first);
    if (op->flags & IS_MAP_READ) return arena_printf(arena, "starts a copy that reads the tensor map at %s", place);
    return arena_printf(arena, "%s %s%lu bytes from %s on%s%s", verbs[op->mode],
                        op->flags & IS_UNCERTAIN ? "up to " : "", MIN(bytes, end - first), place, owner,
                        op->flags & IS_UNCERTAIN ? ", for some data" : "");
}

static const char *lifetime_words(Arena *arena, const Plan *plan, const Traits *traits, const Op *op) {
    static const char *const verbs[] = {[EVENT_INIT] = "initializes",
                                        [EVENT_USE] = "uses",
                                        [EVENT_INVAL] = "invalidates",
                                        [EVENT_ALLOC] = "allocates",
                                        [EVENT_FREE] = "frees"};
    switch ((AccessEvent)traits->event) {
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
                            object_name(arena, plan, traits->subject));
    }
}

static const char *arrival_words(Arena *arena, const PlanStep *step, const char *barrier) {
    const char *count = step->amount == 1 ? "arrives" : arena_printf(arena, "arrives %d times", step->amount);
    if (step->tx < 0)
        return arena_printf(arena, "completes %d bytes on %s in phase %d", -step->tx, barrier, step->phase);
    if (!step->amount) return arena_printf(arena, "expects %d bytes on %s in phase %d", step->tx, barrier, step->phase);
    return arena_printf(arena, "%s on %s in phase %d%s%s", count, barrier, step->phase,
                        step->tx ? arena_printf(arena, ", expecting %d bytes", step->tx) : "",
                        step->order & ORDER_RELEASE || step->kind == DO_SIGNAL ? "" : ", relaxed");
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
    return op->mode == MODE_READ ? "reads" : op->mode == MODE_WRITE ? "sets" : "updates";
}

const char *step_words(Arena *arena, const Plan *plan, const PlanStep *step, const Op *op) {
    const char *object = step->kind >= DO_INIT ? object_name(arena, plan, (uint32_t)step->object) : NULL;
    switch ((StepKind)step->kind) {
    case DO_ACCESS: {
        const Traits *traits = &plan->classes.at[step->object].traits;
        return traits->event == EVENT_DATA ? access_words(arena, plan, step, op)
                                           : lifetime_words(arena, plan, traits, op);
    }
    case DO_FINISH: return step->more & MORE_BY_USE ? "uses what was loaded" : "waits for earlier asynchronous work";
    case DO_TAKE: return arena_printf(arena, "asks for %d from %s", step->amount, object);
    case DO_GIVE: return arena_printf(arena, "gives %d back to %s", step->amount, object);
    case DO_WAIT:
        return step->phase ? arena_printf(arena, "waits for phase %d of %s", step->phase - 1, object)
                           : arena_printf(arena, "passes the new %s", object);
    case DO_PEEK:
    case DO_PROBE: return arena_printf(arena, "tests %s, with the answer %s", object, step->more ? "yes" : "no");
    case DO_ARRIVE:
    case DO_SIGNAL: return arrival_words(arena, step, object);
    case DO_BAR_ARRIVE:
        return arena_printf(arena, "arrives at %s%s", object,
                            step->tx ? arena_printf(arena, ", for %d threads", step->tx) : "");
    case DO_BAR_WAIT: return arena_printf(arena, "waits at %s", object);
    case DO_FLAG: return arena_printf(arena, "%s %s", flag_verb(op), object);
    default: return op ? op_words(arena, plan, step, op) : "exits";
    }
}

Site site_of(const Skeleton *skeleton, const Op *op) {
    if (op) return skeleton->sites.at[op->site];
    return skeleton->sites.count ? VEC_LAST(skeleton->sites) : (Site){.opcode = "exit"};
}
