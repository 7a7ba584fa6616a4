/* The unknowns of a proof. A *fixed* one, such as an input or the cluster's index, means the same throughout a run.
 * Any other means something only at one node and on the edges from it: a *counter* is one of the node's own, and a
 * *tile* is the index of a cluster whose work this one does. */
#ifndef WARPSPIN_EXTRACT_PROOF_UNKNOWNS_H
#define WARPSPIN_EXTRACT_PROOF_UNKNOWNS_H
#include "extract/terms/integers.h"

/* The counters with no bound that are taken to keep their values below 2^31. */
typedef enum { CAPS_NONE, CAPS_RINGS, CAPS_ALL } Caps;

typedef struct {
    Terms *terms;
    Integers *integers;
    uint64_t clusters;       /* of the grid; with tickets, the tiles */
    uint64_t most_rounds;    /* a guess at how long a loop can be */
    uint64_t most_wins;      /* of tiles, by one cluster; 0 if they have no bound */
    bool has_known_limits;   /* some loop has; its counter is then narrowed to them */
    bool uncouples_counters; /* see lattice_uncouple */
    Caps caps;
    uint64_t forgotten; /* values so far */
    Map counters;       /* by number and bound: 1 + what tells its term from others */
    VEC(uint8_t) fixed; /* by term: 0 if not yet known, or 1 + whether it is */
} Unknowns;

/* A node numbers its counters and tiles from 0, so that equal nodes have equal terms. */
Value counter_value(Unknowns *unknowns, uint32_t number, uint64_t highest);
Value counter_like(Unknowns *unknowns, uint32_t counter, uint64_t highest);
Value tile_value(Unknowns *unknowns, uint32_t number);
/* The tile that an edge's nth try_cancel wins. */
Value won_tile_value(Unknowns *unknowns, uint32_t nth);
/* The one that %ctaid names, on any edge. No node has it, as each numbers its tiles anew. */
Value own_tile_value(Unknowns *unknowns);
/* How far past the last tile the ticket of an edge's nth draw is. */
Value spare_ticket_value(Unknowns *unknowns, uint32_t nth, uint64_t count);
Value cluster_value(Unknowns *unknowns);
/* Any of the `count` rounds of the thread loop that this branch ends. It stands only in that loop's accesses. */
Value round_value(Unknowns *unknowns, uint32_t branch, uint64_t count);
/* A new unknown for what a thread loop has computed. It is no input, so no assumption on inputs may cover it. */
Value forgotten_value(Unknowns *unknowns, unsigned size);
/* An unknown like this leaf, for the second of two accesses. */
Value twin_value(Unknowns *unknowns, uint32_t leaf);
/* The inputs in which size_cases.c writes a size. */
Value laps_value(Unknowns *unknowns, uint64_t highest);
Value rest_value(Unknowns *unknowns, uint64_t highest);
/* It is 0 by a premise, and has bounds too wide to settle any comparison. */
Value hidden_zero(Unknowns *unknowns);
bool has_hidden_zero(Unknowns *unknowns, Value sum);
/* The one unknown in that. */
Value hidden_leaf(Unknowns *unknowns);
/* What global memory holds there, if the kernel never writes it. */
Value input_at(Unknowns *unknowns, Value address, unsigned size);

bool is_counter(const Term *term);
bool has_unbounded_counter(const Unknowns *unknowns, Arena *arena, Value value);
/* What memory holds at such a value is an input again. */
bool has_forgotten(const Unknowns *unknowns, Arena *arena, Value value);
bool is_tile(const Term *term);
bool is_cluster(const Term *term);
bool is_laps(const Term *term);
bool is_input_at(const Term *term);
/* Whether all its unknowns are. */
bool is_fixed(Unknowns *unknowns, Value value);
/* Whether it is fixed, and made only of parameters, lengths in memory and the cluster's index. */
bool is_size_like(Unknowns *unknowns, Value value);

#endif
