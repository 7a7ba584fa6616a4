/* What later stages take for granted of an op, beyond the range of each attribute. */
#ifndef WARPSPIN_SKELETON_XML_CHECK_H
#define WARPSPIN_SKELETON_XML_CHECK_H
#include "skeleton/skeleton.h"

/* The offsets that a shape touches lie in [low, high). */
typedef struct {
    int64_t low, high;
} Reach;

/* What is wrong with an op of this CTA and warp, or NULL. `reaches` has an entry for each shape. */
const char *op_complaint(const Skeleton *skeleton, const Reach *reaches, uint32_t cta, const Warp *warp, const Op *op);

#endif
