/* Reading a launch's bytes back, for the tests of launches and captures. */
#ifndef WARPSPIN_TESTS_LAUNCH_BYTES_H
#define WARPSPIN_TESTS_LAUNCH_BYTES_H
#include "launch/launch.h"

enum { NOT_KNOWN = -12345 };

/* The unsigned value of up to eight bytes, or NOT_KNOWN if any is unknown or only bounded. */
static inline int64_t value_at(const Contents *contents, uint64_t offset, unsigned size) {
    uint64_t value = 0;
    for (uint64_t at = offset + size; at-- > offset;) {
        int byte = NOT_KNOWN;
        VEC_EACH (extent, contents->extents)
            if (at - extent->offset < extent->size) byte = extent->bytes ? extent->bytes[at - extent->offset] : 0;
        VEC_EACH (bounds, contents->bounds)
            if (at - bounds->offset < bounds->size) byte = NOT_KNOWN;
        if (byte == NOT_KNOWN) return NOT_KNOWN;
        value = value << 8 | (unsigned)byte;
    }
    return (int64_t)value;
}

static inline int64_t argument_at(const Launch *launch, size_t index, uint64_t offset, unsigned size) {
    return index < launch->arguments.count ? value_at(&launch->arguments.at[index].contents, offset, size) : NOT_KNOWN;
}

#endif
