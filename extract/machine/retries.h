/* Whether a spin does nothing with a value but read again. */
#ifndef WARPSPIN_EXTRACT_MACHINE_RETRIES_H
#define WARPSPIN_EXTRACT_MACHINE_RETRIES_H
#include "extract/machine/machine.h"

/* One load of a spin, while its lanes' values are tried. */
typedef struct {
    const Step *load;
    uint32_t vote; /* the pc of one after which all lanes are known to retry, or 0 */
} Retries;

/* Whether all the lanes come back to this load, or to its twin in a loop, if one gets `value` in the register `result`.
 * They may sleep or pass fences on the way, but change nothing. */
bool lanes_retry(Retries *retries, unsigned lane, uint32_t result, Value value);

#endif
