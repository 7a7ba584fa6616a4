#include "dev/fuzz/fuzz.h"

#include <glib.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    Arena *arena = arena_new();
    Diag diag = {0};
    bool taken = fuzz_one(arena, &diag, (const char *)bytes, size);
    if (taken == diag.failed) g_error("%s: %s", taken ? "taken with an error" : "refused with no error", diag.text);
    arena_free(arena);
    return 0;
}

const char *fuzz_file(const char *bytes, size_t size) {
    static char path[32];
    static int file = -1;
    if (file < 0) {
        file = memfd_create("input", MFD_CLOEXEC);
        g_snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    }
    if (pwrite(file, bytes, size, 0) != (ssize_t)size || ftruncate(file, (off_t)size) != 0) g_error("no input file");
    return path;
}
