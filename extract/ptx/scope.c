/* Names and their scopes. A name is hashed once per use; its symbol then points at what it means now. */
#include "extract/ptx/parser.h"

enum { MAX_INDEX_DIGITS = 9 };

struct Symbol {
    const char *source; /* in the text being parsed */
    size_t length;
    const char *text;
    Symbol *stem;   /* the name without its last digit: %r12 leads to %r1 and %r, either of which may be a range */
    Binding *named; /* innermost first */
    Binding *range;
};

static Symbol *intern_with_stems(Parser *parser, const char *text, size_t length, int stems) {
    uint32_t *number = map_slot(parser->scratch, &parser->symbol_numbers, text, length);
    if (*number) return parser->symbols.at[*number - 1];
    Symbol *symbol = NEW(parser->scratch, Symbol);
    *symbol = (Symbol){.source = text, .length = length};
    VEC_PUSH(parser->scratch, parser->symbols, symbol);
    *number = (uint32_t)parser->symbols.count;
    if (stems && length > 1 && text[length - 1] >= '0' && text[length - 1] <= '9')
        symbol->stem = intern_with_stems(parser, text, length - 1, stems - 1);
    return symbol;
}

Symbol *intern(Parser *parser, const char *text, size_t length) {
    return intern_with_stems(parser, text, length, MAX_INDEX_DIGITS);
}

const char *symbol_text(Parser *parser, Symbol *symbol) {
    if (!symbol->text) symbol->text = arena_strndup(parser->arena, symbol->source, symbol->length);
    return symbol->text;
}

const char *token_text(Parser *parser, const Token *token) {
    return symbol_text(parser, intern(parser, token->text, (size_t)token->length));
}

Token parse_identifier(Parser *parser, const char *what) {
    Lexer *lexer = &parser->lexer;
    if (memchr(lexer->token.text, '.', (size_t)lexer->token.length)) lex_expected(lexer, what);
    return lex_expect(lexer, TOKEN_NAME, what);
}

static Binding **innermost(Symbol *symbol, Bound kind) {
    return kind == BOUND_REGISTER_RANGE ? &symbol->range : &symbol->named;
}

void scope_open(Parser *parser) {
    lex_descend(&parser->lexer);
    VEC_PUSH(parser->scratch, parser->scopes, (Scope){parser->bindings.count, parser->label_uses.count});
}

/* A label of this scope wins over one outside it, even where it comes after its use. */
static void settle_labels(Parser *parser, size_t first) {
    size_t kept = first;
    for (size_t index = first; index < parser->label_uses.count; index++) {
        LabelUse use = parser->label_uses.at[index];
        const Binding *binding = use.symbol->named;
        if (!binding || binding->kind != BOUND_LABEL || binding->scope != (int)parser->scopes.count)
            parser->label_uses.at[kept++] = use;
        else if (use.is_branch_target && binding->target.kind != PTX_LABEL)
            lex_fail(&parser->lexer, &use.name, "'%.*s' is not the label of an instruction", TOKEN_TEXT(use.name));
        else
            *use.operand = binding->target;
    }
    parser->label_uses.count = kept;
}

void scope_close(Parser *parser) {
    Scope scope = VEC_LAST(parser->scopes);
    settle_labels(parser, scope.label_uses);
    while (parser->bindings.count > scope.bindings) {
        const Binding *binding = parser->bindings.at[--parser->bindings.count];
        *innermost(binding->symbol, binding->kind) = binding->shadowed;
    }
    lex_ascend(&parser->lexer);
    if (--parser->scopes.count || !parser->label_uses.count) return;
    Token name = parser->label_uses.at[0].name;
    lex_fail(&parser->lexer, &name, "%s '%.*s' is not declared in this scope",
             name.text[0] == '%' ? "the register" : "the label or name", TOKEN_TEXT(name));
}

Binding *scope_declare(Parser *parser, const Token *name, Bound kind) {
    Symbol *symbol = intern(parser, name->text, (size_t)name->length);
    Binding **slot = innermost(symbol, kind);
    int scope = (int)parser->scopes.count;
    if (*slot && (*slot)->scope == scope)
        lex_fail(&parser->lexer, name, "'%.*s' is already declared on line %d", TOKEN_TEXT(*name), (*slot)->line);
    Binding *binding = NEW(parser->scratch, Binding);
    *binding = (Binding){.kind = kind, .symbol = symbol, .shadowed = *slot, .scope = scope, .line = name->line};
    VEC_PUSH(parser->scratch, parser->bindings, binding);
    return *slot = binding;
}

Binding *scope_find(const Symbol *symbol, uint32_t *index) {
    Binding *found = symbol->named;
    uint32_t number = 0;
    uint32_t weight = 1;
    *index = 0;
    for (int digits = 0; symbol->stem && digits < MAX_INDEX_DIGITS; digits++, weight *= 10, symbol = symbol->stem) {
        number += weight * (uint32_t)(symbol->source[symbol->length - 1] - '0');
        Binding *range = symbol->stem->range;
        while (range && number >= range->count) range = range->shadowed;
        if (!range || (found && found->scope >= range->scope)) continue;
        found = range;
        *index = number;
    }
    return found;
}

static const char *element_name(Arena *arena, const char *name, int width, int element) {
    if (width == 1) return name;
    if (width <= 4) return arena_printf(arena, "%s.%c", name, "xyzw"[element]);
    return arena_printf(arena, "%s.%d", name, element);
}

uint32_t scope_use_register(Parser *parser, Binding *binding, Symbol *symbol, uint32_t index) {
    uint32_t *used_as = binding->kind == BOUND_REGISTER
                            ? &binding->used_as
                            : map_slot(parser->scratch, &parser->ranged_registers, KEY((uintptr_t)binding, index));
    if (*used_as) return *used_as - 1;
    *used_as = (uint32_t)parser->function->registers.count + 1;
    const char *name = symbol_text(parser, symbol);
    for (int element = 0; element < binding->width; element++) {
        const char *own_name = element_name(parser->arena, name, binding->width, element);
        VEC_PUSH(parser->arena, parser->function->registers, (PtxRegister){own_name, binding->bits});
    }
    return *used_as - 1;
}

void scope_use_function(Parser *parser, const Token *name, const Binding *binding) {
    if (binding->awaits_body) VEC_PUSH(parser->scratch, parser->early_uses, (FunctionUse){*name, binding->function});
}
