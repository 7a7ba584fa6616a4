#include "launch/order.h"

#include "base/map.h"
#include <assert.h>
#include <glib.h>

enum { MOST_CLOCK_ENTRIES = 1 << 26 };

/* By chain: how many of its items have ended. Chains beyond `size` count as 0. */
typedef struct {
    const uint32_t *counts;
    uint32_t size;
} Clock;

/* An item's place, and what has ended at each of its moments. */
typedef struct {
    uint32_t chain, position; /* the position is from 1 */
    Clock start, wait, trigger;
    Clock end;   /* as a dependent's griddepcontrol.wait knows it */
    Clock drain; /* as all else does: a stream is idle only when all its work has ended */
} Moments;

struct Ordering {
    Arena *arena;
    Moments *items;
    size_t count;
    Indexes lengths; /* by chain */
    size_t entries;  /* in all clocks */
};

static uint32_t count_in(Clock clock, uint32_t chain) { return chain < clock.size ? clock.counts[chain] : 0; }

static bool includes(Clock a, Clock b) {
    for (uint32_t chain = 0; chain < b.size; chain++)
        if (count_in(a, chain) < b.counts[chain]) return false;
    return true;
}

static uint32_t *copy_of(Ordering *ordering, Clock clock, uint32_t size) {
    uint32_t *counts = NEW_ARRAY(ordering->arena, uint32_t, size);
    for (uint32_t chain = 0; chain < clock.size; chain++) counts[chain] = clock.counts[chain];
    ordering->entries += size;
    return counts;
}

/* Clocks never change, so most results are one of the two. */
static Clock join(Ordering *ordering, Clock a, Clock b) {
    if (includes(a, b)) return a;
    if (includes(b, a)) return b;
    uint32_t size = MAX(a.size, b.size);
    uint32_t *counts = copy_of(ordering, a, size);
    for (uint32_t chain = 0; chain < b.size; chain++) counts[chain] = MAX(counts[chain], b.counts[chain]);
    return (Clock){counts, size};
}

/* Puts the item at the end of a chain that has wholly ended before it does, and adds it to that clock. */
static void place_item(Ordering *ordering, Moments *item, Clock before_end) {
    uint32_t chain = 0;
    while (chain < ordering->lengths.count && count_in(before_end, chain) < ordering->lengths.at[chain]) chain++;
    if (chain == ordering->lengths.count) VEC_PUSH(ordering->arena, ordering->lengths, 0);
    item->chain = chain;
    item->position = ++ordering->lengths.at[chain];
    uint32_t size = MAX(before_end.size, chain + 1);
    uint32_t *counts = copy_of(ordering, before_end, size);
    counts[chain] = item->position;
    item->end = (Clock){counts, size};
}

static void follow_edge(Ordering *ordering, Moments *item, const WorkEdge *edge) {
    const Moments *earlier = &ordering->items[edge->from - 1];
    assert(earlier < item);
    switch (edge->kind) {
    case EDGE_FULL: item->start = join(ordering, item->start, earlier->drain); break;
    case EDGE_PROGRAMMATIC:
        item->start = join(ordering, item->start, earlier->trigger);
        item->wait = join(ordering, item->wait, earlier->end);
        break;
    case EDGE_AT_START:
        item->start = join(ordering, item->start, earlier->start);
        item->wait = join(ordering, item->wait, earlier->end);
        break;
    case EDGE_STARTED: item->start = join(ordering, item->start, earlier->start); break;
    }
    bool only_starts = edge->kind == EDGE_STARTED && edge->cause != CAUSE_GRAPH;
    item->drain = join(ordering, item->drain, only_starts ? earlier->start : earlier->drain);
}

const Ordering *order_work(Arena *arena, const Workload *workload, const GridControl *controls, bool ends_in_order) {
    Ordering *ordering = NEW(arena, Ordering);
    *ordering = (Ordering){arena, NEW_ARRAY(arena, Moments, workload->items.count), .count = workload->items.count};
    for (size_t index = 0; index < ordering->count; index++) {
        Moments *item = &ordering->items[index];
        VEC_EACH (edge, workload->items.at[index].after) follow_edge(ordering, item, edge);
        item->wait = join(ordering, item->wait, item->start);
        item->trigger = controls[index].trigger_follows_wait ? item->wait : item->start;
        place_item(ordering, item, controls[index].waits || ends_in_order ? item->wait : item->start);
        if (controls[index].trigger_is_end) item->trigger = item->end;
        item->drain = join(ordering, item->drain, item->end);
        if (ordering->entries > MOST_CLOCK_ENTRIES) return NULL;
    }
    return ordering;
}

WorkOrder order_between(const Ordering *ordering, uint32_t earlier, uint32_t later) {
    assert(earlier < later && later < ordering->count);
    const Moments *first = &ordering->items[earlier];
    const Moments *second = &ordering->items[later];
    if (count_in(second->start, first->chain) >= first->position) return ORDER_FULL;
    return count_in(second->wait, first->chain) >= first->position ? ORDER_AT_WAIT : ORDER_NONE;
}

void order_visit_pairs(const Ordering *ordering, const uint32_t *classes, PairVisitor *visit, void *data) {
    /* By chain: the last item of each class, the newest first. */
    GQueue *newest = g_new0(GQueue, ordering->lengths.count);
    GList *links = g_new0(GList, ordering->count);
    Arena *arena = arena_new();
    Map last_of_class = {0}; /* by chain and class: 1 + an item */
    for (uint32_t later = 0; later < ordering->count; later++) {
        if (!classes[later]) continue;
        for (size_t chain = 0; chain < ordering->lengths.count; chain++)
            for (const GList *link = newest[chain].head; link; link = link->next) {
                uint32_t earlier = (uint32_t)(link - links);
                WorkOrder order = order_between(ordering, earlier, later);
                if (order == ORDER_FULL) break;
                visit(data, earlier, later, order);
            }
        uint32_t chain = ordering->items[later].chain;
        uint32_t *last = map_slot(arena, &last_of_class, KEY(chain, classes[later]));
        if (*last) g_queue_unlink(&newest[chain], &links[*last - 1]);
        g_queue_push_head_link(&newest[chain], &links[later]);
        *last = later + 1;
    }
    arena_free(arena);
    g_free(links);
    g_free(newest);
}
