/* Streams and events, and the order that they give work. Only what CUDA promises is an edge
 * [CUDA Runtime API, Stream synchronization behavior]. */
#ifndef WARPSPIN_CAPTURE_PRELOAD_STREAMS_H
#define WARPSPIN_CAPTURE_PRELOAD_STREAMS_H
#include "capture/preload/devices.h"
#include "capture/preload/order.h"

typedef struct StreamCapture StreamCapture;

/* What the next work of a stream follows. Its edges come from items or, during a stream capture, from nodes. */
typedef struct {
    Edges work;           /* the stream's own last work; several where dependent launches overlap */
    Edges waits;          /* what it was told to wait for since */
    uint32_t last_launch; /* the last work if that is a launch, or else 0 */
} Tail;

/* How often in a row a query has found one item pending. */
typedef struct {
    uint32_t item, count;
} Polls;

typedef struct {
    StreamKind kind;
    int device, priority;
    unsigned number;
    Tail tail;
    uint32_t mark;         /* an item that stands for the whole tail, or 0 if none is made yet */
    uint32_t seen_legacy;  /* the last mark of the legacy stream that it waited for */
    uint32_t seen_barrier; /* likewise, of the copies that hold up its whole device */
    bool is_new_to_legacy; /* it has changed since the legacy stream last waited for it */
    bool is_new_to_device; /* likewise, since the last wait for the whole device */
    Polls polls;
    StreamCapture *capture; /* or NULL */
    Tail captured;
} Stream;

typedef struct {
    WorkEdge edge; /* from 0 if it was never recorded */
    Polls polls;
    StreamCapture *capture; /* the one that it was last recorded in, or NULL */
    Edges nodes;            /* of that capture */
    const Stream *recorder; /* if its last record was a cudaEventRecord outside a capture */
    bool is_interprocess;
    uint64_t share_id; /* once it is exported or imported; see sharing.h */
} Event;

/* On the current device. */
Stream *stream_create(StreamKind kind);
Event *event_create(void);
/* NULL for a bad handle. */
Stream *stream_find(void *handle);
Event *event_find(void *handle);
/* Takes the handle away. Work that was issued goes on. */
void handle_destroy(void *handle);

/* The edges of the next work. An early launch is one with programmatic stream serialization. */
Edges tail_edges(Arena *arena, const Tail *tail, bool is_early);

/* An item of this stream for the call that is running. */
WorkItem stream_item(const Stream *stream, WorkKind kind);
/* Comes before each addition to a stream: the legacy stream and the blocking ones wait for each other. */
void stream_prepare(Stream *stream);
/* Makes the item the stream's last work. */
void stream_advance(Stream *stream, uint32_t item, bool is_early);
void stream_wait(Stream *stream, WorkEdge edge);
/* An item whose end means that all of the stream's work so far has ended; 0 if there is none. */
uint32_t stream_mark(Stream *stream);
/* Likewise, for what the host waits for when it waits for the stream. */
uint32_t stream_awaited(Stream *stream);

/* Edges from all work so far on these devices. The item that gets them must be passed to devices_joined. */
Edges devices_edges(Arena *arena, DeviceSet set, EdgeCause cause);
/* With `holds_up`, later work on the devices waits for the item. */
void devices_joined(DeviceSet set, uint32_t item, bool holds_up);

/* The calling thread waits. */
void host_wait(WorkEdge edge);
void host_wait_for_stream(Stream *stream);
void host_wait_for_devices(DeviceSet set);

#endif
