/* An opcode with its modifiers, taken apart once for all the instructions that spell it the same. */
#ifndef WARPSPIN_EXTRACT_PROGRAM_FORM_H
#define WARPSPIN_EXTRACT_PROGRAM_FORM_H
#include "extract/program/opcodes.h"
#include "skeleton/skeleton.h"

typedef enum {
    STATE_GENERIC,
    STATE_SHARED,
    STATE_CLUSTER,
    STATE_GLOBAL,
    STATE_LOCAL,
    STATE_CONST,
    STATE_PARAM
} StateSpace;

typedef enum { TYPE_UNSIGNED, TYPE_SIGNED, TYPE_FLOAT /* f32 and f64 */, TYPE_OTHER } TypeClass;

typedef struct {
    uint8_t class, bits;
} Type;

typedef struct {
    const char *text;
    Opcode opcode;
    Effect effect;
    bool has_result;
    bool understood; /* every modifier is one that the handler knows */
    unsigned data_operands, fewest_operands;
    uint64_t words;
    Type types[3];
    StateSpace spaces[2]; /* the destination's first */
    Scope scope;          /* as written; SCOPE_WEAK if absent */
    Order order;
    bool has_order;
    unsigned repeat; /* the n of .xn; otherwise 1 */
    struct {
        unsigned lines, length;
    } matrix;      /* of a wmma load or store: its rows or columns, as they lie in memory */
    Strings parts; /* between the dots */
} Form;

const Form *form_parse(Arena *arena, const char *text);
static inline bool has(const Form *form, Word word) { return form->words >> word & 1; }
bool form_says(const Form *form, const char *part);
/* What follows `prefix` in the first part that starts with it and goes on with a digit or a letter, or NULL. */
const char *form_after(const Form *form, const char *prefix);

#endif
