/* Reads a formula by precedence climbing. Every parsing function returns NULL once there is an error. */
#include "skeleton/formula_tree.h"

#include <errno.h>
#include <glib.h>

typedef struct {
    Arena *arena;
    const char *next;
    const char *const *names;
    size_t name_count;
    unsigned nesting;
    const char *error;
} Parser;

static const Formula *parse_expression(Parser *parser, int least_precedence);

static const Formula *refuse(Parser *parser, const char *error) {
    parser->error = error;
    return NULL;
}

static const Formula *too_deep(Parser *parser) {
    return refuse(parser, arena_printf(parser->arena, "is nested deeper than the limit of %d", DEEPEST_FORMULA));
}

static const Formula *lacks(Parser *parser, const char *what) {
    if (!*parser->next) return refuse(parser, arena_printf(parser->arena, "needs %s at its end", what));
    return refuse(parser, arena_printf(parser->arena, "needs %s at '%.12s'", what, parser->next));
}

static bool is_next(Parser *parser, const char *token) {
    while (g_ascii_isspace(*parser->next)) parser->next++;
    return strncmp(parser->next, token, strlen(token)) == 0;
}

static bool accept(Parser *parser, const char *token) {
    if (!is_next(parser, token)) return false;
    parser->next += strlen(token);
    return true;
}

/* number = digits | "0x" hex-digits; the latter gives all 64 bits, the sign included */
static const Formula *parse_number(Parser *parser) {
    bool is_hex = is_next(parser, "0x") && g_ascii_isxdigit(parser->next[2]);
    char *end;
    errno = 0;
    uint64_t value = g_ascii_strtoull(parser->next, &end, is_hex ? 16 : 10);
    if (errno || (!is_hex && value > INT64_MAX)) return refuse(parser, "has a number that overflows");
    parser->next = end;
    return formula_constant(parser->arena, (int64_t)value);
}

static const Formula *parse_variable(Parser *parser) {
    size_t length = strspn(parser->next, FORMULA_NAME_CHARACTERS);
    if (!length) return lacks(parser, "a number or a variable");
    const char *name = arena_strndup(parser->arena, parser->next, length);
    parser->next += length;
    for (unsigned variable = 0; variable < parser->name_count; variable++)
        if (g_str_equal(name, parser->names[variable])) return formula_variable(parser->arena, variable);
    return refuse(parser, arena_printf(parser->arena, "has the unknown variable '%s'", name));
}

/* bracketed = "(" expression ["->" expression ":" expression] ")" */
static const Formula *parse_bracketed(Parser *parser) {
    const Formula *inner = parse_expression(parser, 0);
    if (!inner) return NULL;
    if (accept(parser, "->")) {
        const Formula *yes = parse_expression(parser, 0);
        if (!yes) return NULL;
        if (!accept(parser, ":")) return lacks(parser, "':'");
        const Formula *no = parse_expression(parser, 0);
        if (!no) return NULL;
        inner = formula_choice(parser->arena, inner, yes, no);
    }
    return accept(parser, ")") ? inner : lacks(parser, "')'");
}

static const Formula *negation(Arena *arena, const Formula *operand) {
    if (operand->kind == NODE_CONSTANT && operand->number != INT64_MIN)
        return formula_constant(arena, -operand->number);
    return formula_binary(arena, formula_constant(arena, 0), NODE_MINUS, operand);
}

/* operand = number | variable | bracketed | "-" operand | "!" operand */
static const Formula *parse_operand(Parser *parser) {
    if (++parser->nesting > DEEPEST_FORMULA) return too_deep(parser);
    const Formula *operand;
    if (accept(parser, "(")) {
        operand = parse_bracketed(parser);
    } else if (accept(parser, "-")) {
        operand = parse_operand(parser);
        if (operand) operand = negation(parser->arena, operand);
    } else if (accept(parser, "!")) {
        operand = parse_operand(parser);
        if (operand) operand = formula_with(parser->arena, operand, NODE_EQUAL, 0);
    } else {
        operand = g_ascii_isdigit(*parser->next) ? parse_number(parser) : parse_variable(parser);
    }
    parser->nesting--;
    return operand;
}

/* NODE_KINDS if there is none. */
static NodeKind next_operator(Parser *parser) {
    if (is_next(parser, "->")) return NODE_KINDS;
    NodeKind kind = NODE_TIMES;
    while (kind < NODE_KINDS && !is_next(parser, formula_operators[kind].text)) kind++;
    return kind;
}

/* expression = operand {operator operand} */
static const Formula *parse_expression(Parser *parser, int least_precedence) {
    const Formula *left = parse_operand(parser);
    while (left) {
        if (left->depth > DEEPEST_FORMULA) return too_deep(parser);
        NodeKind kind = next_operator(parser);
        if (kind == NODE_KINDS || formula_operators[kind].precedence < least_precedence) break;
        accept(parser, formula_operators[kind].text);
        const Formula *right = parse_expression(parser, formula_operators[kind].precedence + 1);
        left = right ? formula_binary(parser->arena, left, kind, right) : NULL;
    }
    return left;
}

const Formula *formula_parse(Arena *arena, const char *text, const char *const *names, size_t name_count,
                             const char **error) {
    Parser parser = {arena, text, names, name_count, 0, NULL};
    const Formula *formula = parse_expression(&parser, 0);
    if (formula && *parser.next) formula = lacks(&parser, "an operator");
    *error = parser.error;
    return formula;
}
