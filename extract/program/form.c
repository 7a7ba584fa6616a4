/* An opcode's text is matched against the rows of opcodes.h. The longest name wins, and what follows it are types
 * and modifiers. */
#include "extract/program/form.h"

#include <glib.h>
#include <string.h>

_Static_assert(WORD_COUNT <= 64, "the words of a form are one bit set");

#define AS_ROW(id, names, effect, result, data, fewest, handler, modifiers)                                            \
    {names, modifiers, EFFECT_##effect, result, data, fewest},
static const struct {
    const char *names, *modifiers;
    Effect effect;
    bool has_result;
    unsigned data_operands, fewest_operands;
} rows[] = {OPCODES(AS_ROW)};

#define AS_TEXT(word) #word,
static const char *const words[] = {WORDS(AS_TEXT)};

/* The length of the longest entry of the space-separated list that `text` starts with, up to a dot or its end.
 * An entry that ends in a star matches any ending. */
static size_t longest_match(const char *list, const char *text) {
    size_t best = 0;
    for (size_t length; *list; list += length + (list[length] == ' ')) {
        length = strcspn(list, " ");
        bool open = length && list[length - 1] == '*';
        if (strncmp(list, text, length - open) == 0 && (open || text[length] == '.' || !text[length]))
            best = MAX(best, length);
    }
    return best;
}

static bool parse_type(const char *part, Type *type) {
    static const struct {
        const char *names;
        Type type;
    } types[] = {
        {"pred", {TYPE_UNSIGNED, 1}},
        {"b8 u8", {TYPE_UNSIGNED, 8}},
        {"b16 u16", {TYPE_UNSIGNED, 16}},
        {"b32 u32", {TYPE_UNSIGNED, 32}},
        {"b64 u64", {TYPE_UNSIGNED, 64}},
        {"b128", {TYPE_UNSIGNED, 128}},
        {"s8", {TYPE_SIGNED, 8}},
        {"s16", {TYPE_SIGNED, 16}},
        {"s32", {TYPE_SIGNED, 32}},
        {"s64", {TYPE_SIGNED, 64}},
        {"f32", {TYPE_FLOAT, 32}},
        {"f64", {TYPE_FLOAT, 64}},
        {"b1", {TYPE_OTHER, 1}},
        {"s4 u4", {TYPE_OTHER, 4}},
        {"e4m3 e5m2 e2m1x2", {TYPE_OTHER, 8}},
        {"f16 bf16 e4m3x2 e5m2x2 e2m3x2 e3m2x2 ue8m0x2", {TYPE_OTHER, 16}},
        {"f16x2 bf16x2 tf32 s16x2 u16x2", {TYPE_OTHER, 32}},
        {"f32x2", {TYPE_OTHER, 64}},
    };
    for (size_t index = 0; index < LENGTH(types); index++)
        if (longest_match(types[index].names, part)) {
            *type = types[index].type;
            return true;
        }
    return false;
}

/* The index of the list that holds `part`, or 0. */
static int classify(const char *part, const char *const *lists, size_t count) {
    for (size_t index = 1; index < count; index++)
        if (longest_match(lists[index], part)) return (int)index;
    return 0;
}

static void take_modifier(Form *form, const char *part) {
    static const char *const spaces[] = {"",      "shared shared::cta", "shared::cluster", "global", "local", "const",
                                         "param*"};
    static const char *const scopes[] = {"", "cta", "cluster", "gpu sys gl volatile"};
    static const char *const orders[] = {"", "relaxed", "acquire", "release", "acq_rel sc"};
    int space = classify(part, spaces, LENGTH(spaces));
    int scope = classify(part, scopes, LENGTH(scopes));
    int order = classify(part, orders, LENGTH(orders));
    if (space) form->spaces[form->spaces[0] != STATE_GENERIC] = (StateSpace)space;
    if (scope) form->scope = (Scope)scope;
    if (order) {
        form->order = (Order)(order - 1);
        form->has_order = true;
    }
    if (part[0] == 'x' && g_ascii_isdigit(part[1])) form->repeat = (unsigned)strtoul(part + 1, NULL, 10);
    for (Word word = 0; word < WORD_COUNT; word++)
        if (strcmp(part, words[word]) == 0) form->words |= UINT64_C(1) << word;
}

/* Of a product with the shape .mMnNkK, `a` has M rows of K, `b` K of N, and the others M of N. */
static void parse_matrix(Form *form) {
    const char *shape = form_after(form, "m");
    if (!shape) return;
    char *rest = NULL;
    unsigned m = (unsigned)strtoul(shape, &rest, 10);
    unsigned n = *rest ? (unsigned)strtoul(rest + 1, &rest, 10) : 0;
    unsigned k = *rest ? (unsigned)strtoul(rest + 1, &rest, 10) : 0;
    unsigned rows = form_says(form, "b") ? k : m;
    unsigned columns = form_says(form, "a") ? k : n;
    form->matrix.lines = form_says(form, "row") ? rows : columns;
    form->matrix.length = form_says(form, "row") ? columns : rows;
}

const Form *form_parse(Arena *arena, const char *text) {
    Opcode opcode = I_UNKNOWN;
    size_t name_length = 0;
    for (Opcode candidate = 1; candidate < OPCODE_COUNT; candidate++) {
        size_t length = longest_match(rows[candidate].names, text);
        if (length > name_length) {
            opcode = candidate;
            name_length = length;
        }
    }
    Form *form = NEW(arena, Form);
    *form = (Form){.text = text,
                   .opcode = opcode,
                   .effect = rows[opcode].effect,
                   .has_result = rows[opcode].has_result,
                   .understood = opcode != I_UNKNOWN,
                   .data_operands = rows[opcode].data_operands,
                   .fewest_operands = rows[opcode].fewest_operands,
                   .repeat = 1};
    size_t type_count = 0;
    for (size_t start = 0, length; text[start]; start += length + (text[start + length] == '.')) {
        length = strcspn(text + start, ".");
        const char *part = arena_strndup(arena, text + start, length);
        VEC_PUSH(arena, form->parts, part);
        if (start < name_length) continue;
        Type type;
        if (!parse_type(part, &type)) {
            take_modifier(form, part);
            form->understood &= longest_match(rows[opcode].modifiers, part) > 0;
        } else if (type_count < LENGTH(form->types)) {
            form->types[type_count++] = type;
        }
    }
    if (opcode == I_WMMA_LOAD || opcode == I_WMMA_STORE) parse_matrix(form);
    if (!form->scope && (opcode == I_ATOM || opcode == I_RED)) form->scope = SCOPE_GPU;
    if (!form->understood && form->effect != EFFECT_NONE) form->effect = EFFECT_SYNC;
    return form;
}

bool form_says(const Form *form, const char *part) {
    VEC_EACH (own, form->parts)
        if (strcmp(*own, part) == 0) return true;
    return false;
}

const char *form_after(const Form *form, const char *prefix) {
    size_t length = strlen(prefix);
    VEC_EACH (own, form->parts)
        if (strncmp(*own, prefix, length) == 0 && g_ascii_isalnum((*own)[length])) return *own + length;
    return NULL;
}
