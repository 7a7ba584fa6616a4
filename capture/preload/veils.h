/* The host's writes are found as changes, so one would go unseen that left what a pending copy has already put there.
 * Results that a copy brings to memory of the host are therefore covered with a pattern until the host has waited. */
#ifndef WARPSPIN_CAPTURE_PRELOAD_VEILS_H
#define WARPSPIN_CAPTURE_PRELOAD_VEILS_H
#include "capture/preload/memory.h"

/* Covers those of the bytes, by offset, that are not known. */
void veils_draw(Allocation *allocation, Interval bytes);
/* Names the item of the veils that were drawn since the last call. */
void veils_note_item(uint32_t item);

/* Those that meet the bytes, for work that is about to use them. */
void veils_lift(const Allocation *allocation, Interval bytes);
/* Those whose item the host has waited for. */
void veils_lift_done(void);
void veils_lift_all(void);

#endif
