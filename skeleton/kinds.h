/* The names of the kinds of finding. */
#ifndef WARPSPIN_SKELETON_KINDS_H
#define WARPSPIN_SKELETON_KINDS_H
#include "models/kinds.h"

typedef unsigned FindingKind; /* KIND_* */

const char *kind_name(FindingKind kind);
const char *kind_summary(FindingKind kind);

#endif
