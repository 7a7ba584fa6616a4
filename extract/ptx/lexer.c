/* Turns PTX text into tokens [PTX ISA, Syntax]. */
#include "extract/ptx/lexer.h"

#include "base/vec.h"
#include "extract/ptx/bounds.h"
#include <glib.h>
#include <stdio.h>

void lex_fail(const Lexer *lexer, const Token *place, const char *format, ...) {
    char cause[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    diag_error(lexer->diag, (Loc){lexer->path, place->line, place->column}, "%s", cause);
    longjmp(*lexer->escape, 1);
}

void lex_expected(const Lexer *lexer, const char *what) {
    const Token *token = &lexer->token;
    if (token->kind == TOKEN_END) lex_fail(lexer, token, "expected %s, but the file ends here; is it truncated?", what);
    if (token->kind == TOKEN_STRING) lex_fail(lexer, token, "expected %s, found a string", what);
    lex_fail(lexer, token, "expected %s, found '%.*s'%s", what, TOKEN_TEXT(*token),
             lexer->at == lexer->end ? " at the end of the file; is it truncated?" : "");
}

static bool is_digit(char c) { return c >= '0' && c <= '9'; }
static bool is_letter(char c) { return ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || c == '_' || c == '$'; }
static bool is_word(char c) { return is_letter(c) || is_digit(c); }

static const char *skip_word(const char *at) {
    while (is_word(*at)) at++;
    return at;
}

static void mark(Lexer *lexer, const char *at) {
    lexer->token = (Token){.line = lexer->line, .column = (int)(at - lexer->line_start) + 1, .text = at};
}

/* Steps over one character, counting LF, CRLF and a lone CR as one line end each. */
static const char *step(Lexer *lexer, const char *at) {
    if (*at == '\n' || (*at == '\r' && at[1] != '\n')) {
        lexer->line++;
        lexer->line_start = at + 1;
    }
    return at + 1;
}

static const char *skip_block_comment(Lexer *lexer, const char *at) {
    mark(lexer, at);
    for (at += 2; at[0] != '*' || at[1] != '/'; at = step(lexer, at))
        if (at == lexer->end) lex_fail(lexer, &lexer->token, "this comment never ends; is the file truncated?");
    return at + 2;
}

/* The preprocessor's line markers, and the debug lines of PTX 1.x. */
static bool is_ignored_line(const char *at) {
    if (*at == '@') return strncmp(at, "@@DWARF", 7) == 0;
    at += 1 + strspn(at + 1, " \t");
    return is_digit(*at) || strncmp(at, "line", 4) == 0;
}

static const char *skip_blanks(Lexer *lexer, const char *at) {
    for (;;) {
        if (*at == ' ' || *at == '\t' || *at == '\f' || *at == '\v')
            at++;
        else if (*at == '\n' || *at == '\r')
            at = step(lexer, at);
        else if ((*at == '/' && at[1] == '/') || ((*at == '#' || *at == '@') && is_ignored_line(at)))
            at += strcspn(at, "\r\n");
        else if (*at == '/' && at[1] == '*')
            at = skip_block_comment(lexer, at);
        else
            return at;
    }
}

static _Noreturn void fail_number(Lexer *lexer, const char *problem) {
    const char *end = skip_word(lexer->token.text + 1);
    lexer->token.length = (int)(end - lexer->token.text);
    lex_fail(lexer, &lexer->token, "the number '%.*s' %s%s", TOKEN_TEXT(lexer->token), problem,
             end == lexer->end ? "; is the file truncated?" : "");
}

/* At least `base` for a character that is no digit of it. */
static unsigned digit_value(char c, unsigned base) {
    if (is_digit(c)) return (unsigned)(c - '0');
    return base > 10 ? (unsigned)g_ascii_xdigit_value(c) : base;
}

static const char *read_digits(Lexer *lexer, const char *at, unsigned base) {
    const char *first = at;
    uint64_t value = 0;
    for (;; at++) {
        unsigned digit = digit_value(*at, base);
        if (digit >= base) break;
        if (__builtin_mul_overflow(value, base, &value) || __builtin_add_overflow(value, digit, &value))
            fail_number(lexer, "does not fit in 64 bits");
    }
    if (at == first) fail_number(lexer, "is malformed");
    lexer->token.value = value;
    return at;
}

static bool is_decimal_float(const char *at) {
    while (is_digit(*at)) at++;
    return *at == '.' || *at == 'e' || *at == 'E';
}

/* .5e3 is a number, and .2d a modifier. */
static bool is_fraction(const char *at) {
    if (!is_digit(at[1])) return false;
    char *end;
    g_ascii_strtod(at, &end);
    return !is_word(*end);
}

/* [PTX ISA, Constants] 12, 0x1F, 017 and 0b11, each with an optional U; 0f and 8 hex digits; 0d and 16; 1.5e3. */
static const char *read_number(Lexer *lexer, const char *at) {
    Token *token = &lexer->token;
    int prefix = *at == '0' && is_letter(at[1]) ? at[1] | 0x20 : 0;
    if (prefix == 'f' || prefix == 'd') {
        token->kind = prefix == 'f' ? TOKEN_FLOAT32 : TOKEN_FLOAT64;
        at = read_digits(lexer, at + 2, 16);
        if (at - token->text != (prefix == 'f' ? 10 : 18)) fail_number(lexer, "has the wrong number of digits");
    } else if (is_decimal_float(at)) {
        char *end;
        double value = g_ascii_strtod(at, &end);
        token->kind = TOKEN_FLOAT64;
        memcpy(&token->value, &value, sizeof value);
        at = end;
    } else {
        if (prefix == 'x' || prefix == 'b')
            at = read_digits(lexer, at + 2, prefix == 'x' ? 16 : 2);
        else
            at = read_digits(lexer, at, *at == '0' ? 8 : 10);
        token->kind = *at == 'U' || token->value > INT64_MAX ? TOKEN_UNSIGNED : TOKEN_SIGNED;
        at += *at == 'U';
    }
    if (is_word(*at)) fail_number(lexer, "is malformed");
    return at;
}

/* `at` is the dot of .shared::cta or .L2::128B. */
static const char *skip_modifier(const char *at) {
    at = skip_word(at + 1);
    while (at[0] == ':' && at[1] == ':' && is_word(at[2])) at = skip_word(at + 2);
    return at;
}

static const char *read_string(Lexer *lexer, const char *at) {
    lexer->token.kind = TOKEN_STRING;
    for (at++; *at != '"'; at++) {
        at += *at == '\\';
        if (!*at || *at == '\n' || *at == '\r')
            lex_fail(lexer, &lexer->token, "this string never ends%s", *at ? "" : "; is the file truncated?");
    }
    return at + 1;
}

static const char *read_punctuation(Lexer *lexer, const char *at) {
    static const char pairs[][3] = {"<<", ">>", "<=", ">=", "==", "!=", "&&", "||"}; /* from TOKEN_SHIFT_LEFT on */
    lexer->token.kind = (unsigned char)*at;
    if (*at == ',' || *at == ';') return at + 1;
    if (*at == '#') lex_fail(lexer, &lexer->token, "a preprocessor directive; run cpp on the file first");
    if (!*at || !strchr("{}[]()<>=!&|+-*/%~^?:@.", *at))
        lex_fail(lexer, &lexer->token, "byte 0x%02X cannot stand here in PTX text", (unsigned char)*at);
    for (size_t index = 0; index < LENGTH(pairs); index++) {
        if (at[0] != pairs[index][0] || at[1] != pairs[index][1]) continue;
        lexer->token.kind = TOKEN_SHIFT_LEFT + (int)index;
        return at + 2;
    }
    return at + 1;
}

void lex_advance(Lexer *lexer) {
    const char *at = skip_blanks(lexer, lexer->at);
    mark(lexer, at);
    if (is_digit(*at)) {
        at = read_number(lexer, at);
    } else if (is_letter(*at) || (*at == '%' && is_word(at[1]))) {
        lexer->token.kind = TOKEN_NAME;
        at = skip_word(at + 1);
        while (*at == '.' && is_word(at[1])) at = skip_modifier(at);
    } else if (*at == '.' && is_word(at[1])) {
        lexer->token.kind = TOKEN_DIRECTIVE;
        if (is_fraction(at))
            at = read_number(lexer, at);
        else
            at = skip_modifier(at);
    } else if (*at == '"') {
        at = read_string(lexer, at);
    } else if (at == lexer->end) {
        lexer->token.kind = TOKEN_END;
    } else {
        at = read_punctuation(lexer, at);
    }
    lexer->token.length = (int)(at - lexer->token.text);
    lexer->at = at;
}

void lex_start(Lexer *lexer, const char *text, size_t size) {
    /* PTX taken out of a program keeps its terminator. */
    while (size && !text[size - 1]) size--;
    lexer->end = text + size;
    lexer->at = lexer->line_start = text + (strncmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0);
    lexer->line = 1;
    lex_advance(lexer);
}

Token lex_peek(const Lexer *lexer) {
    Lexer ahead = *lexer;
    lex_advance(&ahead);
    return ahead.token;
}

void lex_descend(Lexer *lexer) {
    if (++lexer->depth > PTX_MAX_NESTING)
        lex_fail(lexer, &lexer->token, "blocks, brackets and operators nest more than %d deep", PTX_MAX_NESTING);
}

Token lex_expect(Lexer *lexer, int kind, const char *what) {
    Token token = lexer->token;
    if (!lex_accept(lexer, kind)) lex_expected(lexer, what);
    return token;
}

uint32_t lex_count(Lexer *lexer, const char *what) {
    if (!token_is_integer(&lexer->token) || lexer->token.value > INT32_MAX) lex_expected(lexer, what);
    uint32_t count = (uint32_t)lexer->token.value;
    lex_advance(lexer);
    return count;
}

void lex_skip_group(Lexer *lexer, int open, int close) {
    lex_expect(lexer, open, (const char[]){'\'', (char)open, '\'', 0});
    for (size_t depth = 1; depth; lex_advance(lexer)) {
        if (lexer->token.kind == TOKEN_END) lex_expected(lexer, (const char[]){'\'', (char)close, '\'', 0});
        if (lexer->token.kind == open) depth++;
        if (lexer->token.kind == close) depth--;
    }
}
