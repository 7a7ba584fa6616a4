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
EMBED_VERIFIER(graph_solo, "GRAPH-SOLO");
EMBED_VERIFIER(graph_pair, "GRAPH-PAIR");
EMBED_VERIFIER(graph_crowd, "GRAPH-CROWD");
EMBED(spin_version, VERIFIERS "/STALL-SMALL/spin-version");

#define AS_ROOM(macro, field) .field = ROOM_FOR_##macro,
static const struct {
    const char *start, *end;
    VerifierKind kind;
    Room room;
} verifiers[] = {
#define TIER SMALL
    {stall_small, stall_small_end, VERIFIER_STALL, {ROOMS(AS_ROOM)}},
#undef TIER
#define TIER MEDIUM
    {stall_medium, stall_medium_end, VERIFIER_STALL, {ROOMS(AS_ROOM)}},
#undef TIER
#define TIER LARGE
    {stall_large, stall_large_end, VERIFIER_STALL, {ROOMS(AS_ROOM)}},
#undef TIER
#define TIER TINY
    {full_tiny, full_tiny_end, VERIFIER_FULL, {ROOMS(AS_ROOM)}},
#undef TIER
#define TIER SOLO
    {graph_solo, graph_solo_end, VERIFIER_GRAPH, {ROOMS(AS_ROOM)}},
#undef TIER
#define TIER PAIR
    {graph_pair, graph_pair_end, VERIFIER_GRAPH, {ROOMS(AS_ROOM)}},
#undef TIER
#define TIER CROWD
    {graph_crowd, graph_crowd_end, VERIFIER_GRAPH, {ROOMS(AS_ROOM)}},
};

const char *ready_made_spin_version(void) { return spin_version; }

static bool fits(const Room *needed, const Room *room) {
#define AS_FIT(macro, field) needed->field <= room->field &&
    return ROOMS(AS_FIT) true;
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

int ready_made_verifier(const Room *needed, VerifierKind kind) {
    for (size_t index = 0; index < LENGTH(verifiers); index++)
        if (verifiers[index].kind == kind && fits(needed, &verifiers[index].room)) return open_verifier(index);
    return -1;
}
