/* Errors that need no search, because they are wrong in any schedule that gets there. */
#ifndef WARPSPIN_EXTRACT_MACHINE_FAULTS_H
#define WARPSPIN_EXTRACT_MACHINE_FAULTS_H
#include "extract/machine/machine.h"

void fault(Step *step, FindingKind kind, const char *format, ...) __attribute__((format(printf, 3, 4)));

#endif
