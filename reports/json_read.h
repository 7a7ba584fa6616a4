/* JSON reports, read back. What is read renders as the original did, except that no finding is accepted. */
#ifndef WARPSPIN_REPORTS_JSON_READ_H
#define WARPSPIN_REPORTS_JSON_READ_H
#include "base/diag.h"
#include "reports/review.h"
#include <jansson.h>

/* The caller releases the value. On failure it is NULL, and diag says that the file is not `what`. */
json_t *json_read_file(Diag *diag, const char *path, const char *what);

/* `path` only names the document in an error. The results keep no pointer into the document. */
bool reports_from_json(Arena *arena, Diag *diag, const char *path, const json_t *document, Reports *reports);
bool mutation_from_json(Arena *arena, Diag *diag, const char *path, const json_t *document, Mutation *mutation);
/* One report, as a worker of this program has just rendered it. Any other text aborts. */
Report report_from_own_json(Arena *arena, const char *text);

#endif
