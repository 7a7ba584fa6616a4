/* The compiler gives an asm statement of several lines the line of its last operand. A reader looks for its first. */
#ifndef WARPSPIN_REPORTS_STATEMENTS_H
#define WARPSPIN_REPORTS_STATEMENTS_H
#include "reports/report.h"

/* Moves each site of the report that lies within such a statement to its start, if the source can be read. */
void find_statements(Arena *arena, Report *report);

#endif
