#include "promela/ready_made.h"

#include "base/embed.h"
#include "models/room.h"
#include <glib.h>
#include <sys/mman.h>
#include <unistd.h>

#define EMBED_VERIFIER(symbol, name)                                                                                   \
    __asm__(".pushsection .rodata\n" #symbol ":\n.incbin \"" VERIFIERS "/" name "/pan\"\n" #symbol                     \
            "_end:\n.popsection");                                                                                     \
    extern const char symbol[] __attribute__((visibility("hidden"))),                                                  \
        symbol##_end[] __attribute__((visibility("hidden")))

EMBED_VERIFIER(stall_small, "STALL-SMALL");
EMBED_VERIFIER(stall_medium, "STALL-MEDIUM");
EMBED_VERIFIER(stall_large, "STALL-LARGE");
EMBED_VERIFIER(full_tiny, "FULL-TINY");
EMBED(spin_version, VERIFIERS "/STALL-SMALL/spin-version");

#define ROOM(tier)                                                                                                     \
    {                                                                                                                  \
        .agents = ROOM_FOR_AGENTS(tier), .warps = ROOM_FOR_WARPS(tier), .sets = ROOM_FOR_SETS(tier),                   \
        .steps = ROOM_FOR_STEPS(tier), .objects = ROOM_FOR_OBJECTS(tier), .turns = ROOM_FOR_TURNS(tier),               \
        .classes = ROOM_FOR_CLASSES(tier), .conflicts = ROOM_FOR_CONFLICTS(tier), .rules = ROOM_FOR_RULES(tier),       \
        .flag_writes = ROOM_FOR_FLAG_WRITES(tier), .fences = ROOM_FOR_FENCES(tier),                                    \
        .warpgroups = ROOM_FOR_WARPGROUPS(tier), .flight = ROOM_FOR_FLIGHT(tier), .cluster_size = INT32_MAX            \
    }

static const struct {
    const char *start, *end;
    bool full;
    Sizes room;
} verifiers[] = {{stall_small, stall_small_end, false, ROOM(SMALL)},
                 {stall_medium, stall_medium_end, false, ROOM(MEDIUM)},
                 {stall_large, stall_large_end, false, ROOM(LARGE)},
                 {full_tiny, full_tiny_end, true, ROOM(TINY)}};

const char *ready_made_spin_version(void) { return spin_version; }

static bool fits(const Sizes *sizes, const Sizes *room) {
#define AS_FIT(macro, field) sizes->field <= room->field &&
    return MODEL_SIZES(AS_FIT) sizes->flight <= room->flight;
}

/* In memory, so that no temporary folder need allow programs to run. */
static int open_verifier(size_t index) {
    static gsize opened[LENGTH(verifiers)];
    if (g_once_init_enter(&opened[index])) {
        ssize_t size = verifiers[index].end - verifiers[index].start;
        int descriptor = memfd_create("pan", MFD_CLOEXEC);
        bool is_whole = descriptor >= 0 && write(descriptor, verifiers[index].start, (size_t)size) == size;
        g_once_init_leave(&opened[index], is_whole ? (gsize)descriptor + 2 : 1);
    }
    return (int)opened[index] - 2;
}

int ready_made_verifier(const Sizes *sizes, bool full) {
    for (size_t index = 0; index < LENGTH(verifiers); index++)
        if (verifiers[index].full == full && fits(sizes, &verifiers[index].room)) return open_verifier(index);
    return -1;
}
