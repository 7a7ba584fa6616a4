/* Turns the reports of one run into one document. */
#ifndef WARPSPIN_REPORTS_RENDER_H
#define WARPSPIN_REPORTS_RENDER_H
#include "reports/report.h"

#define REPORT_FORMATS(X)                                                                                              \
    X(TEXT, text) X(JSON, json) X(MARKDOWN, markdown) X(SARIF, sarif) X(JUNIT, junit) X(HTML, html)

#define AS_FORMAT(id, name) FORMAT_##id,
typedef enum { REPORT_FORMATS(AS_FORMAT) FORMAT_COUNT } Format;

enum { JSON_REPORT_VERSION = 1 };

const char *format_name(Format format);
/* FORMAT_COUNT if there is none. */
Format format_named(const char *name);

/* How the text report looks. */
typedef unsigned Look;
enum { IN_COLOUR = 1 << 0, IN_FULL = 1 << 1 };

/* Valid UTF-8 that the arena owns. It quotes the source files that it can read. */
const char *reports_render(Arena *arena, const Reports *reports, Format format, Look look);
/* The same for one report, short and without colour. */
const char *report_render(Arena *arena, const Report *report, Format format);

#endif
