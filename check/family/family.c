/* The children of a scenario are checked one after another, those in the tail stream last. That is one real order, and
 * if no two grids race, then every other order gives each the same memory. */
#include "check/family/family.h"

#include "base/demangle.h"
#include "check/extraction.h"
#include "check/family/legacy.h"
#include "check/family/merging.h"
#include "check/family/rivals.h"
#include "launch/device.h"
#include "launch/usage.h"
#include "reports/json_read.h"
#include "reports/remarks.h"
#include "reports/render.h"
#include "reports/wording.h"
#include <glib.h>

enum { MOST_GRIDS = 2048, DEEPEST_CHILD = 64, MOST_OBSTACLES = 12 };
/* What a larger grid stores is not computed, and is unknown to those after it. */
enum { MOST_THREADS_FOR_STORES = 1 << 16 };

typedef struct {
    Diag *diag;
    const PtxModule *module;
    CheckOptions options;
    const EffectsRequest *request;
    Arena *arena;          /* of the next two */
    Intervals contested;   /* as the grids are checked with */
    Intervals all_updated; /* with those that have turned up since */
    size_t grids;
    unsigned depth;
} Family;

/* What the check of one grid and its descendants gives. */
typedef struct {
    Report report;
    Effects effects;
} Outcome;

/* One grid whose own check is done. */
typedef struct {
    Arena *arena;
    Family *family;
    const Subject *subject;
    const Kin *kin;
    const Nursery *nursery;
    Outcome *outcome; /* which its descendants join */
} Parent;

static Outcome check_grid(Arena *arena, Family *family, const Subject *subject, const Intervals *freed);

bool may_have_family(Arena *arena, const Subject *subject) {
    return subject->kernel && !subject->launch->members.count &&
           kernel_usage(arena, subject->kernel).calls_device_runtime;
}

static void give_up(const Parent *parent, const char *why, Site site) {
    Outcome *outcome = parent->outcome;
    outcome->effects.is_complete = false;
    if (outcome->report.obstacles.count < MOST_OBSTACLES) remark_obstacle(parent->arena, &outcome->report, why, site);
}

/* NULL if there is none. */
static const char *reason_not_to_check(const Parent *parent, const Child *child, Launch *launch) {
    const Family *family = parent->family;
    if (family->grids >= MOST_GRIDS)
        return arena_printf(parent->arena, "the launch has more than the %d grids that are followed", MOST_GRIDS);
    if (family->depth >= DEEPEST_CHILD)
        return arena_printf(parent->arena, "launches are nested deeper than the %d that are followed", DEEPEST_CHILD);
    if (g_get_monotonic_time() >= family->options.deadline) return "time ran out before this child; raise --timeout";
    for (int axis = 0; axis < 3; axis++)
        if (!launch->grid[axis] || !launch->block[axis])
            return "a GPU refuses this launch, whose grid or block is empty";
    Diag refusal = {0};
    if (launch_complete_shape(parent->arena, &refusal, launch, family->module, child->launch.kernel))
        return arena_printf(parent->arena, "a GPU refuses this launch: %s", diag_cause(&refusal));
    if (launch->shared + kernel_usage(parent->arena, child->launch.kernel).static_shared > DEVICE_DEFAULT_SHARED)
        return "a GPU refuses this launch unless the host has opted in to over 48 KiB of shared memory, which is not "
               "followed";
    return NULL;
}

/* A check leaves much behind, so only its outcome is kept. */
static Outcome check_in_own_arena(const Parent *parent, const Subject *subject, const Intervals *freed) {
    Family *family = parent->family;
    Arena *scratch = arena_within(parent->arena);
    family->depth++;
    Outcome outcome = check_grid(scratch, family, subject, freed);
    family->depth--;
    if (family->diag->failed) return (Outcome){0};
    Outcome kept = {report_from_own_json(parent->arena, report_render(scratch, &outcome.report, FORMAT_JSON)),
                    effects_from_text(parent->arena, effects_to_text(scratch, &outcome.effects))};
    arena_free(scratch);
    return kept;
}

static void take_report(const Parent *parent, const Brood *brood, const Child *child, const Report *own) {
    Arena *arena = parent->arena;
    const char *name = demangle_briefly(arena, child->launch.kernel->name);
    Report more = {.notes = own->notes};
    memcpy(more.relied_on, own->relied_on, sizeof more.relied_on);
    VEC_EACH (finding, own->findings) {
        /* The size of a child is not the user's choice. */
        if (finding->kind == KIND_LAUNCH_TOO_SMALL) continue;
        if (finding_fails(finding) && !brood->is_real) {
            give_up(parent,
                    arena_printf(arena, "if any input launches %s so, it has an error: %s", name, finding->message),
                    *finding_site(finding));
            continue;
        }
        VEC_PUSH(arena, finding->notes,
                 arena_printf(arena, "within the child %s that %s launches at %s: %s", name, launcher_of(arena, child),
                              line_in_brief(arena, &child->site), own->launch));
        VEC_PUSH(arena, more.findings, *finding);
    }
    VEC_EACH (obstacle, own->obstacles)
        give_up(parent, obstacle->message, obstacle->site.ptx_line ? obstacle->site : child->site);
    add_to_report(arena, &parent->outcome->report, &more);
}

/* Returns the child's footprint. */
static Footprint check_child(const Parent *parent, const Brood *brood, const Child *child, Legacy *legacy) {
    const ChildLaunch *given = &child->launch;
    Launch launch = legacy->launch;
    launch.kernel = given->kernel->name;
    launch.shared = given->shared;
    launch.arguments = given->arguments;
    memcpy(launch.grid, given->grid, sizeof launch.grid);
    memcpy(launch.block, given->block, sizeof launch.block);
    const char *reason = reason_not_to_check(parent, child, &launch);
    if (reason) {
        give_up(parent, reason, child->site);
        return (Footprint){0};
    }
    Subject subject = {parent->family->module, given->kernel, &launch, .is_order_checked = true};
    Outcome own = check_in_own_arena(parent, &subject, &legacy->freed);
    if (parent->family->diag->failed) return (Footprint){0};
    take_report(parent, brood, child, &own.report);
    Footprint footprint = own.effects.footprints.at[0];
    legacy_add_blocks(legacy, &own.effects.allocated);
    legacy_write(legacy, launch.kernel, &footprint.all.written, &own.effects.stores);
    intervals_unite(parent->arena, &legacy->freed, &own.effects.freed);
    effects_add_child(parent->arena, &parent->outcome->effects, &own.effects, brood);
    return footprint;
}

/* What a grid with an error or an obstacle leaves is not known, so nothing after it can be checked. */
static bool is_sound_so_far(const Parent *parent) {
    const Outcome *outcome = parent->outcome;
    return !parent->family->diag->failed && outcome->effects.is_complete &&
           report_verdict(&outcome->report) == VERDICT_VERIFIED;
}

static Legacy legacy_of(const Parent *parent, const Brood *brood) {
    Arena *arena = parent->arena;
    const Launch *launch = parent->subject->launch;
    bool has_conditions = !brood->needs_no_data || parent->outcome->report.relied_on[ASSUME_ASSERTS_HOLD];
    Legacy legacy = legacy_new(arena, launch, &parent->nursery->memory, has_conditions);
    Intervals written = {0};
    VEC_EACH (own, brood->accesses)
        if (own->kind->mode != MODE_READ) intervals_add(arena, &written, own->bytes);
    intervals_tidy(&written);
    legacy_write(&legacy, parent->subject->kernel->name, &written, &brood->stores);
    intervals_unite(arena, &legacy.freed, &parent->kin->freed);
    intervals_unite(arena, &legacy.freed, &brood->freed);
    return legacy;
}

/* Returns what the scenario and its children leave in memory. */
static Stores check_brood(const Parent *parent, const Brood *brood) {
    Family *family = parent->family;
    Legacy legacy = legacy_of(parent, brood);
    /* The children of earlier scenarios have taken some addresses. */
    legacy_add_blocks(&legacy, &parent->outcome->effects.allocated);
    Footprint *footprints = NEW_ARRAY(parent->arena, Footprint, brood->children.count);
    const Child *unchecked = NULL;
    for (int is_tail = false; is_tail <= true; is_tail++)
        VEC_EACH (child, brood->children) {
            if ((child->launch.stream == TAIL_STREAM) != is_tail || unchecked) continue;
            if (is_sound_so_far(parent))
                footprints[child - brood->children.at] = check_child(parent, brood, child, &legacy);
            else
                unchecked = child;
        }
    Intervals updated = {0};
    find_rivals(parent->arena, parent->subject->kernel->name, brood, footprints, &parent->outcome->report, &updated);
    intervals_unite(family->arena, &family->all_updated, &updated);
    if (unchecked && !parent->outcome->report.obstacles.count)
        give_up(parent, "this child comes after an error, and is not checked", unchecked->site);
    return legacy_stores(&legacy);
}

static void check_broods(const Parent *parent) {
    const Nursery *nursery = parent->nursery;
    Effects *effects = &parent->outcome->effects;
    Site first_launch = nursery->broods.at->children.at->site;
    if (nursery->has_grid_control)
        give_up(parent, "griddepcontrol is not followed in a kernel that launches kernels", first_launch);
    /* The grid's threads may all have exited while its children still read. */
    effects->footprints.at->triggers = true;
    bool has_stores = nursery->broods.count < nursery->scenarios;
    VEC_EACH (brood, nursery->broods) {
        Stores stores = check_brood(parent, brood);
        effects->stores = has_stores ? agreeing_stores(parent->arena, &effects->stores, &stores) : stores;
        has_stores = true;
    }
}

static EffectsRequest request_for(Arena *arena, const Family *family, const Launch *launch) {
    EffectsRequest request = {.wants_footprints = true, .awaited = family->request->awaited};
    uint64_t threads = (uint64_t)launch_ctas(launch) * launch->block[0] * launch->block[1] * launch->block[2];
    if (threads <= MOST_THREADS_FOR_STORES) intervals_add(arena, &request.kept, (Interval){GLOBAL_START, GLOBAL_END});
    return request;
}

static void find_own_blocks(Arena *arena, const Launch *launch, const Buffers *memory, Intervals *blocks) {
    uint64_t inherited_end = LAUNCH_HEAP.start;
    VEC_EACH (buffer, launch->buffers)
        if (interval_holds(LAUNCH_HEAP, buffer->address))
            inherited_end = MAX(inherited_end, buffer->address + buffer->size);
    VEC_EACH (buffer, *memory)
        if (interval_holds((Interval){inherited_end, LAUNCH_HEAP.end}, buffer->address))
            intervals_add(arena, blocks, interval_at(buffer->address, buffer->size));
    intervals_tidy(blocks);
}

static Outcome check_grid(Arena *arena, Family *family, const Subject *subject, const Intervals *freed) {
    family->grids++;
    Kin kin = {*freed, family->contested};
    Nursery nursery = {arena, &kin, .in_lock_step = is_lock_step(&family->options.policies, subject->launch->arch)};
    Observer observer = nursery_observer(&nursery);
    Subject watched = *subject;
    watched.observer = &observer;
    EffectsRequest request = request_for(arena, family, subject->launch);
    Outcome outcome = {0};
    if (!check_with_effects(arena, family->diag, &watched, &family->options, &request, &outcome.report,
                            &outcome.effects))
        return outcome;
    find_own_blocks(arena, subject->launch, &nursery.memory, &outcome.effects.allocated);
    outcome.effects.freed = nursery.freed;
    Parent parent = {arena, family, subject, &kin, &nursery, &outcome};
    if (nursery.broods.count) check_broods(&parent);
    if (family->depth && nursery.scenarios > 1 && outcome.effects.freed.count)
        give_up(&parent, "a child that frees blocks is followed only if it has one scenario", (Site){0});
    return outcome;
}

bool check_family(Arena *arena, Diag *diag, const Subject *subject, const CheckOptions *options,
                  const EffectsRequest *request, Report *report, Effects *effects) {
    Family family = {diag, subject->module, *options, request, .arena = arena};
    family.options.deadline = deadline_of(options);
    /* Those passes add or drop barriers, and each barrier may order a launch. */
    family.options.without |= SHORTCUT_PASSES;
    Outcome outcome;
    do {
        intervals_unite(arena, &family.contested, &family.all_updated);
        family.grids = 0;
        outcome = check_grid(arena, &family, subject, &(Intervals){0});
        intervals_unite(arena, &family.all_updated, &family.contested);
    } while (!diag->failed && intervals_size(&family.all_updated) > intervals_size(&family.contested));
    if (diag->failed) return false;
    *report = outcome.report;
    *effects = outcome.effects;
    if (family.grids > 1)
        remark_note(arena, report,
                    arena_printf(arena, "the check covers %s", counted(arena, family.grids - 1, "child grid")));
    if (family.contested.count && report->obstacles.count)
        remark_note(arena, report,
                    "the results of atomics on bytes that several grids update at once are not modelled");
    effects_leave_family(arena, effects, request);
    return true;
}
