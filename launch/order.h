/* Which items of a workload have ended before another starts, or before its griddepcontrol.wait returns.
 *
 * The items are laid in chains, in each of which one ends before the next does. What has ended is then a count for
 * each chain: a vector clock. Streams that wait for each other share chains, so there are few. */
#ifndef WARPSPIN_LAUNCH_ORDER_H
#define WARPSPIN_LAUNCH_ORDER_H
#include "launch/workload.h"

/* What a launch does with griddepcontrol. */
typedef struct {
    bool waits;                /* some thread waits, so it ends after its predecessors */
    bool trigger_follows_wait; /* its dependents start only once its predecessors have ended */
    bool trigger_is_end;       /* or only once it has ended itself */
} GridControl;

typedef enum {
    ORDER_FULL,    /* the earlier item ends before the later starts */
    ORDER_AT_WAIT, /* only before the later one's griddepcontrol.wait returns */
    ORDER_NONE,
} WorkOrder;

typedef struct Ordering Ordering;

/* `controls` is by item. With `ends_in_order`, a dependent launch ends after its predecessor even if it never waits.
 * NULL if so much is unordered that the clocks would not fit in memory. */
const Ordering *order_work(Arena *arena, const Workload *workload, const GridControl *controls, bool ends_in_order);

/* Both are indexes of items, and `earlier` < `later`. */
WorkOrder order_between(const Ordering *ordering, uint32_t earlier, uint32_t later);

typedef void PairVisitor(void *data, uint32_t earlier, uint32_t later, WorkOrder order);
/* Visits the pairs that lack full order. Items of one class, by `classes`, touch the same bytes in the same way, so
 * of those in one chain only the last, which is the least ordered, is visited. Class 0 touches nothing. */
void order_visit_pairs(const Ordering *ordering, const uint32_t *classes, PairVisitor *visit, void *data);

#endif
