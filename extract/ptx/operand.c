/* Operands (PTX ISA 6), with their names resolved. */
#include "extract/ptx/parser.h"

/* PTX ISA 10. Any other undeclared name is a mistake. */
static bool is_special_register(const char *name, size_t length) {
    static const char *const names[] = {"%tid",
                                        "%ntid",
                                        "%ctaid",
                                        "%nctaid",
                                        "%laneid",
                                        "%warpid",
                                        "%nwarpid",
                                        "%smid",
                                        "%nsmid",
                                        "%gridid",
                                        "%clusterid",
                                        "%nclusterid",
                                        "%cluster_ctaid",
                                        "%cluster_nctaid",
                                        "%cluster_ctarank",
                                        "%cluster_nctarank",
                                        "%is_explicit_cluster",
                                        "%lanemask_eq",
                                        "%lanemask_le",
                                        "%lanemask_lt",
                                        "%lanemask_ge",
                                        "%lanemask_gt",
                                        "%clock",
                                        "%clock_hi",
                                        "%clock64",
                                        "%globaltimer",
                                        "%globaltimer_lo",
                                        "%globaltimer_hi",
                                        "%total_smem_size",
                                        "%aggr_smem_size",
                                        "%dynamic_smem_size",
                                        "%current_graph_exec"};
    static const char *const families[] = {"%pm", "%envreg", "%reserved_smem_offset_"};
    for (size_t index = 0; index < LENGTH(names); index++)
        if (strlen(names[index]) == length && memcmp(name, names[index], length) == 0) return true;
    for (size_t index = 0; index < LENGTH(families); index++)
        if (strncmp(name, families[index], strlen(families[index])) == 0) return true;
    return false;
}

PtxOperand label_operand(Parser *parser, const Token *name) {
    Symbol *symbol = intern(parser, name->text, (size_t)name->length);
    VEC_PUSH(parser->scratch, parser->label_uses, (LabelUse){.name = *name, .symbol = symbol});
    return (PtxOperand){.kind = PTX_LABEL, .value = parser->label_uses.count - 1};
}

PtxOperand keep_operands(Parser *parser, PtxOperandKind kind, size_t first) {
    size_t count = parser->operands.count - first;
    if (!count) return (PtxOperand){.kind = kind};
    PtxOperand *items = arena_copy(parser->arena, parser->operands.at + first, count * sizeof *items);
    for (size_t index = 0; index < count; index++)
        if (items[index].kind == PTX_LABEL) parser->label_uses.at[items[index].value].operand = &items[index];
    parser->operands.count = first;
    return (PtxOperand){.kind = kind, .count = (uint32_t)count, .items = items};
}

static PtxOperand other_operand(Parser *parser, const Token *name) {
    return (PtxOperand){.kind = PTX_OTHER, .name = token_text(parser, name)};
}

/* `selector` is the dot in `name`, or NULL. */
static PtxOperand register_operand(Parser *parser, const Token *name, const char *selector, uint32_t reg,
                                   uint32_t width) {
    if (width == 1 && !selector) return (PtxOperand){.kind = PTX_REGISTER, .reg = reg};
    if (width == 1) return (PtxOperand){.kind = PTX_OTHER, .reg = reg, .name = token_text(parser, name)};
    if (selector) {
        static const char elements[] = "xyzwrgba";
        const char *found = selector + 2 == name->text + name->length ? strchr(elements, selector[1]) : NULL;
        uint32_t element = found ? (uint32_t)(found - elements) % 4 : width;
        if (element >= width) lex_fail(&parser->lexer, name, "'%.*s' is no element of the vector", TOKEN_TEXT(*name));
        return (PtxOperand){.kind = PTX_REGISTER, .reg = reg + element};
    }
    size_t first = parser->operands.count;
    for (uint32_t element = 0; element < width; element++)
        VEC_PUSH(parser->scratch, parser->operands, (PtxOperand){.kind = PTX_REGISTER, .reg = reg + element});
    return keep_operands(parser, PTX_VECTOR, first);
}

/* After the name:  offset  |  '[' index ']' */
static PtxOperand variable_operand(Parser *parser, const Token *name, const Binding *binding) {
    Lexer *lexer = &parser->lexer;
    PtxOperand operand = {.kind = PTX_VARIABLE, .variable = binding->variable};
    if (lexer->token.kind != '[') {
        operand.value = parse_offset(lexer);
        return operand;
    }
    if (lex_peek(lexer).kind == TOKEN_NAME) {
        lex_skip_group(lexer, '[', ']');
        return other_operand(parser, name);
    }
    lex_advance(lexer);
    operand.value = parse_integer(lexer) * binding->width * (binding->bits / 8U);
    lex_expect(lexer, ']', "']'");
    return operand;
}

static PtxOperand parse_name(Parser *parser) {
    Token name = lex_expect(&parser->lexer, TOKEN_NAME, "a name");
    if (token_is(&name, "_")) return (PtxOperand){.kind = PTX_SINK};
    const char *selector = memchr(name.text, '.', (size_t)name.length);
    size_t length = (size_t)(selector ? selector - name.text : name.length);
    Symbol *symbol = intern(parser, name.text, length);
    uint32_t index;
    Binding *binding = scope_find(symbol, &index);
    if (!binding && is_special_register(name.text, length))
        return (PtxOperand){.kind = PTX_SPECIAL, .name = token_text(parser, &name)};
    if (!binding || binding->kind == BOUND_LABEL) return label_operand(parser, &name);
    if (binding->kind == BOUND_REGISTER || binding->kind == BOUND_REGISTER_RANGE)
        return register_operand(parser, &name, selector, scope_use_register(parser, binding, symbol, index),
                                binding->width);
    if (selector || binding->kind == BOUND_TEXTURE) return other_operand(parser, &name);
    if (binding->kind == BOUND_VARIABLE) return variable_operand(parser, &name, binding);
    scope_use_function(parser, &name, binding);
    return (PtxOperand){.kind = PTX_FUNCTION, .function = binding->function};
}

static bool is_name(const Token *token) { return token->kind == TOKEN_NAME && !token_is(token, "WARP_SZ"); }

static _Noreturn void fail_register(const Lexer *lexer, const Token *place, const char *wanted) {
    if (lexer->token.kind == TOKEN_END) lex_expected(lexer, "the rest of the instruction");
    lex_fail(lexer, place, "'%.*s' is not declared as %s in this scope", TOKEN_TEXT(*place), wanted);
}

/* The predicate of @p, @!p or the operand !p. */
PtxOperand parse_predicate(Parser *parser) {
    Lexer *lexer = &parser->lexer;
    bool negated = lex_accept(lexer, '!');
    Token name = lexer->token;
    PtxOperand operand = parse_name(parser);
    if (operand.kind != PTX_REGISTER || parser->function->registers.at[operand.reg].bits != 1)
        fail_register(lexer, &name, "a predicate register");
    operand.negated = negated;
    return operand;
}

/* address: '[' (name offset | integer) (',' operand)* ']' ".unified"? */
static PtxOperand parse_address(Parser *parser) {
    Lexer *lexer = &parser->lexer;
    lex_advance(lexer);
    Token start = lexer->token;
    PtxOperand base = {.kind = PTX_INTEGER};
    uint64_t offset = 0;
    if (is_name(&start)) {
        base = parse_name(parser);
        if (base.kind != PTX_REGISTER && base.kind != PTX_VARIABLE && base.kind != PTX_OTHER)
            fail_register(lexer, &start, "a register or variable");
        offset = base.value + parse_offset(lexer);
        base.value = 0;
    } else {
        base.value = parse_integer(lexer);
    }
    size_t first = parser->operands.count;
    VEC_PUSH(parser->scratch, parser->operands, base);
    while (lex_accept(lexer, ',')) VEC_PUSH(parser->scratch, parser->operands, parse_operand(parser, false));
    lex_expect(lexer, ']', "']'");
    lex_accept_word(lexer, ".unified");
    PtxOperand address = keep_operands(parser, PTX_ADDRESS, first);
    address.value = offset;
    return base.kind == PTX_OTHER ? base : address;
}

/* '{' operand (',' operand)* '}'  |  '(' (operand (',' operand)*)? ')' */
static PtxOperand parse_items(Parser *parser, PtxOperandKind kind) {
    Lexer *lexer = &parser->lexer;
    size_t first = parser->operands.count;
    lex_advance(lexer);
    if (kind == PTX_VECTOR || lexer->token.kind != ')') {
        do VEC_PUSH(parser->scratch, parser->operands, parse_operand(parser, false));
        while (lex_accept(lexer, ','));
    }
    lex_expect(lexer, kind == PTX_VECTOR ? '}' : ')', kind == PTX_VECTOR ? "',' or '}'" : "',' or ')'");
    return keep_operands(parser, kind, first);
}

static PtxOperand parse_single(Parser *parser, bool in_call) {
    Lexer *lexer = &parser->lexer;
    int kind = lexer->token.kind;
    if (is_name(&lexer->token)) return parse_name(parser);
    if (kind == '[') return parse_address(parser);
    if (kind == '{') return parse_items(parser, PTX_VECTOR);
    if (kind == '(' || kind == '!' || kind == '-') {
        Token next = lex_peek(lexer);
        /* Only in a call is (1) a list and not a number. */
        if (kind == '(' && (in_call || is_name(&next))) return parse_items(parser, PTX_LIST);
        if (kind == '!' && is_name(&next)) return parse_predicate(parser);
        if (kind == '-' && is_name(&next)) { /* as in vmad */
            lex_advance(lexer);
            PtxOperand operand = parse_name(parser);
            if (operand.kind != PTX_REGISTER && operand.kind != PTX_OTHER) fail_register(lexer, &next, "a register");
            const char *name = arena_printf(parser->arena, "-%s", token_text(parser, &next));
            return (PtxOperand){.kind = PTX_OTHER, .reg = operand.reg, .name = name};
        }
    }
    PtxConstant constant = parse_constant(lexer);
    PtxOperandKind constant_kind = PTX_INTEGER;
    if (constant.kind == TOKEN_FLOAT32) constant_kind = PTX_FLOAT32;
    if (constant.kind == TOKEN_FLOAT64) constant_kind = PTX_FLOAT64;
    return (PtxOperand){.kind = constant_kind, .value = constant.bits};
}

/* operand: single ('|' single)? */
PtxOperand parse_operand(Parser *parser, bool in_call) {
    Lexer *lexer = &parser->lexer;
    lex_descend(lexer);
    PtxOperand operand = parse_single(parser, in_call);
    if (lex_accept(lexer, '|')) {
        size_t first = parser->operands.count;
        VEC_PUSH(parser->scratch, parser->operands, operand);
        VEC_PUSH(parser->scratch, parser->operands, parse_single(parser, false));
        operand = keep_operands(parser, PTX_PAIR, first);
    }
    lex_ascend(lexer);
    return operand;
}
