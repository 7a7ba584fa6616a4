/* How check and merge end: the baseline, the report and the exit status. */
#ifndef WARPSPIN_CLI_VERDICT_H
#define WARPSPIN_CLI_VERDICT_H
#include "cli/options.h"
#include "reports/baseline.h"

/* To fail before a long check: reads the baseline, and makes sure that no output would replace an input. */
bool verdict_prepare(Arena *arena, Diag *diag, const Options *options, Strings inputs, Baseline *baseline);
Status verdict_publish(Arena *arena, Diag *diag, const Options *options, const Baseline *baseline, Reports *reports);

#endif
