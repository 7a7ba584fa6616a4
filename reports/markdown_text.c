#include "reports/markdown.h"

enum { ROOM_FOR_LAST_WORDS = 1024 };

static void append_with_backslashes(GString *safe, const char *word) {
    for (const char *at = word; *at; at++) {
        if (strchr("\\`*_[]<>|~&#$", *at)) g_string_append_c(safe, '\\');
        g_string_append_c(safe, *at);
        /* A backslash does not stop a mention, an issue reference or a bare link, but a word joiner does. */
        if (*at == '@' || *at == '#' || g_str_has_prefix(at, "://")) g_string_append(safe, "&#8288;");
    }
}

/* Markup, a flag, or a name such as kernel.cu:40 or tcgen05.ld. */
static bool looks_like_code(const char *word) {
    return g_regex_match_simple("[*_[\\]<>~&#$@]|://|^--\\w|^\\.[a-z]|[a-z0-9]\\.[a-z]|\\w\\+\\d", word, 0, 0) &&
           !g_str_equal(word, ">") && !g_str_equal(word, "->");
}

static void append_word(GString *safe, const char *word) {
    /* No code span can hold a bar within a table, and a backslash would hide the backtick of the next span. */
    if (!looks_like_code(word) || strpbrk(word, "`|\\")) return append_with_backslashes(safe, word);
    size_t start = strspn(word, "(\"");
    size_t end = strlen(word);
    while (end > start + 1 && strchr(".,;:\")", word[end - 1]) && word[end - 2] != '(') end--;
    g_string_append_printf(safe, "%.*s`%.*s`%s", (int)start, word, (int)(end - start), word + start, word + end);
}

const char *markdown_escaped(Writer *writer, const char *text) {
    g_autoptr(GString) safe = g_string_new(NULL);
    g_auto(GStrv) words = g_strsplit(printable(writer->arena, text), " ", -1);
    for (char **word = words; *word; word++) {
        if (word != words) g_string_append_c(safe, ' ');
        append_word(safe, *word);
    }
    return arena_strdup(writer->arena, safe->str);
}

const char *markdown_code(Writer *writer, const char *text) {
    text = printable(writer->arena, text);
    const char *fence = "`";
    while (strstr(text, fence)) fence = arena_printf(writer->arena, "%s`", fence);
    const char *gap = strchr(text, '`') ? " " : "";
    return arena_printf(writer->arena, "%s%s%s%s%s", fence, gap, text, gap, fence);
}

/* Bytes are counted, which is never fewer than characters. */
void markdown_end_block(Writer *writer) {
    if (!writer->omitted_blocks && writer->out->len <= LONGEST_COMMENT - ROOM_FOR_LAST_WORDS) {
        writer->fitting = writer->out->len;
        return;
    }
    writer->omitted_blocks++;
    g_string_truncate(writer->out, writer->fitting);
}

void markdown_finish(Writer *writer) {
    Arena *arena = writer->arena;
    if (writer->out->len > writer->fitting) markdown_end_block(writer);
    Strings parts = {0};
    if (writer->omitted_blocks)
        VEC_PUSH(arena, parts,
                 arena_printf(arena, "the last %s (findings, changes or launches)",
                              counted(arena, writer->omitted_blocks, "item")));
    if (writer->omitted_diagrams) VEC_PUSH(arena, parts, counted(arena, writer->omitted_diagrams, "diagram"));
    while (g_str_has_suffix(writer->out->str, "\n\n")) g_string_truncate(writer->out, writer->out->len - 1);
    if (parts.count)
        WRITE(writer, "\n**Left out, to fit into a comment:** %s. The `text` and `json` formats have everything.\n",
              joined(arena, parts, " and "));
}
