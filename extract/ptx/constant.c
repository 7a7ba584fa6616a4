/* Parses and evaluates a constant expression in one pass. */
#include "extract/ptx/constant.h"

static PtxConstant truth(bool value) { return (PtxConstant){TOKEN_SIGNED, value}; }

static PtxConstant from_double(double value) {
    PtxConstant constant = {TOKEN_FLOAT64, 0};
    memcpy(&constant.bits, &value, sizeof value);
    return constant;
}

double constant_as_double(PtxConstant constant) {
    union {
        uint64_t bits;
        double wide;
        float narrow;
    } view = {constant.bits};
    switch (constant.kind) {
    case TOKEN_FLOAT64: return view.wide;
    case TOKEN_FLOAT32: return view.narrow;
    case TOKEN_SIGNED: return (double)(int64_t)constant.bits;
    default: return (double)constant.bits;
    }
}

static uint64_t integer_of(const Lexer *lexer, const Token *place, PtxConstant constant) {
    if (constant_is_float(constant)) lex_fail(lexer, place, "an integer is needed here, not a floating-point number");
    return constant.bits;
}

static PtxConstant negate(PtxConstant value) {
    if (constant_is_float(value))
        value.bits ^= 1ULL << (value.kind == TOKEN_FLOAT32 ? 31 : 63);
    else
        value.bits = -value.bits;
    return value;
}

static PtxConstant parse_unary(Lexer *lexer);

/* After '(':  (".s64" | ".u64") ')' unary  |  constant ')' */
static PtxConstant parse_parenthesized(Lexer *lexer) {
    Token first = lexer->token;
    if (lex_accept_word(lexer, ".s64") || lex_accept_word(lexer, ".u64")) {
        lex_expect(lexer, ')', "')'");
        int kind = token_is(&first, ".s64") ? TOKEN_SIGNED : TOKEN_UNSIGNED;
        return (PtxConstant){kind, integer_of(lexer, &first, parse_unary(lexer))};
    }
    PtxConstant value = parse_constant(lexer);
    lex_expect(lexer, ')', "')'");
    return value;
}

/* unary: number | "WARP_SZ" | ('+' | '-' | '!' | '~') unary | '(' ... */
static PtxConstant parse_unary(Lexer *lexer) {
    Token first = lexer->token;
    if (first.kind >= TOKEN_SIGNED && first.kind <= TOKEN_FLOAT64) {
        lex_advance(lexer);
        return (PtxConstant){first.kind, first.value};
    }
    if (lex_accept_word(lexer, "WARP_SZ")) return (PtxConstant){TOKEN_SIGNED, 32};
    PtxConstant value;
    lex_descend(lexer);
    if (lex_accept(lexer, '('))
        value = parse_parenthesized(lexer);
    else if (lex_accept(lexer, '+'))
        value = parse_unary(lexer);
    else if (lex_accept(lexer, '-'))
        value = negate(parse_unary(lexer));
    else if (lex_accept(lexer, '!'))
        value = truth(!integer_of(lexer, &first, parse_unary(lexer)));
    else if (lex_accept(lexer, '~'))
        value = (PtxConstant){TOKEN_UNSIGNED, ~integer_of(lexer, &first, parse_unary(lexer))};
    else
        lex_expected(lexer, "a value");
    lex_ascend(lexer);
    return value;
}

/* 0 for a token that is no binary operator. */
static int precedence(int kind) {
    switch (kind) {
    case TOKEN_OR: return 1;
    case TOKEN_AND: return 2;
    case '|': return 3;
    case '^': return 4;
    case '&': return 5;
    case TOKEN_EQUAL:
    case TOKEN_UNEQUAL: return 6;
    case '<':
    case '>':
    case TOKEN_AT_MOST:
    case TOKEN_AT_LEAST: return 7;
    case TOKEN_SHIFT_LEFT:
    case TOKEN_SHIFT_RIGHT: return 8;
    case '+':
    case '-': return 9;
    case '*':
    case '/':
    case '%': return 10;
    default: return 0;
    }
}

static PtxConstant compare(int operation, bool less, bool equal, bool greater) {
    switch (operation) {
    case '<': return truth(less);
    case '>': return truth(greater);
    case TOKEN_AT_MOST: return truth(less || equal);
    case TOKEN_AT_LEAST: return truth(greater || equal);
    case TOKEN_EQUAL: return truth(equal);
    default: return truth(!equal);
    }
}

static PtxConstant apply_to_floats(const Lexer *lexer, const Token *operation, double a, double b) {
    int level = precedence(operation->kind);
    if (level == precedence('<') || level == precedence(TOKEN_EQUAL))
        return compare(operation->kind, a < b, a == b, b < a);
    switch (operation->kind) {
    case '+': return from_double(a + b);
    case '-': return from_double(a - b);
    case '*': return from_double(a * b);
    case '/': return from_double(a / b);
    default: lex_fail(lexer, operation, "'%.*s' needs integers", TOKEN_TEXT(*operation));
    }
}

static PtxConstant apply(const Lexer *lexer, const Token *operation, PtxConstant left, PtxConstant right) {
    if (constant_is_float(left) || constant_is_float(right))
        return apply_to_floats(lexer, operation, constant_as_double(left), constant_as_double(right));
    uint64_t a = left.bits;
    uint64_t b = right.bits;
    bool is_signed = left.kind == TOKEN_SIGNED && right.kind == TOKEN_SIGNED;
    int kind = is_signed ? TOKEN_SIGNED : TOKEN_UNSIGNED;
    switch (operation->kind) {
    case '+': return (PtxConstant){kind, a + b};
    case '-': return (PtxConstant){kind, a - b};
    case '*': return (PtxConstant){kind, a * b};
    case '/':
    case '%':
        if (!b) lex_fail(lexer, operation, "division by zero");
        if (operation->kind == '%') return (PtxConstant){TOKEN_UNSIGNED, a % b}; /* unlike C's, always unsigned */
        if (!is_signed) return (PtxConstant){kind, a / b};
        return (PtxConstant){kind, b == UINT64_MAX ? -a : (uint64_t)((int64_t)a / (int64_t)b)};
    case '&': return (PtxConstant){kind, a & b};
    case '|': return (PtxConstant){kind, a | b};
    case '^': return (PtxConstant){kind, a ^ b};
    case TOKEN_AND: return truth(a && b);
    case TOKEN_OR: return truth(a || b);
    case TOKEN_SHIFT_LEFT:
    case TOKEN_SHIFT_RIGHT:
        if (b > 63) lex_fail(lexer, operation, "a shift by more than 63 bits");
        if (operation->kind == TOKEN_SHIFT_LEFT) return (PtxConstant){left.kind, a << b};
        return (PtxConstant){left.kind, left.kind == TOKEN_SIGNED ? (uint64_t)((int64_t)a >> b) : a >> b};
    default: {
        bool less = is_signed ? (int64_t)a < (int64_t)b : a < b;
        return compare(operation->kind, less, a == b, !less && a != b);
    }
    }
}

static PtxConstant parse_binary(Lexer *lexer, int weakest) {
    PtxConstant value = parse_unary(lexer);
    while (precedence(lexer->token.kind) >= weakest) {
        Token operation = lexer->token;
        lex_advance(lexer);
        value = apply(lexer, &operation, value, parse_binary(lexer, precedence(operation.kind) + 1));
    }
    return value;
}

/* constant: binary ('?' constant ':' constant)? */
PtxConstant parse_constant(Lexer *lexer) {
    PtxConstant value = parse_binary(lexer, 1);
    if (lexer->token.kind != '?') return value;
    bool condition = integer_of(lexer, &lexer->token, value);
    lex_advance(lexer);
    lex_descend(lexer);
    PtxConstant yes = parse_constant(lexer);
    lex_expect(lexer, ':', "':'");
    PtxConstant no = parse_constant(lexer);
    lex_ascend(lexer);
    value = condition ? yes : no;
    if (value.kind == TOKEN_SIGNED && (yes.kind == TOKEN_UNSIGNED || no.kind == TOKEN_UNSIGNED))
        value.kind = TOKEN_UNSIGNED;
    return value;
}

uint64_t parse_integer(Lexer *lexer) {
    Token first = lexer->token;
    return integer_of(lexer, &first, parse_constant(lexer));
}

uint64_t parse_offset(Lexer *lexer) {
    return lex_accept(lexer, '+') || lexer->token.kind == '-' ? parse_integer(lexer) : 0;
}
