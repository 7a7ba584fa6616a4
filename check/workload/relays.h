/* Work that precedes one launch of a group may, through the group's flags, precede work that follows another. */
#ifndef WARPSPIN_CHECK_WORKLOAD_RELAYS_H
#define WARPSPIN_CHECK_WORKLOAD_RELAYS_H
#include "check/workload/state.h"

/* One end of a race. */
typedef struct {
    const Item *item;
    const Footprint *footprint;
    const Access *access;
} Side;

typedef enum { RELAY_NONE, RELAY_ORDERS, RELAY_UNSURE } Relay;

typedef struct Relays Relays;

/* NULL if there is no group, or no order. */
Relays *relays_of(const Review *review);
/* Equal for items that lie alike between the launches of all groups. */
uint64_t relays_place(const Relays *relays, const Item *item);
/* Whether some groups could put `from` before `to`, whatever their flags do. */
bool may_lead(const Relays *relays, const Item *from, const Item *to);
/* Whether flags order two accesses to the same bytes, one way or the other, in every schedule. It is unsure of bytes
 * that are overtaken, until the review has forgotten them. */
Relay relay_between(Relays *relays, Side earlier, Side later);
/* Those that it was unsure of for that reason. */
Overtaken relays_overtaken(const Relays *relays);

#endif
