/* PTX tokens, read one at a time. The first error leaves the whole parse through `escape`: arenas own all memory. */
#ifndef WARPSPIN_EXTRACT_PTX_LEXER_H
#define WARPSPIN_EXTRACT_PTX_LEXER_H
#include "base/arena.h"
#include "base/diag.h"
#include <setjmp.h>
#include <stdint.h>
#include <string.h>

/* A punctuation mark of one character is its own kind. */
enum {
    TOKEN_END = 256,
    TOKEN_NAME,      /* with what follows it after dots: ld.shared::cta.b32, %tid.x */
    TOKEN_DIRECTIVE, /* one word after a dot */
    TOKEN_STRING,    /* with its quotes */
    TOKEN_SIGNED,
    TOKEN_UNSIGNED,
    TOKEN_FLOAT32,
    TOKEN_FLOAT64,
    TOKEN_SHIFT_LEFT,
    TOKEN_SHIFT_RIGHT,
    TOKEN_AT_MOST,
    TOKEN_AT_LEAST,
    TOKEN_EQUAL,
    TOKEN_UNEQUAL,
    TOKEN_AND,
    TOKEN_OR,
};

typedef struct {
    int kind, line, column, length;
    const char *text;
    uint64_t value; /* of a number; a float's bits */
} Token;

typedef struct {
    Token token; /* the next one to be consumed */
    const char *path, *at, *end, *line_start;
    int line, depth;
    Diag *diag;
    jmp_buf *escape;
} Lexer;

/* text[size] is NUL. */
void lex_start(Lexer *lexer, const char *text, size_t size);
void lex_advance(Lexer *lexer);
/* The token after the next one. */
Token lex_peek(const Lexer *lexer);

_Noreturn void lex_fail(const Lexer *lexer, const Token *place, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
/* Fails with "expected <what>", and what stands there. */
_Noreturn void lex_expected(const Lexer *lexer, const char *what);

/* Around all that nests, so that no input can exhaust the stack. */
void lex_descend(Lexer *lexer);
static inline void lex_ascend(Lexer *lexer) { lexer->depth--; }

static inline bool token_is(const Token *token, const char *text) {
    return (size_t)token->length == strlen(text) && memcmp(token->text, text, strlen(text)) == 0;
}

static inline bool token_is_integer(const Token *token) {
    return token->kind == TOKEN_SIGNED || token->kind == TOKEN_UNSIGNED;
}

/* The arguments of "%.*s". */
#define TOKEN_TEXT(token) ((token).length < 200 ? (token).length : 200), (token).text

/* These two consume the next token if it matches. */
static inline bool lex_accept(Lexer *lexer, int kind) {
    if (lexer->token.kind != kind) return false;
    lex_advance(lexer);
    return true;
}

static inline bool lex_accept_word(Lexer *lexer, const char *word) {
    return token_is(&lexer->token, word) && lex_accept(lexer, lexer->token.kind);
}

/* These consume the next token, which must match. `what` names it for the error. */
Token lex_expect(Lexer *lexer, int kind, const char *what);
/* An integer literal from 0 to INT32_MAX. */
uint32_t lex_count(Lexer *lexer, const char *what);
/* Consumes `open` and all up to its `close`. */
void lex_skip_group(Lexer *lexer, int open, int close);

#endif
