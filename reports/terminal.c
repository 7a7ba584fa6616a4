#include "reports/terminal.h"

enum { TABLE_INDENT = 4, GUTTER = 2, ALWAYS_ALIGNED = 3 /* columns */ };

void put(Writer *writer, const char *style, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *text = printable(writer->arena, arena_vprintf(writer->arena, format, arguments));
    va_end(arguments);
    if (writer->colour && style && *text)
        WRITE(writer, "\033[%sm%s\033[0m", style, text);
    else
        WRITE(writer, "%s", text);
}

/* The last space at which the line from `start` on can be broken to fit, or 0 if it fits or has none. A word that is
 * too long, as a path can be, stays whole. */
static size_t break_in(const Writer *writer, size_t start) {
    const GString *out = writer->out;
    size_t space = 0;
    int column = 0;
    bool has_word = false;
    for (const char *at = out->str + start; *at; at = g_utf8_next_char(at)) {
        if (*at == '\033') {
            at += strcspn(at, "m");
            continue;
        }
        if (*at == ' ' && has_word && at >= out->str + writer->unbroken) space = (size_t)(at - out->str);
        has_word = *at != ' ';
        if (++column > TEXT_WIDTH && space) return space;
    }
    return 0;
}

static size_t start_of_line(const GString *out) {
    size_t start = out->len;
    while (start && out->str[start - 1] != '\n') start--;
    return start;
}

void keep_together(Writer *writer) { writer->unbroken = writer->out->len; }

bool fits_on_line(Writer *writer, const char *text) {
    size_t length = writer->out->len;
    put(writer, PLAIN, "%s", text);
    bool fits = writer->is_verbose || !break_in(writer, start_of_line(writer->out));
    g_string_truncate(writer->out, length);
    return fits;
}

void end_line(Writer *writer, int indent) {
    GString *out = writer->out;
    size_t start = start_of_line(out);
    for (size_t space; !writer->is_verbose && (space = break_in(writer, start)); start = space + 1) {
        g_string_erase(out, (gssize)space, (gssize)strspn(out->str + space, " "));
        g_string_insert(out, (gssize)space, arena_printf(writer->arena, "\n%*s", indent, ""));
    }
    g_string_append_c(out, '\n');
    writer->unbroken = 0;
}

/* The first `aligned` cells are padded to their column's width. */
static const char *row_text(Arena *arena, const Row *row, const long widths[MOST_COLUMNS], int aligned) {
    g_autoptr(GString) line = g_string_new(NULL);
    for (int i = 0; i < MOST_COLUMNS; i++) {
        long length = g_utf8_strlen(row->cells[i], -1);
        long width = i < aligned ? widths[i] : length;
        if (width) g_string_append_printf(line, "%s%*s", row->cells[i], (int)(width - length) + GUTTER, "");
    }
    return arena_printf(arena, "%*s%s", TABLE_INDENT, "", g_strchomp(line->str));
}

static bool table_fits(Arena *arena, Table table, const long widths[MOST_COLUMNS], int aligned) {
    VEC_EACH (row, table)
        if (g_utf8_strlen(row_text(arena, row, widths, aligned), -1) > TEXT_WIDTH) return false;
    return true;
}

void put_table(Writer *writer, const char *title, Table table) {
    Arena *arena = writer->arena;
    long widths[MOST_COLUMNS] = {0};
    VEC_EACH (row, table)
        for (int i = 0; i < MOST_COLUMNS; i++) {
            row->cells[i] = printable(arena, row->cells[i]);
            widths[i] = MAX(widths[i], g_utf8_strlen(row->cells[i], -1));
        }
    int aligned = MOST_COLUMNS;
    while (aligned > ALWAYS_ALIGNED && !writer->is_verbose && !table_fits(arena, table, widths, aligned)) aligned--;
    put(writer, BOLD, "  %s:", title);
    end_line(writer, 0);
    VEC_EACH (row, table) {
        put(writer, row->style, "%s", row_text(arena, row, widths, aligned));
        end_line(writer, 2 * TABLE_INDENT);
    }
}
