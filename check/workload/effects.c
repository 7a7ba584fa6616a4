/* Watches a check, and adds up what each of its scenarios does to global memory. */
#include "check/workload/effects.h"

#include "analysis/footprint.h"
#include "analysis/plan.h"
#include "skeleton/inlining.h"
#include <glib.h>
#include <string.h>

/* So many uncertain accesses of one line are put to the solver. */
enum { MOST_QUESTIONS = 4 };
enum { SCENARIOS_BEFORE_CALLING_OFF = 4 };

/* An access while its bytes are being collected. */
typedef struct {
    Access access;
    uint32_t member;
    Intervals now;    /* what it is sure to touch in this scenario */
    Intervals always; /* the same, in all scenarios so far */
    unsigned questions;
} Tally;

typedef struct {
    Arena *arena;
    const Launch *launch;
    const EffectsRequest *request;
    const Observer *other; /* may be NULL */
    Effects effects;
    VEC(Tally) tallies;
    Map tally_index; /* to 1 + an index */
    size_t scenarios;
    bool has_hung;
    bool has_left_out_clusters;

    /* The scenario at hand */
    Extractor *extractor;
    const Extraction *extraction;
} Watcher;

/* An op with its owner. */
typedef struct {
    const Op *op;
    uint32_t cta, warp;
} Deed;

Interval access_surely_touches(const Access *access, const Intervals *bytes) {
    Interval common = intervals_first_common(bytes, &access->witnessed);
    if (!common.end) common = intervals_first_common(bytes, &access->certain);
    if (!common.end && access->somewhere.end && intervals_cover(bytes, access->somewhere)) return access->somewhere;
    return common;
}

/* The data of two launches is not matched up, so one of the accesses must happen whatever the data. */
Interval accesses_surely_meet(const Access *a, const Access *b) {
    Interval bytes = access_surely_touches(b, &a->certain);
    return bytes.end ? bytes : access_surely_touches(a, &b->certain);
}

const char *access_verb(const Access *access) {
    static const char *const verbs[] = {"", "reads", "writes", "updates"};
    return verbs[access->mode];
}

const char *access_noun(const Access *access) {
    static const char *const nouns[] = {"", "a read", "a write", "an update"};
    return nouns[access->mode];
}

static uint32_t member_of(const Watcher *watcher, uint32_t cta) {
    const LaunchMember *member = launch_member_at(watcher->launch, cta);
    return member ? (uint32_t)(member - watcher->launch->members.at) : 0;
}

/* The operation and the type, as in "add.f32". A sum of integers is the same with or without a sign. */
static uint32_t operation_of(const Op *op, const char *opcode) {
    if (op->mode != MODE_UPDATE || !op->access.likeness) return 0;
    static const char *const operations[] = {"add", "and", "or", "xor", "min", "max", "inc", "dec", NULL};
    g_auto(GStrv) parts = g_strsplit(opcode, ".", -1);
    char *type = parts[g_strv_length(parts) - 1];
    for (char **part = parts; *part; part++) {
        if (!g_strv_contains(operations, *part)) continue;
        if (g_str_equal(*part, "add") && type[0] == 's') type[0] = 'u';
        return (g_str_hash(*part) * 31 + g_str_hash(type)) | 1;
    }
    return 0;
}

Access access_of_op(const Extractor *extractor, const Extraction *extraction, const Op *op) {
    Site site = extraction->skeleton->sites.at[op->site];
    return (Access){.site = site,
                    .mode = op->mode,
                    .scope = op->scope,
                    .reaches_system = extractor_reaches_system(extractor, op->site),
                    .steers = op->mode == MODE_UPDATE && extractor_follows_result(extractor, op->site),
                    .is_async = uses_async_proxy(op->unit),
                    .is_noncoherent = op->flags & IS_NONCOHERENT,
                    .operation = operation_of(op, site.opcode)};
}

static Tally *tally_for(Watcher *watcher, Deed deed, bool is_early) {
    const Op *op = deed.op;
    uint32_t member = member_of(watcher, deed.cta);
    uint32_t *by_site = map_slot(watcher->arena, &watcher->tally_index, KEY(member, op->site, op->mode, is_early));
    if (*by_site) return &watcher->tallies.at[*by_site - 1];
    /* The copies of an unrolled line share one. */
    Site site = watcher->extraction->skeleton->sites.at[op->site];
    uint32_t *by_line = map_slot(watcher->arena, &watcher->tally_index,
                                 KEY(member, place_hash(&site), g_str_hash(site.opcode), op->mode, is_early));
    if (!*by_line) {
        const LaunchMember *own = launch_member_at(watcher->launch, deed.cta);
        Access access = access_of_op(watcher->extractor, watcher->extraction, op);
        access.cta = own ? deed.cta - own->first_cta : deed.cta;
        access.warp = deed.warp;
        access.is_early = is_early;
        VEC_PUSH(watcher->arena, watcher->tallies, (Tally){.access = access, .member = member});
        *by_line = (uint32_t)watcher->tallies.count;
    }
    uint32_t number = *by_line;
    *map_slot(watcher->arena, &watcher->tally_index, KEY(member, op->site, op->mode, is_early)) = number;
    return &watcher->tallies.at[number - 1];
}

static bool has_witness(const Watcher *watcher, Value condition) {
    Value inputs = extractor_inputs_of(watcher->extractor, watcher->extraction, condition, known(0));
    return extractor_witness(watcher->extractor, watcher->arena, inputs, &(Strings){0});
}

/* Looks for data with which one lane of an uncertain access happens. An access meets itself whenever it does. */
static void find_witness(Watcher *watcher, Tally *tally, const Op *op, Lanes lanes) {
    if (tally->access.somewhere.end || tally->questions++ >= MOST_QUESTIONS) return;
    Op one_lane = *op;
    one_lane.lanes = lanes & -lanes;
    Value condition = known(1);
    const char *obstacle;
    Possibility answer = extractor_collide(watcher->extractor, watcher->arena, watcher->extraction, &one_lane,
                                           &one_lane, false, &condition, &obstacle);
    if (answer != POSSIBLE || !has_witness(watcher, condition)) return;
    const Shape *shape = shape_of(watcher->extraction->skeleton, op);
    EACH_RUN (run, shape)
        if (run->lanes & one_lane.lanes) tally->access.somewhere = run_bytes(op->address, run);
}

static void add_access(Watcher *watcher, Deed deed, Lanes lanes, bool is_early) {
    if (!lanes) return;
    const Op *op = deed.op;
    Tally *tally = tally_for(watcher, deed, is_early);
    bool is_uncertain = op->flags & IS_UNCERTAIN;
    Intervals *bytes = is_uncertain ? &tally->access.possible : &tally->now;
    const Shape *shape = shape_of(watcher->extraction->skeleton, op);
    EACH_RUN (run, shape)
        if (run->lanes & lanes) intervals_add(watcher->arena, bytes, run_bytes(op->address, run));
    if (is_uncertain) find_witness(watcher, tally, op, lanes);
}

static Lanes lanes_past_wait(const Watcher *watcher, const Op *op) {
    return map_get(&watcher->extraction->dependency.lanes_past_wait, KEY(op->time));
}

/* The gates and the grid barrier belong to one launch. */
static bool is_of_one_launch(const Op *op) { return op->address >= LAUNCH_GATES && op->address < OMITTED_START; }

static void see_flag(Watcher *watcher, Deed deed) {
    const Op *op = deed.op;
    Effects *effects = &watcher->effects;
    Interval bytes = interval_at(op->address, (uint64_t)op->flag.bytes);
    if (is_of_one_launch(op)) return;
    if (op->flags & IS_STUCK) intervals_add(watcher->arena, &effects->stuck_flags, bytes);
    if (op->flags & IS_SPINNING) intervals_add(watcher->arena, &effects->spun_flags, bytes);
    if (op->flags & IS_SPINNING && !effects->spins) {
        effects->spins = true;
        effects->spin_site = watcher->extraction->skeleton->sites.at[op->site];
    }
    if (!effects->footprints.count || op->mode == MODE_WRITE || op->flags & IS_COMMUTING) return;
    Footprint *footprint = &effects->footprints.at[member_of(watcher, deed.cta)];
    intervals_add(watcher->arena, &footprint->all.flags, bytes);
    if (op->lanes & ~lanes_past_wait(watcher, op)) intervals_add(watcher->arena, &footprint->early.flags, bytes);
}

/* `acquired` has the maps that the CTA acquires. */
static void see_map_read(Watcher *watcher, const Op *op, const Map *acquired) {
    Effects *effects = &watcher->effects;
    Interval bytes = interval_at(op->address, TENSOR_MAP_SIZE);
    intervals_add(watcher->arena, &effects->maps, bytes);
    if (map_get(acquired, KEY(op->address))) return;
    if (!effects->unacquired_maps.count) effects->unacquired_site = watcher->extraction->skeleton->sites.at[op->site];
    intervals_add(watcher->arena, &effects->unacquired_maps, bytes);
}

static void see_op(Watcher *watcher, Deed deed, const Map *acquired) {
    const Op *op = deed.op;
    watcher->has_hung |= op->flags & IS_STUCK || op->kind == OP_STOP;
    if (op->kind == OP_FLAG && op->space == SPACE_GLOBAL) see_flag(watcher, deed);
    if (!is_global_access(op) || is_of_one_launch(op)) return;
    if (op->flags & IS_MAP_READ) see_map_read(watcher, op, acquired);
    if (!watcher->effects.footprints.count) return;
    Lanes late = lanes_past_wait(watcher, op);
    add_access(watcher, deed, op->lanes & ~late, true);
    add_access(watcher, deed, op->lanes & late, false);
}

static void see_cta(Watcher *watcher, Arena *scratch, uint32_t cta) {
    const Skeleton *skeleton = watcher->extraction->skeleton;
    const Warp *warps = skeleton->ctas.at[cta].warps;
    Map acquired = {0};
    for (uint32_t warp = 0; warp < skeleton->warps_per_cta; warp++)
        VEC_EACH (op, warps[warp].ops)
            if (op->kind == OP_FENCE && op->fence.kind == FENCE_TENSORMAP_ACQUIRE)
                map_add(scratch, &acquired, KEY(op->address));
    for (uint32_t warp = 0; warp < skeleton->warps_per_cta; warp++)
        VEC_EACH (op, warps[warp].ops) see_op(watcher, (Deed){op, cta, warp}, &acquired);
}

/* What a scenario is sure of is as sure as the scenario. */
static void close_tallies(Watcher *watcher) {
    Arena *arena = watcher->arena;
    bool needs_no_data = !extractor_inputs_of(watcher->extractor, watcher->extraction, known(1), known(0)).term;
    bool is_real = has_witness(watcher, known(1));
    VEC_EACH (tally, watcher->tallies) {
        intervals_tidy(&tally->now);
        intervals_unite(arena, &tally->access.possible, &tally->now);
        if (is_real) intervals_unite(arena, &tally->access.witnessed, &tally->now);
        if (needs_no_data) intervals_unite(arena, &tally->access.certain, &tally->now);
        tally->always = intervals_common(arena, &tally->now, watcher->scenarios ? &tally->always : &tally->now);
        tally->now.count = 0;
    }
}

Stores copy_of_stores(Arena *arena, const Stores *stores) {
    Stores copy = {0};
    VEC_EACH (store, *stores)
        VEC_PUSH(arena, copy, (Extent){store->offset, store->size, arena_copy(arena, store->bytes, store->size)});
    return copy;
}

static void add_agreeing_bytes(Arena *arena, Stores *agreed, const Extent *old, const Extent *new) {
    Interval both = interval_common(interval_at(old->offset, old->size), interval_at(new->offset, new->size));
    for (uint64_t address = both.start; address < both.end; address++) {
        const uint8_t *byte = &old->bytes[address - old->offset];
        if (*byte != new->bytes[address - new->offset]) continue;
        Extent *last = agreed->count ? &VEC_LAST(*agreed) : NULL;
        if (last && last->offset + last->size == address && last->bytes + last->size == byte)
            last->size++;
        else
            VEC_PUSH(arena, *agreed, (Extent){address, 1, byte});
    }
}

Stores agreeing_stores(Arena *arena, const Stores *old, const Stores *new) {
    Stores agreed = {0};
    size_t old_index = 0;
    size_t new_index = 0;
    while (old_index < old->count && new_index < new->count) {
        const Extent *a = &old->at[old_index];
        const Extent *b = &new->at[new_index];
        add_agreeing_bytes(arena, &agreed, a, b);
        if (a->offset + a->size <= b->offset + b->size)
            old_index++;
        else
            new_index++;
    }
    return agreed;
}

/* A joint run has one record for all its members, which shows nothing of any one. */
static void see_dependency(Watcher *watcher) {
    Dependency dependency = watcher->extraction->dependency;
    bool is_alone = !watcher->launch->members.count;
    bool is_first = !watcher->scenarios;
    VEC_EACH (footprint, watcher->effects.footprints) {
        footprint->triggers |= dependency.triggers;
        footprint->waits = (is_first || footprint->waits) && dependency.waits && is_alone;
        footprint->trigger_follows_wait =
            (is_first || footprint->trigger_follows_wait) && dependency.trigger_follows_wait && is_alone;
    }
}

static bool see_scenario(void *data, Extractor *extractor, const Extraction *extraction) {
    Watcher *watcher = data;
    watcher->extractor = extractor;
    watcher->extraction = extraction;
    Arena *scratch = arena_new();
    for (uint32_t cta = 0; cta < extraction->skeleton->ctas.count; cta++) see_cta(watcher, scratch, cta);
    arena_free(scratch);
    if (watcher->tallies.count) close_tallies(watcher);
    see_dependency(watcher);
    watcher->has_left_out_clusters |= extractor_leaves_out_clusters(extractor);
    Effects *effects = &watcher->effects;
    effects->knows_written =
        (!watcher->scenarios || effects->knows_written) &&
        extractor_written_buffers(extractor, extraction, watcher->arena, &effects->written_buffers);
    Stores *stores = &effects->stores;
    *stores = watcher->scenarios ? agreeing_stores(watcher->arena, stores, &extraction->stores)
                                 : copy_of_stores(watcher->arena, &extraction->stores);
    watcher->scenarios++;
    if (watcher->other && !watcher->other->see_scenario(watcher->other->data, extractor, extraction)) return false;
    return watcher->scenarios < SCENARIOS_BEFORE_CALLING_OFF || !extractor_has_read_awaited(extractor);
}

static void start_afresh(void *data, Extractor *extractor) {
    Watcher *watcher = data;
    *watcher = (Watcher){watcher->arena, watcher->launch, watcher->request, .other = watcher->other};
    if (watcher->other) watcher->other->start(watcher->other->data, extractor);
    extractor_keep_stores(extractor, watcher->request->kept);
    /* On a large grid, a check with known values runs every cluster, which costs more than the solver does. */
    extractor_await(extractor, watcher->request->awaited, launch_clusters(watcher->launch) <= FEW_CLUSTERS);
    size_t members = watcher->request->wants_footprints ? MAX(watcher->launch->members.count, 1) : 0;
    for (size_t member = 0; member < members; member++)
        VEC_PUSH(watcher->arena, watcher->effects.footprints, (Footprint){0});
}

static void see_end(void *data, Extractor *extractor) {
    Watcher *watcher = data;
    intervals_unite(watcher->arena, &watcher->effects.unknown_reads, extractor_unknown_reads(extractor));
    watcher->effects.is_called_off = extractor_has_read_awaited(extractor);
    if (watcher->other) watcher->other->end(watcher->other->data, extractor);
}

static void add_bytes(Arena *arena, Bytes *bytes, const Access *access) {
    VEC_EACH (interval, access->possible)
        intervals_add(arena, access->mode == MODE_READ ? &bytes->read : &bytes->written, *interval);
}

static void tidy_bytes(Bytes *bytes) {
    intervals_tidy(&bytes->read);
    intervals_tidy(&bytes->written);
    intervals_tidy(&bytes->flags);
}

static void add_coarse_accesses(const Watcher *watcher, Footprint *footprint) {
    Arena *arena = watcher->arena;
    const Effects *effects = &watcher->effects;
    Intervals everything = watcher->request->reach;
    const Access accesses[] = {
        {.mode = MODE_READ, .is_early = true, .is_coarse = true, .possible = everything},
        {.mode = MODE_WRITE,
         .is_early = true,
         .is_coarse = true,
         .possible = effects->knows_written ? effects->written_buffers : everything},
    };
    for (const Access *access = accesses; access < accesses + LENGTH(accesses); access++) {
        VEC_PUSH(arena, footprint->accesses, *access);
        add_bytes(arena, &footprint->all, access);
        add_bytes(arena, &footprint->early, access);
    }
    footprint->is_coarse = true;
}

static Effects sum_up(Watcher *watcher, const Report *report) {
    Arena *arena = watcher->arena;
    Effects *effects = &watcher->effects;
    effects->is_called_off &= report->obstacles.count != 0;
    effects->is_complete = watcher->scenarios && !watcher->has_hung && !report->obstacles.count;
    effects->knows_written &= effects->is_complete && !report->coverage.is_proved;
    VEC_EACH (tally, watcher->tallies) {
        Footprint *footprint = &effects->footprints.at[tally->member];
        if (!report->obstacles.count) intervals_unite(arena, &tally->access.certain, &tally->always);
        VEC_PUSH(arena, footprint->accesses, tally->access);
        add_bytes(arena, &footprint->all, &tally->access);
        if (tally->access.is_early) add_bytes(arena, &footprint->early, &tally->access);
    }
    VEC_EACH (footprint, effects->footprints) {
        if (watcher->has_left_out_clusters) add_coarse_accesses(watcher, footprint);
        tidy_bytes(&footprint->all);
        tidy_bytes(&footprint->early);
    }
    intervals_tidy(&effects->stuck_flags);
    intervals_tidy(&effects->spun_flags);
    intervals_tidy(&effects->maps);
    intervals_tidy(&effects->unacquired_maps);
    return *effects;
}

bool check_with_effects(Arena *arena, Diag *diag, const Subject *subject, const CheckOptions *options,
                        const EffectsRequest *request, Report *report, Effects *effects) {
    Watcher watcher = {arena, subject->launch, request, .other = subject->observer};
    Subject watched = *subject;
    watched.observer =
        &(Observer){start_afresh, see_scenario, see_end, &watcher, request->wants_footprints || request->kept.count};
    CheckOptions own = *options;
    /* A cluster that another stands for leaves no trace of its own. */
    if (request->wants_footprints && !request->may_be_coarse) own.without |= SHORTCUT_OUTLINE;
    if (request->wants_footprints || request->kept.count) own.without |= SHORTCUT_LASTS;
    if (!check_subject(arena, diag, &watched, &own, report)) return false;
    *effects = sum_up(&watcher, report);
    return true;
}
