/* The container in which nvcc embeds a translation unit's PTX and machine code. */
#ifndef WARPSPIN_CAPTURE_PRELOAD_FATBIN_H
#define WARPSPIN_CAPTURE_PRELOAD_FATBIN_H
#include "base/vec.h"
#include <stdbool.h>

typedef struct {
    bool is_ptx;
    unsigned arch;
    char suffix; /* 'a' or 'f' as in sm_100a, or 0 */
    enum { FATBIN_PLAIN, FATBIN_ZSTD, FATBIN_LZ4 } compression;
    const char *payload;
    size_t stored_size, plain_size;
    unsigned register_cap; /* nvcc's -maxrregcount, which the PTX does not show; 0 if none */
} FatbinEntry;
typedef VEC(FatbinEntry) FatbinEntries;

typedef VEC(FatbinEntries) FatbinUnits;

/* Whether the bytes, which may be text, start a fatbin or the wrapper that nvcc puts around one. */
bool is_fatbin(const void *image);
/* From either: one translation unit, or all that were linked with -rdc.
 * There is always one, with no entries if that is not a fatbin. */
FatbinUnits fatbin_units(Arena *arena, const void *wrapper);
/* The text of a PTX entry, for g_free; NULL if it is damaged or over the limit of a PTX file. */
char *fatbin_text(const FatbinEntry *entry);

#endif
