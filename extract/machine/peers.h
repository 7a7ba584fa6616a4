/* match.any on unknown keys divides a warp into groups of peers, in more ways than scenarios could list. So each lane's
 * mask is a draw, of which only this is known: the masks divide the lanes, and peers have equal keys. */
#ifndef WARPSPIN_EXTRACT_MACHINE_PEERS_H
#define WARPSPIN_EXTRACT_MACHINE_PEERS_H
#include "extract/machine/places.h"

typedef enum { LEADER_NONE, LEADER_LOWEST, LEADER_HIGHEST } Leader;

/* What a warp's last match.any has made. */
typedef struct Peers {
    uint32_t pc;
    Lanes lanes;
    Value keys[WARP_SIZE], guards[WARP_SIZE], masks[WARP_SIZE];
    /* Once one lane of each group has drawn a ticket for every peer: */
    Leader leader;
    Value leads[WARP_SIZE];         /* the condition under which a lane is that one */
    Value first_tickets[WARP_SIZE]; /* of the lane's group */
} Peers;

/* Before a match. */
void forget_peers(const Step *step);
/* For each set of lanes that take a match.any together, with their exact masks. It may replace those by draws. */
void note_peers(Step *step, Lanes lanes, const Value *keys, Value *masks);
/* Whether this operand of a collective names just each lane's peers, and all of those are here. */
bool has_peers_for_mask(Step *step, unsigned index);
/* Whether each lane's source of a shuffle is sure to be one of its peers. */
bool are_sources_peers(const Step *step, const Value *sources);
/* Whether such a shuffle hands each lane the first ticket of its group. `holds_ticket` says when a lane gives that. */
bool hands_round_tickets(const Step *step, const Value *sources, const Value *holds_ticket);
/* Whether one lane of each group runs this atomic, and adds the group's size to a counter that its key picks. */
bool adds_for_peers(const Step *step, const Spread *spread, Lanes lanes);
/* How many of its peers are lower lanes. */
Value rank_among_peers(Terms *terms, const Peers *peers, unsigned lane);

#endif
