/* Lists a fatbin's entries and decompresses each. */
#include "capture/preload/fatbin.h"
#include "dev/fuzz/fuzz.h"
#include <glib.h>

typedef struct {
    uint32_t magic;
    uint16_t version, header_size;
    uint64_t body_size;
} Header;

bool fuzz_one(Arena *arena, G_GNUC_UNUSED Diag *diag, const char *bytes, size_t size) {
    if (size < sizeof(Header)) return true;
    /* The runtime is given no size but the header's own, so that one has to be true. */
    Header *header = arena_copy(arena, bytes, size);
    header->header_size = (uint16_t)MIN(header->header_size, size);
    header->body_size = MIN(header->body_size, size - header->header_size);
    /* Half the inputs come as a unit that was linked with -rdc. */
    const void *linked[] = {header, NULL};
    uint64_t wrapper[] = {0x466243b1 | (1 + size / 8 % 2) << 32, (uintptr_t)header, (uintptr_t)linked};
    FatbinEntries entries = fatbin_units(arena, wrapper).at[0];
    VEC_EACH (entry, entries) {
        g_autofree char *text = fatbin_text(entry);
        g_assert(!text || strlen(text) <= entry->plain_size);
    }
    return true;
}
