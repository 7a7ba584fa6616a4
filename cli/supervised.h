/* A whole command under --timeout and --memory. What it checks side by side has workers and limits of its own. */
#ifndef WARPSPIN_CLI_SUPERVISED_H
#define WARPSPIN_CLI_SUPERVISED_H
#include "cli/options.h"

/* As the command's `run`. If that is stopped, this writes the inconclusive report in its place. */
Status run_supervised(Arena *arena, Diag *diag, const Command *command, const Options *options);

/* For a command that writes no report, once check_extract has failed. A limit is no fault of the input: this then
 * says so on stderr, clears diag and is inconclusive. */
Status status_of_failed_extraction(Diag *diag);

#endif
