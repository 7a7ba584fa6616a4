/* Which line of a site a reader looks for. The compiler gives an asm statement of several lines the line of its last
 * operand, and that statement often lies in a wrapper whose call is the line to edit. */
#ifndef WARPSPIN_REPORTS_STATEMENTS_H
#define WARPSPIN_REPORTS_STATEMENTS_H
#include "reports/report.h"
#include "skeleton/useful_lines.h"

/* Moves each site of the report that lies within such a statement to its start, if the source can be read, and marks
 * the frames that lie in wrappers. `wrappers` is NULL if none are known. */
void find_statements(Arena *arena, const Wrappers *wrappers, Report *report);

#endif
