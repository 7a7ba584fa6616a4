/* A workload: all that one process gave its devices to do, and the order that the process gave it.
 *
 * Items are numbered from 1, in the order of their issue. An edge always comes from an earlier item, and order is
 * transitive, so a stream needs one edge for each item. The host is a stream too: a wait of the host is an item with
 * edges from what it waits for, and what the host issues next has an edge from that item. */
#ifndef WARPSPIN_LAUNCH_WORKLOAD_H
#define WARPSPIN_LAUNCH_WORKLOAD_H
#include "base/diag.h"
#include "base/vec.h"

typedef enum {
    WORK_LAUNCH,
    WORK_COPY,
    WORK_CLEAR,
    WORK_ALLOCATE, /* `writes` has the allocation */
    WORK_FREE,     /* likewise */
    WORK_HOST,     /* the host itself reads or writes */
    WORK_JOIN,     /* touches nothing: a wait, an empty node, or the start or end of a graph */
    WORK_SHARE,    /* from here on, another process can reach the bytes in `writes` */
} WorkKind;

/* Each of these has a stream of its own on each device, but for the host. */
typedef enum {
    STREAM_HOST,
    STREAM_DEFAULT, /* the legacy default stream */
    STREAM_PER_THREAD,
    STREAM_BLOCKING,
    STREAM_NON_BLOCKING,
} StreamKind;

typedef enum {
    EDGE_FULL,         /* the item starts once the earlier one has ended */
    EDGE_PROGRAMMATIC, /* it starts once that launch has triggered, and its griddepcontrol.wait waits for the end */
    EDGE_STARTED,      /* it starts once that launch has started: a launch completion event */
    EDGE_AT_START,     /* as EDGE_PROGRAMMATIC, but each CTA of that launch triggers as it starts */
} EdgeKind;

typedef enum {
    CAUSE_STREAM,         /* both are in one stream */
    CAUSE_DEFAULT_STREAM, /* the legacy default stream and the blocking streams wait for each other */
    CAUSE_EVENT,
    CAUSE_HOST, /* the host waited for the earlier item, or did it itself before it issued this one */
    CAUSE_GRAPH,
    /* Another host thread had done the earlier item. That was so in this run, and only the program's own locks, which
     * capture does not see, can make it so in every run. */
    CAUSE_THREAD,
} EdgeCause;

typedef struct {
    uint32_t from; /* an item's number */
    EdgeKind kind;
    EdgeCause cause;
} WorkEdge;

/* `rows` runs of `size` bytes, `pitch` apart. With `rows` 0 there is one. */
typedef struct {
    uint64_t address, size;
    uint64_t rows, pitch;
} ByteRange;
typedef VEC(ByteRange) ByteRanges;

typedef struct {
    const char *call; /* "cudaMemsetAsync"; or NULL */
    const char *file; /* of the caller; NULL where the binary has no line information */
    unsigned line;
} HostSite;

typedef struct {
    WorkKind kind;
    unsigned device;
    StreamKind stream_kind;
    unsigned stream; /* tells apart the streams of one kind; reports call a created stream by it */
    unsigned graph;  /* the same for the nodes of one launch of a graph; 0 outside a graph */
    unsigned body;   /* the same within one body of a conditional node, which may not run; 0 outside one */
    HostSite site;
    VEC(WorkEdge) after;
    /* A copy's source and destination, each left out if no device can reach it. For a launch with no file, `writes`
     * has what it could reach, and is empty if it could reach everything. */
    ByteRanges reads, writes;

    /* WORK_LAUNCH */
    const char *kernel;      /* mangled */
    const char *launch_path; /* its launch file, which repeats share; NULL if it was not stored */
    bool is_left_out;        /* --kernel chose others. With a file, it can still be run for what it writes. */

    /* WORK_COPY */
    const char *results_of; /* the host hands back bytes that it read, and this kernel would have written; or NULL */
    bool reads_pageable;    /* `reads` is memory of the host that only a graph's copies can reach */

    /* WORK_ALLOCATE */
    bool is_host_visible; /* managed, pinned or registered: the host can write it unseen */
    const char *symbol;   /* of a module's variable, or NULL */
    const char *ptx_path; /* that module, or NULL */
} WorkItem;

/* What a verdict on the workload must own up to. Each has a text. */
typedef enum {
    GAP_MISSING_CALL, /* the name of a call that capture lacks */
    GAP_NO_PTX,       /* the name of a launched kernel that has no PTX */
    GAP_RESULTS_READ, /* the name of a call by which the host read bytes that a kernel would have written */
    GAP_FAILED,       /* how the program failed: "exited with status 1" */
    GAP_UNLAUNCHED,   /* the name of a kernel that the program has and did not launch */
    GAP_CHOSEN,       /* "--kernel" or "--launches": the user asked for a part of the program */
    GAP_STOPPED,      /* why capture stopped the program, where the user did not ask for that */
    GAP_PROBLEM,      /* any other reason why something is missing, such as a launch that a GPU would refuse */
    GAP_POLLED,       /* the name of a call that asked about pending work, whose answer depends on timing */
    GAP_THREADS,      /* the kind of memory that the host has written directly while it had several threads */
} GapKind;

typedef struct {
    GapKind kind;
    const char *text;
    uint32_t items_before; /* it in the file */
} WorkGap;

typedef struct {
    const char *path;    /* NULL if no order was recorded, and the launches are taken to be in sequence */
    const char *label;   /* of a swept capture, as in its launches; or NULL */
    VEC(WorkItem) items; /* item N is at N - 1 */
    VEC(WorkGap) gaps;
} Workload;
typedef VEC(Workload) Workloads;

/* The names of workload files. They are numbered from 1, one for each process. */
#define WORKLOAD_FILE_FORMAT "workload-%u.xml"
#define WORKLOAD_FILE_PATTERN "workload-*.xml"

/* Paths come back joined to the file's folder. */
bool workload_read(Arena *arena, Diag *diag, const char *path, Workload *workload);
/* Those of a capture folder. A capture that has none gives one with its launches in sequence. */
bool workload_read_folder(Arena *arena, Diag *diag, const char *folder, Workloads *workloads);

/* Appends to a workload file, which is a whole document after every call, so the program may die at any time. */
typedef struct {
    const char *path;
    int file;
    uint32_t items; /* how many this writer has added */
} WorkloadWriter;

/* Takes the folder's first free number, also where several processes ask at once. `label` may be NULL. */
bool workload_create(Arena *arena, Diag *diag, const char *folder, const char *label, WorkloadWriter *writer);
/* For adding gaps to the file of a process that has ended. */
bool workload_reopen(Arena *arena, Diag *diag, const char *path, WorkloadWriter *writer);
/* Returns the item's number, or 0 on failure. Its files must be in the workload's folder. */
uint32_t workload_add_item(Diag *diag, WorkloadWriter *writer, const WorkItem *item);
bool workload_add_gap(Diag *diag, WorkloadWriter *writer, GapKind kind, const char *text);
void workload_close(WorkloadWriter *writer);

#endif
