/* This process's workload file: its items, and the order that the host itself gives them. */
#ifndef WARPSPIN_CAPTURE_PRELOAD_ORDER_H
#define WARPSPIN_CAPTURE_PRELOAD_ORDER_H
#include "capture/preload/memory.h"
#include "launch/workload.h"

typedef VEC(WorkEdge) Edges;

/* Adds the edge unless it is there already, or comes from item 0, which stands for nothing. */
void edges_add(Arena *arena, Edges *edges, WorkEdge edge);

/* Adds an item that follows `after` and all that the calling thread has done, and returns its number. If the item is
 * the host's own, all that the thread does next follows it. */
uint32_t order_add(WorkItem item, Edges after);
/* An item of the host for the call that is running. */
WorkItem host_item(WorkKind kind);
/* The start or the end of an allocation, as `item.kind` says. */
uint32_t order_add_allocation(WorkItem item, Edges after, const Allocation *allocation);

bool order_is_launch(uint32_t item);
/* Whether some thread has waited for the item, or for one that follows it. */
bool order_is_done(uint32_t item);
/* The items before this one are all done. */
uint32_t order_first_pending(void);

/* Each distinct gap is added once. */
void order_add_gap(GapKind kind, const char *text);
/* The call lets the host see bytes that a kernel would have written. The first such call is a gap. */
void order_note_results_read(const char *call);
/* Ends the program, with a warning and a gap that say why. */
_Noreturn void order_stop(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
