/* What every Markdown document needs: text that stays text, and a size that fits into a pull request's comment. */
#ifndef WARPSPIN_REPORTS_MARKDOWN_H
#define WARPSPIN_REPORTS_MARKDOWN_H
#include "reports/writer.h"

enum { LONGEST_COMMENT = 65536 }; /* GitHub's limit, in characters */

/* Text that Markdown shows as it is, on one line. Words that look like code are code spans. */
const char *markdown_escaped(Writer *writer, const char *text);
/* One code span. Not for a table. */
const char *markdown_code(Writer *writer, const char *text);

/* Ends what must be kept or left out together. From the first block that does not fit, all are left out. */
void markdown_end_block(Writer *writer);
/* Says what was left out, if anything. */
void markdown_finish(Writer *writer);

#endif
