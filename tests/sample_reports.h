/* Reports built by hand, which point into tests/data/reports/kernel.cu. */
#ifndef WARPSPIN_TESTS_SAMPLE_REPORTS_H
#define WARPSPIN_TESTS_SAMPLE_REPORTS_H
#include "reports/report.h"

/* `places` is "file:line" for each frame, outermost first, with '>' between them; or NULL for no line info. */
Site sample_site(Arena *arena, int ptx_line, const char *opcode, const char *places);
/* No finding, with coverage, an assumption and a protocol. */
Report sample_verified(Arena *arena);
/* A use after dealloc with its schedule, a deadlock with its table, and a warning with an assumption. */
Report sample_violation(Arena *arena);
Report sample_inconclusive(Arena *arena);
/* One error, with `text` in every string that comes from the input. */
Report sample_saying(Arena *arena, const char *text);

#define REPORTS_OF(...) (&(Reports){.at = (Report[]){__VA_ARGS__}, .count = LENGTH(((Report[]){__VA_ARGS__}))})

#endif
