/* A copy in a stream stages pageable memory, but a graph's node uses it in place, whenever it runs. Such bytes are
 * watched for the host's writes until the host has waited for the node. */
#ifndef WARPSPIN_CAPTURE_PRELOAD_PAGEABLE_H
#define WARPSPIN_CAPTURE_PRELOAD_PAGEABLE_H
#include "launch/workload.h"

/* After the node's copy of this range. */
void pageable_watch(ByteRange range, const void *node);
/* After any copy of it: what has changed there is no write of the host. */
void pageable_take_as_seen(ByteRange range);
bool pageable_is_watched(ByteRange range);
/* Names the item of the watches that have begun since the last call. */
void pageable_note_item(uint32_t item);
/* Appends the bytes that have changed since the last look. */
void pageable_find_writes(Arena *arena, ByteRanges *writes);

#endif
