/* Two items race if they touch the same bytes, one writes, and neither ends before the other's access. With no flag
 * between them every interleaving of their accesses can happen, so there is no schedule to search for. */
#include "check/workload/relays.h"

#include "reports/explain/work.h"
#include "reports/help.h"
#include "skeleton/inlining.h"
#include <assert.h>
#include <glib.h>

/* Further races add nothing to the verdict, unless these may be accepted. */
enum { MOST_RACES_OF_PAIR = 3, MOST_RACES = 8, MOST_OBSTACLES = 12 };

/* By item, as order_visit_pairs takes them. `relays` may be NULL. */
static const uint32_t *classes_of(const Review *review, const Relays *relays) {
    uint32_t *classes = NEW_ARRAY(review->arena, uint32_t, review->count);
    Map numbers = {0};
    for (uint32_t index = 0; index < review->count; index++) {
        const Item *item = &review->items[index];
        const WorkItem *work = item->work;
        if (!item->reach.count) continue;
        g_autoptr(GByteArray) key = g_byte_array_new();
        const Job *job = job_of(item);
        const uint64_t head[] = {work->kind,        work->device,
                                 job ? job->id : 0, item->member,
                                 item->group,       relays ? relays_place(relays, item) : 0,
                                 work->reads.count, g_str_hash(work->kernel ? work->kernel : ""),
                                 work->site.line,   work->body};
        g_byte_array_append(key, (const uint8_t *)head, sizeof head);
        VEC_EACH (range, work->reads) g_byte_array_append(key, (const uint8_t *)range, sizeof *range);
        VEC_EACH (range, work->writes) g_byte_array_append(key, (const uint8_t *)range, sizeof *range);
        uint32_t *number = map_slot(review->arena, &numbers, key->data, key->len);
        if (!*number) *number = index + 1;
        classes[index] = *number;
    }
    return classes;
}

static bool is_wanted(const Item *item) { return item->entry && item->entry->is_wanted; }

static void demand_of_pair(void *data, uint32_t earlier, uint32_t later, WorkOrder order) {
    (void)order;
    const Review *review = data;
    const Item *a = &review->items[earlier];
    const Item *b = &review->items[later];
    if ((!is_wanted(a) && !is_wanted(b)) || !intervals_meet(&a->reach, &b->reach)) return;
    if (a->alone) demand_coarse_footprints(review->driver, a);
    if (b->alone) demand_coarse_footprints(review->driver, b);
}

void demand_footprints_of_rivals(const Review *review) {
    /* The order itself depends on what the two ends of such an edge do. */
    for (const Item *item = review->items; item < review->items + review->count; item++)
        VEC_EACH (edge, item->work->after) {
            const Item *earlier = &review->items[edge->from - 1];
            if (edge->kind == EDGE_FULL) continue;
            if (earlier->alone && (is_wanted(earlier) || is_wanted(item)))
                demand_footprints(review->driver, earlier->alone);
            if (item->alone && (is_wanted(earlier) || is_wanted(item))) demand_footprints(review->driver, item->alone);
        }
    const Ordering *ordering = order_items(review, WITHOUT_LOCKS);
    if (ordering) order_visit_pairs(ordering, classes_of(review, NULL), demand_of_pair, (void *)review);
}

typedef struct {
    const Review *review;
    const uint32_t *classes;
    const Ordering *usual;     /* while another order is tried: the pairs that lack order in this one are done */
    const Ordering *for_reads; /* may be NULL */
    bool lacks_locks;          /* the order that is tried is WITHOUT_LOCKS */
    Relays *relays;            /* NULL if there is no group */
    bool is_quiet;             /* it reports nothing */
    Map seen_pairs, seen_races;
} Search;

typedef struct {
    Side earlier, later;
    WorkOrder order;
    bool are_reads_over; /* those of the earlier, when the later starts */
    bool may_be_relayed; /* flags of other launches may order the two */
    Assumption assumption;
    Report *report;
} Pair;

/* The clusters that did run show it, and it is no signal. */
static bool has_plain_race(const Footprint *a, const Footprint *b) {
    if (a->all.flags.count || b->all.flags.count) return false;
    VEC_EACH (first, a->accesses)
        VEC_EACH (second, b->accesses)
            if ((first->mode == MODE_WRITE || second->mode == MODE_WRITE) &&
                intervals_meet(&first->certain, &second->certain))
                return true;
    return false;
}

static void refine_pair(void *data, uint32_t earlier, uint32_t later, WorkOrder order) {
    (void)order;
    const Review *review = data;
    const Item *items[] = {&review->items[earlier], &review->items[later]};
    const Footprint *a = footprint_of(items[0]);
    const Footprint *b = footprint_of(items[1]);
    if (!a || !b || !(a->is_coarse || b->is_coarse) || !intervals_meet(&items[0]->reach, &items[1]->reach)) return;
    /* A race that may be accepted settles nothing. */
    if (!bytes_conflict(&a->all, &b->all) || (has_plain_race(a, b) && !review->driver->agenda->options->exhaustive))
        return;
    if (a->is_coarse) demand_footprints(review->driver, items[0]->alone);
    if (b->is_coarse) demand_footprints(review->driver, items[1]->alone);
}

void refine_footprints_of_rivals(const Review *review) {
    bool has_coarse = false;
    for (const Item *item = review->items; item < review->items + review->count; item++)
        has_coarse |= footprint_of(item) && footprint_of(item)->is_coarse;
    const Ordering *ordering = has_coarse ? order_items(review, WITHOUT_LOCKS) : NULL;
    if (ordering) order_visit_pairs(ordering, classes_of(review, NULL), refine_pair, (void *)review);
}

static bool commute(const Pair *pair) { return accesses_commute(pair->earlier.access, pair->later.access); }

/* [PTX ISA, Morally strong operations] */
static bool reach_each_other(const Pair *pair) {
    const Access *a = pair->earlier.access;
    const Access *b = pair->later.access;
    if (a->scope != SCOPE_GPU || b->scope != SCOPE_GPU) return false;
    return pair->earlier.item->work->device == pair->later.item->work->device ||
           (a->reaches_system && b->reaches_system);
}

static const WorkEdge *edge_between(const Review *review, const Pair *pair) {
    VEC_EACH (edge, pair->later.item->work->after)
        if (&review->items[edge->from - 1] == pair->earlier.item) return edge;
    return NULL;
}

static bool may_race(const Pair *pair) {
    const Access *a = pair->earlier.access;
    const Access *b = pair->later.access;
    if (a->mode == MODE_READ && (b->mode == MODE_READ || pair->are_reads_over)) return false;
    if (pair->order == ORDER_AT_WAIT && !b->is_early) return false;
    if (commute(pair) && reach_each_other(pair) && !a->steers && !b->steers) return false;
    return intervals_meet(&a->possible, &b->possible);
}

static const char *place_of(Arena *arena, const Item *item, uint64_t address) {
    if (!item->first) return NULL;
    const Launch *launch = item->first->subject.launch;
    const char *name = NULL;
    uint64_t start = 0;
    VEC_EACH (home, launch->homes)
        if (interval_holds(interval_at(home->address, home->variable->size), address)) {
            name = home->variable->name;
            start = home->address;
        }
    VEC_EACH (buffer, launch->buffers)
        if (!buffer->symbol && interval_holds(interval_at(buffer->address, buffer->size), address)) {
            name = buffer->name;
            start = buffer->address;
        }
    return name && address > start ? arena_printf(arena, "%s+%lu", name, address - start) : name;
}

static void add_kernel_site(Arena *arena, Finding *finding, Side side, Interval bytes) {
    if (!is_launch(side.item)) return;
    const char *place = place_of(arena, side.item, bytes.start);
    FindingSite site = {.site = side.access->site,
                        .who = work_name(arena, side.item->work),
                        .what =
                            arena_printf(arena, "%s the bytes at %s, first in CTA %u warp %u", access_verb(side.access),
                                         place ? place : "this address", side.access->cta, side.access->warp)};
    VEC_PUSH(arena, finding->sites, site);
}

static const char *deed_of(Arena *arena, Side side) {
    const WorkItem *work = side.item->work;
    const char *noun = access_noun(side.access);
    if (work->kind == WORK_FREE) noun = "a release";
    if (work->kind == WORK_ALLOCATE) noun = "the allocation";
    return arena_printf(arena, "%s by %s", noun, work_name(arena, work));
}

static const char *advice_on(const Review *review, const Pair *pair) {
    Arena *arena = review->arena;
    const char *first = work_name(arena, pair->earlier.item->work);
    const char *second = work_name(arena, pair->later.item->work);
    if (pair->assumption)
        return arena_printf(arena, "a launch between %s and %s never runs griddepcontrol.wait", first, second);
    if (commute(pair)) return "the two updates commute, but the scope of one does not reach the other";
    if (pair->order == ORDER_NONE) return missing_wait(arena, pair->earlier.item->work, pair->later.item->work);
    if (pair->later.access->is_noncoherent) return "ptxas may move an ld.global.nc above griddepcontrol.wait";
    if (edge_between(review, pair))
        return arena_printf(arena,
                            "%s may start before %s has ended, and no griddepcontrol.wait comes before this access",
                            second, first);
    return arena_printf(arena,
                        "%s may still run, since a launch between the two triggers before its own griddepcontrol.wait, "
                        "and no such wait comes before this access",
                        first);
}

static const char *cure_for(const Review *review, const Pair *pair) {
    if (pair->assumption) return NULL;
    if (commute(pair)) return "give both updates a scope that includes the other";
    if (pair->order == ORDER_NONE) return wait_to_add(review->arena, pair->earlier.item->work, pair->later.item->work);
    if (pair->later.access->is_noncoherent) return "read these bytes with no __restrict__ or __ldg";
    if (edge_between(review, pair)) return "run griddepcontrol.wait in every thread before it makes this access";
    return "run griddepcontrol.wait before this access, and before the trigger of each launch between the two";
}

static Finding explain(const Review *review, const Pair *pair, Interval bytes) {
    Arena *arena = review->arena;
    Finding finding = {.kind = KIND_GLOBAL_RACE, .assumption = pair->assumption};
    finding.message = arena_printf(arena, "nothing orders %s and %s of the same global memory",
                                   deed_of(arena, pair->earlier), deed_of(arena, pair->later));
    if (pair->assumption) finding.message = assumption_hazard(arena, pair->assumption);
    add_kernel_site(arena, &finding, pair->later, bytes);
    add_kernel_site(arena, &finding, pair->earlier, bytes);
    add_host_site(arena, &finding, pair->earlier.item->work);
    add_host_site(arena, &finding, pair->later.item->work);
    VEC_PUSH(arena, finding.notes, advice_on(review, pair));
    finding.help = cure_for(review, pair);
    return finding;
}

static void cannot_tell(const Review *review, const Pair *pair, const char *why, Site site) {
    Arena *arena = review->arena;
    if (pair->assumption) {
        pair->report->relied_on[pair->assumption] = true;
        if (review->driver->agenda->options->policies.of[pair->assumption] != POLICY_REPORT) return;
    }
    if (pair->report->obstacles.count >= MOST_OBSTACLES) return;
    const char *message =
        arena_printf(arena, "%s and %s may run at once and touch the same bytes, but %s",
                     work_name(arena, pair->earlier.item->work), work_name(arena, pair->later.item->work), why);
    remark_obstacle(arena, pair->report, message, site);
}

static uint64_t line_of(Side side) {
    const WorkItem *work = side.item->work;
    return is_launch(side.item) ? place_hash(&side.access->site) : (uint64_t)work->site.line << 8 | work->kind;
}

/* A copy, or the host itself, may be meant to set a flag that a running kernel polls. */
static bool may_be_signal(Side writer, Side reader) {
    WorkKind kind = writer.item->work->kind;
    if ((kind != WORK_COPY && kind != WORK_HOST) || reader.access->mode != MODE_READ) return false;
    return reader.access->scope == SCOPE_GPU && intervals_meet(&reader.footprint->all.flags, &writer.access->possible);
}

static bool may_exclude_each_other(const WorkItem *a, const WorkItem *b) {
    return a->body && b->body && a->body != b->body;
}

/* Returns whether it is a new race. */
static bool judge_accesses(Search *search, const Pair *pair) {
    const Review *review = search->review;
    if (!may_race(pair)) return false;
    bool has_fetch = pair->earlier.access->is_fetch || pair->later.access->is_fetch;
    Relay relay = RELAY_NONE;
    /* The search of a group does not see the texels that its members read. */
    if (pair->may_be_relayed)
        relay = has_fetch ? RELAY_UNSURE : relay_between(search->relays, pair->earlier, pair->later);
    if (relay == RELAY_UNSURE)
        cannot_tell(review, pair, "launches that signal each other lie between them, and may order them", (Site){0});
    if (relay != RELAY_NONE) return false;
    if (commute(pair) && reach_each_other(pair)) {
        cannot_tell(review, pair, "the results of their atomics are followed in only one order", (Site){0});
        return false;
    }
    if (search->lacks_locks) {
        cannot_tell(review, pair, "the host's threads may order them by a lock, which capture does not see", (Site){0});
        return false;
    }
    if (may_be_signal(pair->earlier, pair->later) || may_be_signal(pair->later, pair->earlier)) {
        cannot_tell(review, pair, "a flag that the host or a copy sets is not followed", (Site){0});
        return false;
    }
    if (may_exclude_each_other(pair->earlier.item->work, pair->later.item->work)) {
        cannot_tell(review, pair, "conditional nodes decide whether both run", (Site){0});
        return false;
    }
    Interval bytes = accesses_surely_meet(pair->earlier.access, pair->later.access);
    if (!bytes.end) {
        Site site = is_launch(pair->later.item) ? pair->later.access->site : pair->earlier.access->site;
        const char *why = has_fetch ? TEXELS_NOT_FOLLOWED : "unknown data decides whether they do";
        if (pair->earlier.access->is_coarse || pair->later.access->is_coarse) why = "only some clusters were compared";
        cannot_tell(review, pair, why, site);
        return false;
    }
    if (!map_add(review->arena, &search->seen_races,
                 KEY((uintptr_t)pair->report, line_of(pair->earlier), line_of(pair->later))))
        return false;
    Finding finding = explain(review, pair, bytes);
    if (pair->assumption)
        remark_assumption(review, pair->report, finding);
    else
        VEC_PUSH(review->arena, pair->report->findings, finding);
    return true;
}

static void compare_accesses(Search *search, Pair *pair) {
    bool is_exhaustive = search->review->driver->agenda->options->exhaustive;
    /* Only errors can stand for those that are left out. */
    bool may_stop = !is_exhaustive && !pair->assumption;
    size_t races = 0;
    VEC_EACH (second, pair->later.footprint->accesses)
        VEC_EACH (first, pair->earlier.footprint->accesses) {
            if (may_stop && (races == MOST_RACES_OF_PAIR || pair->report->findings.count >= MOST_RACES) &&
                report_verdict(pair->report) == VERDICT_VIOLATION)
                return;
            pair->earlier.access = first;
            pair->later.access = second;
            races += judge_accesses(search, pair);
        }
}

/* A read of constant memory leaves no op. */
static void compare_constants(const Review *review, const Pair *pair) {
    if (intervals_meet(&pair->earlier.item->constants, &pair->later.footprint->all.written) ||
        intervals_meet(&pair->later.item->constants, &pair->earlier.footprint->all.written))
        cannot_tell(review, pair, "reads of constant memory are not followed", (Site){0});
}

/* A wanted launch that was not followed to its end says so itself. */
static void own_up_to(const Review *review, const Pair *pair, Side side) {
    const Item *item = side.item;
    if (!is_launch(item) || (side.footprint && job_of(item)->effects.is_complete)) return;
    if (is_wanted(item) && report_verdict(&job_of(item)->report) == VERDICT_INCONCLUSIVE) return;
    const char *name = work_name(review->arena, item->work);
    if (item->work->is_left_out || (item->entry && !item->entry->is_wanted))
        remark_note(
            review->arena, pair->report,
            arena_printf(review->arena, "order against %s, which --kernel leaves out, is outside the verdict", name));
    else if (!is_wanted(item) || !side.footprint || review->driver->agenda->options->exhaustive)
        cannot_tell(review, pair, arena_printf(review->arena, "not all accesses of %s are known", name), (Site){0});
}

static void compare_items(void *data, uint32_t earlier, uint32_t later, WorkOrder order) {
    Search *search = data;
    const Review *review = search->review;
    const Item *a = &review->items[earlier];
    const Item *b = &review->items[later];
    if ((a->group && a->group == b->group) || !intervals_meet(&a->reach, &b->reach)) return;
    if (search->usual && order_between(search->usual, earlier, later) == order) return;
    /* A thread that has an address has learnt of its allocation. */
    if (search->lacks_locks && a->work->kind == WORK_ALLOCATE) return;
    Pair pair = {.earlier = {a, footprint_of(a)},
                 .later = {b, footprint_of(b)},
                 .order = order,
                 .assumption = search->usual && !search->lacks_locks ? ASSUME_LAUNCHES_END_IN_ORDER : ASSUME_NOTHING,
                 .report = remarks_on(review, b, a)};
    pair.are_reads_over = search->for_reads && order_between(search->for_reads, earlier, later) == ORDER_FULL;
    if (!pair.report || !map_add(review->arena, &search->seen_pairs,
                                 KEY(search->classes[earlier], search->classes[later], order, pair.are_reads_over)))
        return;
    Report unread = {0};
    if (search->is_quiet) pair.report = &unread;
    own_up_to(review, &pair, pair.earlier);
    own_up_to(review, &pair, pair.later);
    if (!pair.earlier.footprint || !pair.later.footprint) return;
    compare_constants(review, &pair);
    const Bytes *exposed = order == ORDER_AT_WAIT ? &pair.later.footprint->early : &pair.later.footprint->all;
    if (!bytes_conflict(&pair.earlier.footprint->all, exposed)) return;
    pair.may_be_relayed = search->relays && (may_lead(search->relays, a, b) || may_lead(search->relays, b, a));
    if (search->is_quiet && !may_lead(search->relays, b, a)) return;
    compare_accesses(search, &pair);
}

/* Whether a launch in the middle of a chain of dependent launches never waits. */
static bool has_idle_link(const Review *review) {
    for (const Item *item = review->items; item < review->items + review->count; item++)
        VEC_EACH (edge, item->work->after) {
            const Item *middle = &review->items[edge->from - 1];
            if (edge->kind == EDGE_FULL || !middle->alone) continue;
            const Effects *effects = &middle->alone->effects;
            if (effects->footprints.count && !effects->footprints.at[0].waits) return true;
        }
    return false;
}

static void search_order(Search *search, const Ordering *ordering) {
    const Review *review = search->review;
    if (ordering)
        order_visit_pairs(ordering, search->classes, compare_items, search);
    else
        remark_obstacle(review->arena, remarks_on_workload(review),
                        "so much of the program's work is unordered that its order cannot be checked", (Site){0});
}

static Search search_of(const Review *review, Relays *relays) {
    return (Search){review, classes_of(review, relays), .for_reads = order_items(review, FOR_READS), .relays = relays};
}

Overtaken find_overtaken(const Review *review) {
    Relays *relays = relays_of(review);
    if (!relays) return (Overtaken){0};
    Search search = search_of(review, relays);
    search.is_quiet = true;
    search_order(&search, order_items(review, AS_ON_HARDWARE));
    return relays_overtaken(relays);
}

void find_conflicts(const Review *review) {
    Search search = search_of(review, relays_of(review));
    const Ordering *usual = order_items(review, AS_ON_HARDWARE);
    search_order(&search, usual);
    if (!usual) return;
    search.usual = usual;
    if (has_idle_link(review)) search_order(&search, order_items(review, AS_PROMISED));
    if (!has_other_threads(review->workload)) return;
    Search unlocked = {
        .review = review, .classes = search.classes, .usual = usual, .lacks_locks = true, .relays = search.relays};
    search_order(&unlocked, order_items(review, WITHOUT_LOCKS));
}
