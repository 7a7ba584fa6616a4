/* Whether an instruction can run later with the same values. */
#ifndef WARPSPIN_REVIEW_SINKING_H
#define WARPSPIN_REVIEW_SINKING_H
#include "extract/ptx/module.h"

/* Whether the instruction at index `from` can go behind the one at `to`: no branch leaves or enters between the two,
 * and it shares no register with those that it passes, unless both only read it. */
bool can_sink(const PtxFunction *kernel, size_t from, size_t to);

#endif
