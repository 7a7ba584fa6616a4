/* A run does not wait at a dropped barrier, so a read that it orders may have run too early or too late. */
#ifndef WARPSPIN_EXTRACT_DROPPED_ORDER_H
#define WARPSPIN_EXTRACT_DROPPED_ORDER_H
#include "extract/extract.h"

/* If the value that one of two accesses reads is all that keeps extractor_dropped_sync_orders from holding, that read
 * gives any value for as long as barriers are dropped. The check must then start again. */
bool extractor_blurs_read(Extractor *extractor, const Extraction *extraction, WarpOp first, WarpOp second);

#endif
