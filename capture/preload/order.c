#include "capture/preload/order.h"

#include "base/map.h"
#include "capture/preload/graph_memory.h"
#include "capture/preload/host_site.h"
#include "capture/preload/modules.h"
#include "capture/preload/session.h"
#include "capture/preload/threads.h"
#include "capture/preload/veils.h"
#include <assert.h>
#include <unistd.h>

/* A loop that copies a kernel's flag back until it changes would never end. */
enum { MOST_ITEMS = 500000 };

typedef struct {
    Indexes earlier;
    bool is_launch, is_done;
} Item;

static struct {
    WorkloadWriter writer;
    pid_t process;
    VEC(Item) items; /* item N is at N - 1 */
    uint32_t done;   /* all up to this one are */
    uint32_t last_of_host;
    Map gaps;
    bool results_were_read;
} order;

void edges_add(Arena *arena, Edges *edges, WorkEdge edge) {
    if (!edge.from) return;
    VEC_EACH (old, *edges)
        if (old->from == edge.from && old->kind == edge.kind) return;
    VEC_PUSH(arena, *edges, edge);
}

static _Noreturn void give_up(const char *why) {
    session_tell(EVENT_PROBLEM, "%s", why);
    session_stop();
}

static WorkloadWriter *writer(void) {
    if (order.process == getpid()) return &order.writer;
    if (order.process) give_up("a process was stopped because it used CUDA after fork, which CUDA does not allow");
    order.process = getpid();
    Diag diag = {0};
    if (!workload_create(session()->arena, &diag, session()->folder, session()->label, &order.writer))
        give_up(diag.text);
    session_tell(EVENT_WORKLOAD, "%s", order.writer.path);
    return &order.writer;
}

static void mark_done(Arena *arena, uint32_t last) {
    Indexes pending = {0};
    VEC_PUSH(arena, pending, last);
    while (pending.count) {
        Item *item = &order.items.at[pending.at[--pending.count] - 1];
        if (item->is_done) continue;
        item->is_done = true;
        VEC_EACH (earlier, item->earlier) VEC_PUSH(arena, pending, *earlier);
    }
    while (order.done < order.items.count && order.items.at[order.done].is_done) order.done++;
}

static Edges with_host_edges(Arena *arena, Edges after) {
    Edges edges = {0};
    VEC_EACH (edge, after) VEC_PUSH(arena, edges, *edge);
    const GArray *behind = host_thread()->behind;
    for (unsigned i = 0; i < behind->len; i++)
        edges_add(arena, &edges, (WorkEdge){g_array_index(behind, uint32_t, i), EDGE_FULL, CAUSE_HOST});
    edges_add(arena, &edges, (WorkEdge){order.last_of_host, EDGE_FULL, CAUSE_THREAD});
    return edges;
}

static uint32_t append(WorkItem item, Edges after) {
    if (order.items.count == MOST_ITEMS) order_stop("after %d launches, copies and waits", MOST_ITEMS);
    Arena *arena = arena_new();
    Item kept = {.is_launch = item.kind == WORK_LAUNCH};
    Edges edges = with_host_edges(arena, after);
    assert(!item.after.count);
    VEC_EACH (edge, edges) {
        VEC_PUSH(arena, item.after, *edge);
        if (edge->kind == EDGE_FULL) VEC_PUSH(session()->arena, kept.earlier, edge->from);
    }
    Diag diag = {0};
    uint32_t number = workload_add_item(&diag, writer(), &item);
    if (!number) give_up(diag.text);
    VEC_PUSH(session()->arena, order.items, kept);
    if (item.stream_kind == STREAM_HOST) {
        g_array_append_val(g_array_set_size(host_thread()->behind, 0), number);
        order.last_of_host = number;
        mark_done(arena, number);
        veils_lift_done();
    }
    arena_free(arena);
    return number;
}

/* The direct writes that memory.c has found are an item of the host. */
static void add_host_writes(void) {
    ByteRanges writes = memory_take_host_writes();
    if (writes.count && host_has_several_threads()) order_add_gap(GAP_THREADS, "managed or pinned memory");
    if (writes.count) append((WorkItem){.kind = WORK_HOST, .stream_kind = STREAM_HOST, .writes = writes}, (Edges){0});
}

uint32_t order_add(WorkItem item, Edges after) {
    add_host_writes();
    uint32_t number = append(item, after);
    if (item.stream_kind != STREAM_HOST && item.kind != WORK_JOIN) memory_note_user(number);
    return number;
}

WorkItem host_item(WorkKind kind) {
    return (WorkItem){
        .kind = kind, .device = (unsigned)host_thread()->device, .stream_kind = STREAM_HOST, .site = host_site(NULL)};
}

uint32_t order_add_allocation(WorkItem item, Edges after, const Allocation *allocation) {
    assert(item.kind == WORK_ALLOCATE || item.kind == WORK_FREE);
    ByteRange range = {.address = (uintptr_t)allocation->bytes, .size = allocation->size};
    item.writes = (ByteRanges){&range, 1, 1};
    item.is_host_visible = allocation->kind != MEMORY_DEVICE;
    if (allocation->is_of_graph) graph_memory_note(allocation, item.kind == WORK_ALLOCATE);
    return order_add(item, after);
}

bool order_is_launch(uint32_t item) { return item && order.items.at[item - 1].is_launch; }
bool order_is_done(uint32_t item) { return !item || order.items.at[item - 1].is_done; }
uint32_t order_first_pending(void) { return order.done + 1; }

void order_add_gap(GapKind kind, const char *text) {
    g_autofree char *key = g_strdup_printf("%d %s", kind, text);
    if (!map_add(session()->arena, &order.gaps, key, strlen(key))) return;
    Diag diag = {0};
    if (!workload_add_gap(&diag, writer(), kind, text)) give_up(diag.text);
}

void order_note_results_read(const char *call) {
    if (!order.results_were_read) order_add_gap(GAP_RESULTS_READ, call ? call : "a call of CUDA");
    order.results_were_read = true;
    /* The program may now fail at any time, and in any way. */
    modules_tell_unlaunched();
}

void order_stop(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *when = arena_vprintf(session()->arena, format, arguments);
    va_end(arguments);
    const char *text = arena_printf(session()->arena, "the program was stopped %s", when);
    order_add_gap(GAP_STOPPED, text);
    session_tell(EVENT_GAP, "%s", text);
    session_stop();
}
