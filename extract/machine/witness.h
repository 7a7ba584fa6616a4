/* Real inputs. extract.h declares the part that concerns findings. */
#ifndef WARPSPIN_EXTRACT_MACHINE_WITNESS_H
#define WARPSPIN_EXTRACT_MACHINE_WITNESS_H
#include "extract/machine/extractor.h"

/* With every unknown at its smallest, and real float arithmetic. */
bool holds_for_plainest_input(Extractor *extractor, Value condition);

#endif
