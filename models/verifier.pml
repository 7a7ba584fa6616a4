/* The library with no kernel in it. It reads a model's listing from standard input, so that `make` can have SPIN
 * translate it and the C compiler optimize it once, for every model that fits. promela/listing.c writes the input. */

#include "room.h"
#define ROOM(size) ROOM_FOR_##size(TIER)

#define AGENTS size.agents
#define WARPS size.warps
#define SETS size.sets
#define CLUSTER_SIZE size.cluster_size
#define STEPS size.steps
#define OBJECTS size.objects
#define CLASSES size.classes
#define CONFLICTS size.conflicts
#define RULES size.rules
#define FLAG_WRITES size.flag_writes
#define FENCES size.fences
#define WARPGROUPS size.warpgroups
#define FLIGHT size.flight
#define STRETCH size.stretch
#define PICKS (stretch % size.ways == size.way)

typedef Sizes {
    int way; int ways; int stretch; int memory_mib;
    int agents; int warps; int sets; int cluster_size; int steps; int objects; int turns; int classes; int conflicts;
    int rules; int flag_writes; int fences; int warpgroups; int flight
}
hidden Sizes size;

#include "steps.pml"
#include "state.pml"
#include "knowledge.pml"
#include "barriers.pml"
#include "search.pml"

hidden int row[10], item, part;

c_decl {
\#define VECTORSZ ROOM(STATE)
    static void read_words(void *words, size_t bytes) {
        if (fread_unlocked(words, bytes, 1, stdin) != 1) { puts("the listing is cut short"); exit(1); }
    }
}
#define READ(count) c_code { read_words(row, count * sizeof(int)); }

init {
    d_step {
        c_code { read_words(&size, sizeof size); memlim = size.memory_mib * 1048576.0; setlinebuf(stdout); };
        for (item : 0 .. WARPS - 1) {
            READ(3); declare_warp(item, row[0], row[1]);
            part = row[2];
            do :: part -> READ(1); declare_lanes(row[0]); part-- :: else -> break od
        };
        for (item : 0 .. OBJECTS - 2) { READ(3); declare_object(item, row[0], row[1]); objects[item].pending = row[2] };
        for (item : 0 .. RULES - 2) { READ(2); declare_rule(item, row[0], row[1]) };
        for (item : 0 .. CLASSES - 1) { READ(4); declare_class(item, row[0], row[1], row[2], row[3]) };
        declare_class(CLASSES, 0, 0, 0, CONFLICTS);
        for (item : 0 .. CONFLICTS - 1) { READ(2); conflict(item, row[0], row[1]) };
        for (item : 0 .. AGENTS - 1) {
            READ(2); begin_agent(item, row[0], 0);
            part = row[1];
            do
            :: part ->
                READ(10);
                NEXT(code) = STEP_CODE(row[0], row[1], row[2], row[3], row[4]);
                NEXT(mask) = row[5]; NEXT(object) = row[6]; NEXT(turn) = row[7]; NEXT(amount) = row[8]; NEXT(tx) = row[9];
                model.steps++; part--
            :: else -> break
            od
        };
        skip
    };
    start()
}
