#include "sketch/source.h"

#include <glib.h>

const char *matched(Arena *arena, const char *pattern, const char *text, int group) {
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(regex, text, 0, &match)) return NULL;
    g_autofree char *part = g_match_info_fetch(match, group);
    return arena_strdup(arena, part ? part : "");
}

Strings split_lines(Arena *arena, const char *text) {
    Strings lines = {0};
    while (*text) {
        size_t length = strcspn(text, "\r\n");
        VEC_PUSH(arena, lines, arena_strndup(arena, text, length));
        text += length;
        /* The preprocessor, which numbers the lines, ends one at CR, LF or both. */
        text += *text == '\r';
        text += *text == '\n';
    }
    return lines;
}

static const char *line_at(const Strings *lines, int line) {
    return line >= 1 && (size_t)line <= lines->count ? lines->at[line - 1] : "";
}

const char *string_on_line(Arena *arena, const Strings *lines, int line, unsigned index) {
    const char *pattern =
        arena_printf(arena, "^(?:[^\"]*\"(?:[^\"\\\\]|\\\\.)*\"){%u}[^\"]*\"((?:[^\"\\\\]|\\\\.)*)\"", index);
    const char *escaped = matched(arena, pattern, line_at(lines, line), 1);
    g_autofree char *text = g_strcompress(escaped ? escaped : "");
    return arena_strdup(arena, text);
}

bool source_on_line(Arena *arena, const Strings *lines, int line, const char **file, int *source_line) {
    static const char pattern[] = "/\\* ([^*]+):(\\d{1,9})(?:, PTX \\d+)? \\*/\\s*$";
    *file = matched(arena, pattern, line_at(lines, line), 1);
    if (*file) *source_line = (int)g_ascii_strtoll(matched(arena, pattern, line_at(lines, line), 2), NULL, 10);
    return *file != NULL;
}

const char *proctype_around(Arena *arena, const Strings *lines, int line) {
    for (; line >= 1; line--) {
        const char *text = line_at(lines, line);
        if (g_str_has_prefix(text, "proctype")) return matched(arena, "^proctype\\s+(\\w+)", text, 1);
        if (g_str_has_prefix(text, "init") || g_str_has_prefix(text, "inline")) break;
    }
    return NULL;
}
