/* Extraction for loops of any length. It runs one cluster that stands for all, and closes the run into a graph.
 * docs/sizes.md has the argument. */
#ifndef WARPSPIN_EXTRACT_PROOF_PROOF_H
#define WARPSPIN_EXTRACT_PROOF_PROOF_H
#include "extract/extract.h"
#include "skeleton/graph.h"

typedef struct Proof Proof;

enum { MOST_PROVED_TICKETS = 1 << 24 };

/* Something that the proof cannot rule out. Only a run at some size can show that it is real. */
typedef struct {
    const char *message;
    Site site;
    const Values *conditions; /* NULL if the proof cannot follow the kernel here, whatever the size */
} Doubt;
typedef VEC(Doubt) Doubts;

/* A word of the parameters that is taken to be any number within these bounds. */
typedef struct {
    uint64_t address;
    uint32_t argument, offset;
    uint32_t given, low, high;
    bool is_whole; /* it is all of its parameter, and no member of a struct */
    uint8_t bytes;
} FreeSize;
typedef VEC(FreeSize) FreeSizes;

typedef struct {
    FreeSizes sizes;
    bool leaves_out_global;
    bool remembers;   /* the first few decisions on the inputs alone keep states apart for good */
    bool is_brisk;    /* loops of known length are closed from a few dozen rounds on */
    bool splits_size; /* see size_cases.c */
    int64_t deadline;
    bool skips_induction; /* for tests: a state is taken to be covered by any node of its shape */
} ProofRequest;

/* The words on which the length of a loop that synchronizes depends. */
typedef struct {
    FreeSizes freed;
    FreeSizes kept;   /* those that are less likely to be sizes */
    const Site *loop; /* the exit of one that depends on a parameter, be that such a word or not; or NULL */
} FoundSizes;

FoundSizes extractor_find_sizes(Extractor *extractor, Arena *arena);

/* It starts from what `extractor` has learnt, which it leaves unchanged. The arena must outlive it. */
Proof *proof_new(Arena *arena, const Extractor *extractor, const ProofRequest *request);
/* Equal for two states of an extractor from which the same proof starts. */
uint64_t hash_of_lessons(const Extractor *extractor);
/* Closes the graph. It touches only the proof and its arena, so another thread may do it. */
void proof_build(Proof *proof);
/* From any thread: makes proof_build end soon, with a doubt. */
void proof_call_off(Proof *proof);
/* After proof_build. `written` has the global bytes that the kernel has been seen to write. */
void proof_check_global_memory(Proof *proof, const Intervals *written);
void proof_free(Proof *proof);
/* NULL if there are doubts. */
const Graph *proof_graph(const Proof *proof);
const Doubts *proof_doubts(const Proof *proof);
/* What is known on an edge of the graph, as for a doubt. */
const Values *proof_conditions(const Proof *proof, uint32_t edge);
/* To global memory. */
bool proof_has_async_writes(const Proof *proof);
/* Whether it has left out the order among those of one thread. */
bool proof_leaves_out_order(const Proof *proof);
/* Whether it holds only while 32-bit counts of rounds stay below 2^31. */
bool proof_caps_rounds(const Proof *proof);
/* From launch control or from a counter. */
bool proof_takes_tiles(const Proof *proof);
bool proof_has_tickets(const Proof *proof);
/* The smallest inputs that may meet the conditions. */
Pins proof_smallest_inputs(Proof *proof, const Values *given);

#endif
