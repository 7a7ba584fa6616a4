/* What the writers of the formats share. */
#ifndef WARPSPIN_REPORTS_WRITER_H
#define WARPSPIN_REPORTS_WRITER_H
#include "reports/render.h"
#include "reports/wording.h"
#include <glib.h>
#include <jansson.h>

typedef struct {
    Arena *arena;
    GString *out;
    Sources sources;
    const Reports *reports;
    const Report *report; /* the one being written */
    bool colour, is_verbose;
    bool for_page;      /* the JSON also holds the source text and the sentences that the HTML page shows */
    size_t unbroken;    /* text: no line is broken before this offset */
    Map function_index; /* from the address of a mangled name to 1 + its place in `functions` */
    Strings functions;
    /* Markdown: where the last block that fits ends, and what has not fitted. */
    size_t fitting, omitted_blocks, omitted_diagrams;
} Writer;

#define DECLARE_WRITER(id, name) void write_##name(Writer *writer);
REPORT_FORMATS(DECLARE_WRITER)

void writer_begin_report(Writer *writer, const Report *report);
/* For strings that are safe in the format already. */
#define WRITE(writer, ...) g_string_append_printf((writer)->out, __VA_ARGS__)
/* The same finding in an earlier report of the run, as in most values of a sweep. */
bool writer_has_shown(const Writer *writer, const Finding *finding);

/* Likewise for an obstacle. */
bool writer_has_shown_obstacle(const Writer *writer, const Obstacle *obstacle);
/* A finding's causes, and then those of its sites that stand at other lines. */
typedef VEC(const FindingSite *) ShownSites;
ShownSites shown_sites(Arena *arena, const Finding *finding);

/* Parts of the text report, for the formats that quote it. */
const char *text_of_report(Writer *writer);
const char *text_of_site(Writer *writer, const Site *site);
/* One finding of the writer's report, in full. */
void write_text_finding(Writer *writer, const Finding *finding);
void write_markdown_finding(Writer *writer, const Finding *finding);

/* The distinct actors of a schedule in the order of their first steps, and each step's index among them. */
typedef struct {
    Strings names;
    Indexes of_step;
} Actors;

Actors schedule_actors(Arena *arena, const ScheduleStep *steps, size_t count);

/* A JSON string, with invalid UTF-8 replaced; null for NULL. */
json_t *json_text(const char *text);
json_t *json_of_strings(Strings strings);
/* Adds the fields of a site to an object, and returns that. */
json_t *json_with_site(Writer *writer, const Site *site, json_t *object);
/* The JSON report. */
json_t *json_of_run(Writer *writer);
/* Releases the value. */
const char *json_to_text(Arena *arena, json_t *value);

#endif
