/* A compiler turns `while (load(flag) < goal) pause();` into one test and then a loop that tests again. To the search
 * the first would be a read whose every place among the flag's writes is a scenario, although it is only the loop's
 * first round. */
#ifndef WARPSPIN_EXTRACT_PROGRAM_PEELED_H
#define WARPSPIN_EXTRACT_PROGRAM_PEELED_H
#include "extract/program/program.h"

/* Before the flow is traced: replaces each such test by a jump into its loop. `jump` is the form of a bra. */
void program_fold_peeled_spins(Program *program, const Form *jump);

#endif
