/* Names in a model. Nothing from the input becomes code: a name is reduced to letters and digits, and is never one that
 * Promela, the library or the model already has. */
#ifndef WARPSPIN_PROMELA_IDENTIFIERS_H
#define WARPSPIN_PROMELA_IDENTIFIERS_H
#include "base/map.h"

typedef struct {
    Arena *arena;
    Map taken;
} Identifiers;

Identifiers identifiers_new(Arena *arena);
/* `wanted`, reduced, and with a number if it is taken. */
const char *new_identifier(Identifiers *identifiers, const char *wanted);
/* The text with only characters that are harmless in a comment. */
const char *as_comment(Arena *arena, const char *text);
/* In quotes, with C's escapes. */
const char *as_string(Arena *arena, const char *text);

#endif
