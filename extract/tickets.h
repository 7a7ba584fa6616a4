/* Counters from which each of several clusters draws one ticket, and where the code asks only whether it is the last.
 * Of all the orders of such tickets, only who comes last matters. */
#ifndef WARPSPIN_EXTRACT_TICKETS_H
#define WARPSPIN_EXTRACT_TICKETS_H
#include "extract/extract.h"

typedef struct {
    uint64_t address;
    Indexes clusters;   /* in the order of their tickets */
    uint32_t last_time; /* of the last ticket's op */
    uint64_t first_value, last_value;
    bool is_late; /* some of its clusters use flags before they draw, or its word has had other uses */
} TicketCounter;
typedef VEC(TicketCounter) TicketCounters;

/* Finds them in a run that was made with `choices`. In its skeleton, all their tickets but the last become additions
 * that commute. */
TicketCounters merge_ticket_orders(Extractor *extractor, Arena *arena, const Choices *choices, Extraction *extraction);

#endif
