/* Picks the writer of a format, and holds what all the writers share. */
#include "reports/writer.h"

#define AS_ROW(id, name) {#name, write_##name},
static const struct {
    const char *name;
    void (*write)(Writer *writer);
} formats[] = {REPORT_FORMATS(AS_ROW)};

const char *format_name(Format format) { return formats[format].name; }

Format format_named(const char *name) {
    if (g_str_equal(name, "md")) return FORMAT_MARKDOWN;
    Format format = 0;
    while (format < FORMAT_COUNT && !g_str_equal(name, formats[format].name)) format++;
    return format;
}

void writer_begin_report(Writer *writer, const Report *report) {
    writer->report = report;
    writer->sources.ptx_path = report->ptx_path;
}

bool writer_has_shown(const Writer *writer, const Finding *finding) {
    const Report *current = writer->report;
    for (const Report *earlier = writer->reports->at; earlier < current; earlier++) {
        if (g_strcmp0(earlier->kernel, current->kernel) || g_strcmp0(earlier->ptx_path, current->ptx_path)) continue;
        VEC_EACH (other, earlier->findings)
            if (findings_are_same(finding, other)) return true;
    }
    return false;
}

bool writer_has_shown_obstacle(const Writer *writer, const Obstacle *obstacle) {
    for (const Report *earlier = writer->reports->at; earlier < writer->report; earlier++)
        VEC_EACH (other, earlier->obstacles)
            if (g_str_equal(other->message, obstacle->message) && is_same_place(&other->site, &obstacle->site))
                return true;
    return false;
}

ShownSites shown_sites(Arena *arena, const Finding *finding) {
    ShownSites shown = {0};
    VEC_EACH (cause, finding->causes) VEC_PUSH(arena, shown, cause);
    VEC_EACH (site, finding->sites) {
        bool is_cause = false;
        VEC_EACH (cause, finding->causes) is_cause |= cause->site.ptx_line == site->site.ptx_line;
        if (!is_cause) VEC_PUSH(arena, shown, site);
    }
    return shown;
}

Actors schedule_actors(Arena *arena, const ScheduleStep *steps, size_t count) {
    Actors actors = {0};
    Map index = {0};
    for (size_t i = 0; i < count; i++) {
        const char *name = step_actor(arena, &steps[i]);
        uint32_t *slot = map_slot(arena, &index, name, strlen(name));
        if (!*slot) {
            VEC_PUSH(arena, actors.names, name);
            *slot = (uint32_t)actors.names.count;
        }
        VEC_PUSH(arena, actors.of_step, *slot - 1);
    }
    return actors;
}

const char *reports_render(Arena *arena, const Reports *reports, Format format, Look look) {
    g_autoptr(GString) out = g_string_new(NULL);
    Arena *scratch = arena_new();
    Writer writer = {.arena = scratch,
                     .out = out,
                     .sources = {.arena = scratch},
                     .reports = reports,
                     .colour = look & IN_COLOUR && format == FORMAT_TEXT,
                     .is_verbose = look & IN_FULL};
    formats[format].write(&writer);
    arena_free(scratch);
    return arena_strdup(arena, out->str);
}

const char *report_render(Arena *arena, const Report *report, Format format) {
    Report copy = *report;
    return reports_render(arena, &(Reports){&copy, 1, 1}, format, 0);
}
