#include "capture/preload/fatbin.h"

#include "extract/ptx/bounds.h"
#include <glib.h>
#include <limits.h>
#include <lz4.h>
#include <zstd.h>

#define WRAPPER_MAGIC 0x466243b1U
#define FATBIN_MAGIC 0xba55ed50U
enum { WRAPPER_OF_LINKED_UNITS = 2 };
enum { KIND_PTX = 1, FLAG_LZ4 = 0x2000, FLAG_ZSTD = 0x8000, FLAG_ARCH_SPECIFIC = 0x100000, FLAG_FAMILY = 0x200000 };

typedef struct {
    uint32_t magic, version;
    const char *fatbin;
    const char *const *linked; /* the fatbins that went into it, and NULL; only they have PTX */
} Wrapper;

typedef struct {
    uint32_t magic;
    uint16_t version, header_size;
    uint64_t body_size;
} Header;

typedef struct {
    uint16_t kind, version;
    uint32_t header_size;
    uint64_t padded_size;
    uint32_t compressed_size, unused_20[2], arch, unused_32[2];
    uint64_t flags, unused_48, plain_size;
} EntryHeader;

/* The options for ptxas are text at the end of an entry's header. */
static unsigned register_cap_in(const char *header, size_t size) {
    static const char option[] = "maxrregcount";
    const char *found = memmem(header, size, option, strlen(option));
    if (!found) return 0;
    found += strlen(option);
    g_autofree char *rest = g_strndup(found, (size_t)(header + size - found));
    return (unsigned)strtoul(rest + strspn(rest, "= "), NULL, 10);
}

static FatbinEntries entries_of(Arena *arena, const char *fatbin) {
    FatbinEntries entries = {0};
    Header header;
    memcpy(&header, fatbin, sizeof header);
    if (header.magic != FATBIN_MAGIC) return entries;
    const char *at = fatbin + header.header_size;
    for (uint64_t left = header.body_size; left >= sizeof(EntryHeader);) {
        EntryHeader entry;
        memcpy(&entry, at, sizeof entry);
        if (entry.header_size < sizeof entry || entry.header_size > left ||
            entry.padded_size > left - entry.header_size)
            break;
        bool compressed = entry.flags & (FLAG_ZSTD | FLAG_LZ4);
        VEC_PUSH(
            arena, entries,
            (FatbinEntry){.is_ptx = entry.kind == KIND_PTX,
                          .arch = entry.arch,
                          .suffix = (char)(entry.flags & FLAG_ARCH_SPECIFIC ? 'a'
                                           : entry.flags & FLAG_FAMILY      ? 'f'
                                                                            : 0),
                          .compression = !compressed               ? FATBIN_PLAIN
                                         : entry.flags & FLAG_ZSTD ? FATBIN_ZSTD
                                                                   : FATBIN_LZ4,
                          .payload = at + entry.header_size,
                          .stored_size = compressed ? MIN(entry.compressed_size, entry.padded_size) : entry.padded_size,
                          .plain_size = compressed ? entry.plain_size : entry.padded_size,
                          .register_cap = register_cap_in(at, entry.header_size)});
        at += entry.header_size + entry.padded_size;
        left -= entry.header_size + entry.padded_size;
    }
    return entries;
}

static bool starts_with(const void *image, uint32_t magic) {
    return strncmp(image, (const char *)&magic, sizeof magic) == 0;
}

bool is_fatbin(const void *image) { return starts_with(image, WRAPPER_MAGIC) || starts_with(image, FATBIN_MAGIC); }

FatbinUnits fatbin_units(Arena *arena, const void *wrapper) {
    FatbinUnits units = {0};
    const Wrapper *wrapped = wrapper;
    bool is_wrapper = starts_with(wrapper, WRAPPER_MAGIC);
    if (is_wrapper && wrapped->version == WRAPPER_OF_LINKED_UNITS)
        for (const char *const *fatbin = wrapped->linked; fatbin && *fatbin; fatbin++)
            VEC_PUSH(arena, units, entries_of(arena, *fatbin));
    if (!units.count) VEC_PUSH(arena, units, entries_of(arena, is_wrapper ? wrapped->fatbin : wrapper));
    return units;
}

char *fatbin_text(const FatbinEntry *entry) {
    if (entry->plain_size > (size_t)PTX_MAX_FILE_MIB << 20 || entry->stored_size >= INT_MAX) return NULL;
    if (entry->compression == FATBIN_PLAIN) return g_strndup(entry->payload, entry->plain_size);
    char *text = g_malloc0(entry->plain_size + 1);
    /* Text that comes out short could still parse, with kernels missing. */
    size_t size =
        entry->compression == FATBIN_ZSTD
            ? ZSTD_decompress(text, entry->plain_size, entry->payload, entry->stored_size)
            : (size_t)LZ4_decompress_safe(entry->payload, text, (int)entry->stored_size, (int)entry->plain_size);
    if (size == entry->plain_size) return text;
    g_free(text);
    return NULL;
}
