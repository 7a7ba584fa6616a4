/* A child may run at any time from its launch on, and its parent cannot wait for it. With no flag between two grids
 * every interleaving of their accesses can happen, so there is no schedule to search for.
 * [CUDA Programming Guide, Dynamic Parallelism] */
#include "check/family/rivals.h"

#include "base/demangle.h"
#include "reports/remarks.h"
#include "reports/statements.h"

typedef struct {
    Arena *arena;
    const char *parent_kernel;
    const Brood *brood;
    Report found;
    Intervals *contested;
    bool has_signals; /* two grids have strong accesses that may order their others */
} Search;

/* One of two accesses that may overlap in time. */
typedef struct {
    const Child *child; /* NULL for the parent */
    const Access *access;
} Rival;

/* Why they may, and what would prevent it. With no `help`, it is only not known whether they do. */
typedef struct {
    const char *cause, *help;
} Disorder;

static const Disorder after_launch = {
    "a child runs while its parent does, and the parent cannot wait for it",
    "make the parent's access before the launch, or move it to a kernel in cudaStreamTailLaunch"};
static const Disorder unseen_by_launcher = {
    "a child sees only what its launching thread has seen, and no barrier puts this access before the launch",
    "have the threads meet at a barrier before the launch, or launch into cudaStreamTailLaunch"};
static const Disorder other_streams = {
    "the two are launched into different streams; each CTA has a default stream of its own",
    "launch both into one stream from one thread, or the later into cudaStreamTailLaunch"};
static const Disorder unknown_order = {.cause = "only the barriers of one CTA are followed to a launch"};
static const Disorder lingering = {.cause = "an asynchronous or non-coherent access is not followed to a launch"};
static const Disorder open_sequence = {.cause = "no barrier says which of them comes first in their stream"};

const char *launcher_of(Arena *arena, const Child *child) {
    return arena_printf(arena, "CTA %u thread %u", child->launch.cta, child->launch.thread);
}

static const char *name_of(const Search *search, Rival rival) {
    Arena *arena = search->arena;
    if (!rival.child) return arena_printf(arena, "the parent %s", demangle_briefly(arena, search->parent_kernel));
    return arena_printf(arena, "the child %s", demangle_briefly(arena, rival.child->launch.kernel->name));
}

static void add_access_site(const Search *search, Finding *finding, Rival rival) {
    const Access *access = rival.access;
    const char *what = arena_printf(search->arena, "%s these bytes, first in CTA %u warp %u", access_verb(access),
                                    access->cta, access->warp);
    VEC_PUSH(search->arena, finding->sites, (FindingSite){access->site, name_of(search, rival), what});
}

static void add_launch_site(const Search *search, Finding *finding, Rival rival) {
    if (!rival.child) return;
    const char *what = arena_printf(search->arena, "launches %s", name_of(search, rival));
    VEC_PUSH(search->arena, finding->sites,
             (FindingSite){rival.child->site, launcher_of(search->arena, rival.child), what});
}

static void report_race(Search *search, Rival first, Rival second, Disorder disorder) {
    Arena *arena = search->arena;
    Finding finding = {.kind = KIND_GLOBAL_RACE, .help = disorder.help};
    finding.message =
        arena_printf(arena, "nothing orders %s by %s and %s by %s of the same global memory", access_noun(first.access),
                     name_of(search, first), access_noun(second.access), name_of(search, second));
    add_access_site(search, &finding, second);
    add_access_site(search, &finding, first);
    add_launch_site(search, &finding, first);
    add_launch_site(search, &finding, second);
    VEC_PUSH(arena, finding.notes, disorder.cause);
    if (!has_finding_like(&search->found, &finding)) VEC_PUSH(arena, search->found.findings, finding);
}

static void cannot_tell(Search *search, Rival first, Rival second, const char *why) {
    const char *message = arena_printf(search->arena, "%s and %s may touch the same bytes in no fixed order, but %s",
                                       name_of(search, first), name_of(search, second), why);
    remark_obstacle(search->arena, &search->found, message, second.access->site);
}

static void judge(Search *search, Rival first, Rival second, Disorder disorder) {
    const Access *a = first.access;
    const Access *b = second.access;
    if ((a->mode == MODE_READ && b->mode == MODE_READ) || !intervals_meet(&a->possible, &b->possible)) return;
    bool are_strong = a->scope == SCOPE_GPU && b->scope == SCOPE_GPU;
    if (are_strong && accesses_commute(a, b) && !a->is_async) {
        Intervals common = intervals_common(search->arena, &a->possible, &b->possible);
        intervals_unite(search->arena, search->contested, &common);
    } else if (are_strong) {
        search->has_signals = true;
        cannot_tell(search, first, second, "signals between the grids of a family are not followed");
    } else if (!disorder.help) {
        cannot_tell(search, first, second, disorder.cause);
    } else if (!search->brood->is_real || !accesses_surely_meet(a, b).end) {
        cannot_tell(search, first, second, "unknown data decides whether they do");
    } else {
        report_race(search, first, second, disorder);
    }
}

static bool is_seen_by(const ParentAccess *own, const ChildLaunch *launch) {
    if (own->cta != launch->cta) return false;
    EACH_LANE (lane, own->lanes)
        if (launch->seen[own->warp * WARP_SIZE + lane] < own->time) return false;
    return true;
}

/* NULL if the access is over before the child starts. */
static const Disorder *disorder_of_access(const Brood *brood, const ParentAccess *own, const ChildLaunch *launch) {
    if (own->time > launch->time && own->cta == launch->cta && own->warp == launch->thread / WARP_SIZE &&
        own->lanes & LANE_BIT(launch->thread % WARP_SIZE))
        return &after_launch;
    if (is_seen_by(own, launch)) return own->may_linger ? &lingering : NULL;
    return brood->has_other_order && own->time <= launch->time ? &unknown_order : &unseen_by_launcher;
}

static void compare_with_parent(Search *search, const Child *child, const Footprint *footprint) {
    if (child->launch.stream == TAIL_STREAM) return;
    VEC_EACH (own, search->brood->accesses) {
        bool conflicts = intervals_touch(&footprint->all.written, own->bytes) ||
                         (own->kind->mode != MODE_READ && intervals_touch(&footprint->all.read, own->bytes));
        const Disorder *disorder = conflicts ? disorder_of_access(search->brood, own, &child->launch) : NULL;
        if (!disorder) continue;
        Access whole = *own->kind;
        whole.cta = own->cta;
        whole.warp = own->warp;
        whole.possible = (Intervals){&own->bytes, 1, 1};
        if (own->is_certain) whole.certain = whole.possible;
        VEC_EACH (access, footprint->accesses) judge(search, (Rival){NULL, &whole}, (Rival){child, access}, *disorder);
    }
}

/* NULL if one of the two ends before the other starts. The run has launched `first` first. */
static const Disorder *disorder_of_siblings(const ChildLaunch *first, const ChildLaunch *second) {
    if ((first->stream == TAIL_STREAM) != (second->stream == TAIL_STREAM)) return NULL;
    if (first->stream != second->stream || first->stream == FIRE_AND_FORGET_STREAM) return &other_streams;
    bool is_in_sequence =
        first->cta == second->cta && (first->thread == second->thread || first->time < second->seen[first->thread]);
    return is_in_sequence ? NULL : &open_sequence;
}

static void compare_siblings(Search *search, const Footprint *footprints, size_t earlier, size_t later) {
    const Child *first = &search->brood->children.at[earlier];
    const Child *second = &search->brood->children.at[later];
    const Disorder *disorder = disorder_of_siblings(&first->launch, &second->launch);
    if (!disorder || !bytes_conflict(&footprints[earlier].all, &footprints[later].all)) return;
    VEC_EACH (a, footprints[earlier].accesses)
        VEC_EACH (b, footprints[later].accesses) judge(search, (Rival){first, a}, (Rival){second, b}, *disorder);
}

void find_rivals(Arena *arena, const char *parent_kernel, const Brood *brood, const Footprint *footprints,
                 Report *report, Intervals *contested) {
    Search search = {arena, parent_kernel, brood, .found.ptx_path = report->ptx_path, .contested = contested};
    for (size_t later = 0; later < brood->children.count; later++) {
        compare_with_parent(&search, &brood->children.at[later], &footprints[later]);
        for (size_t earlier = 0; earlier < later; earlier++) compare_siblings(&search, footprints, earlier, later);
    }
    if (search.has_signals) search.found.findings.count = 0;
    find_statements(arena, NULL, &search.found);
    add_to_report(arena, report, &search.found);
}
