/* Lines for a terminal: in colour if it wants that, and broken to fit its width unless the report is verbose. Every
 * string from the input passes `put`. */
#ifndef WARPSPIN_REPORTS_TERMINAL_H
#define WARPSPIN_REPORTS_TERMINAL_H
#include "reports/writer.h"

enum { TEXT_WIDTH = 120, MOST_COLUMNS = 5 };

/* Parameters of the terminal's "select graphic rendition". */
#define PLAIN NULL
#define BOLD "1"
#define FAINT "2"
#define RED "1;31"
#define GREEN "1;32"
#define YELLOW "1;33"
#define MAGENTA "1;35"
#define CYAN "1;36"

void put(Writer *writer, const char *style, const char *format, ...) __attribute__((format(printf, 3, 4)));
/* The line so far is not broken, however long it is. */
void keep_together(Writer *writer);
/* Whether the line so far has room for this text. */
bool fits_on_line(Writer *writer, const char *text);
/* What does not fit goes on in further lines, after `indent` spaces. */
void end_line(Writer *writer, int indent);

typedef struct {
    const char *style;
    const char *cells[MOST_COLUMNS];
} Row;
typedef VEC(Row) Table;

void put_table(Writer *writer, const char *title, Table table);

#endif
