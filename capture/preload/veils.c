#include "capture/preload/veils.h"

#include "capture/preload/order.h"

/* Of a larger copy, only the start is covered. */
enum { LARGEST_VEIL = 256 << 10, MOST_VEILS = 256 };

typedef struct {
    Allocation *allocation;
    Interval bytes;
    uint8_t *covered;
    uint32_t item; /* 0 until the copy has a number */
} Veil;

static Veil veils[MOST_VEILS];
static size_t veil_count;

/* Sets a byte in a way that does not count as the host's write. */
static void show(Allocation *allocation, uint64_t offset, uint8_t value) {
    allocation->bytes[offset] = value;
    if (allocation->last_seen) allocation->last_seen[offset] = value;
    if (allocation->mirror) allocation->mirror[offset] = value;
}

void veils_draw(Allocation *allocation, Interval bytes) {
    if (veil_count == MOST_VEILS) return;
    uint64_t size = MIN(bytes.end - bytes.start, LARGEST_VEIL);
    bytes = interval_at(bytes.start, size);
    veils[veil_count++] = (Veil){allocation, bytes, .covered = g_memdup2(allocation->bytes + bytes.start, size)};
    for (uint64_t at = bytes.start; at < bytes.end; at++)
        if (allocation->shadow[at] != BYTE_KNOWN) show(allocation, at, UNWRITTEN);
}

void veils_note_item(uint32_t item) {
    for (Veil *veil = veils; veil < veils + veil_count; veil++)
        if (!veil->item) veil->item = item;
}

/* What the host has written meanwhile stays. The last veil takes this one's place. */
static void lift(Veil *veil) {
    Allocation *allocation = veil->allocation;
    for (uint64_t at = veil->bytes.start; at < veil->bytes.end; at++)
        if (allocation->shadow[at] != BYTE_KNOWN && allocation->bytes[at] == UNWRITTEN)
            show(allocation, at, veil->covered[at - veil->bytes.start]);
    g_free(veil->covered);
    *veil = veils[--veil_count];
}

void veils_lift(const Allocation *allocation, Interval bytes) {
    for (size_t i = veil_count; i--;)
        if (veils[i].allocation == allocation && intervals_overlap(veils[i].bytes, bytes)) lift(&veils[i]);
}

void veils_lift_done(void) {
    for (size_t i = veil_count; i--;)
        if (veils[i].item && order_is_done(veils[i].item)) lift(&veils[i]);
}

void veils_lift_all(void) {
    while (veil_count) lift(veils);
}
