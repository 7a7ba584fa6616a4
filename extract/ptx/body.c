/* The statements of a function. */
#include "extract/ptx/parser.h"

/* A pragma has no effect on what PTX means [PTX ISA, Descriptions of .pragma Strings]. "nounroll" and "frequency" guide
 * the optimizer, "enable_smem_spilling" uses shared memory that no instruction can name, and under "used_bytes_mask" a
 * load may still read all its bytes, as it is taken to. */
void parse_pragma(Parser *parser) {
    do lex_expect(&parser->lexer, TOKEN_STRING, "a string");
    while (lex_accept(&parser->lexer, ','));
    lex_expect(&parser->lexer, ';', "';'");
}

/* Modifiers may stand apart from their opcode. */
static const char *parse_modifiers(Parser *parser, const Token *opcode) {
    Lexer *lexer = &parser->lexer;
    if (lexer->token.kind != TOKEN_DIRECTIVE) return token_text(parser, opcode);
    VEC(char) text = {0};
    for (Token part = *opcode;; part = lex_expect(lexer, TOKEN_DIRECTIVE, "a modifier")) {
        for (int index = 0; index < part.length; index++) VEC_PUSH(parser->scratch, text, part.text[index]);
        if (lexer->token.kind != TOKEN_DIRECTIVE) return arena_strndup(parser->arena, text.at, text.count);
    }
}

/* After the opcode:  (operand (',' operand)*)? ';' */
static void parse_instruction(Parser *parser, const PtxOperand *guard, const Token *name) {
    Lexer *lexer = &parser->lexer;
    if (name->text[0] == '%') lex_fail(lexer, name, "expected an opcode, found '%.*s'", TOKEN_TEXT(*name));
    const char *opcode = parse_modifiers(parser, name);
    bool is_call = strcmp(opcode, "call") == 0 || strncmp(opcode, "call.", 5) == 0;
    if (lexer->token.kind != ';') {
        do VEC_PUSH(parser->scratch, parser->operands, parse_operand(parser, is_call));
        while (lex_accept(lexer, ','));
    }
    lex_expect(lexer, ';', "',' or ';'");
    PtxOperand operands = keep_operands(parser, PTX_LIST, 0);
    Site site = {name->line, opcode, line_info_current(parser)};
    VEC_PUSH(parser->arena, parser->function->body, (PtxInstruction){site, guard, operands.items, operands.count});
}

/* L<3> stands for L0, L1, L2. */
static void parse_label_range(Parser *parser, Token name) {
    const char *stem = token_text(parser, &name);
    uint32_t count = lex_count(&parser->lexer, "a number of labels");
    lex_expect(&parser->lexer, '>', "'>'");
    /* A long name counts as many short ones, which bounds the memory too. */
    parser->ranged_labels += (uint64_t)count * (1 + strlen(stem) / 64);
    if (parser->ranged_labels > PTX_MAX_RANGED_LABELS)
        lex_fail(&parser->lexer, &name, "label ranges name more than %d labels", PTX_MAX_RANGED_LABELS);
    for (uint32_t index = 0; index < count; index++) {
        name.text = arena_printf(parser->scratch, "%s%u", stem, index);
        name.length = (int)strlen(name.text);
        VEC_PUSH(parser->scratch, parser->operands, label_operand(parser, &name));
    }
}

/* After ".branchtargets":  label (',' label)* ';' */
static PtxOperand parse_branch_targets(Parser *parser) {
    Lexer *lexer = &parser->lexer;
    do {
        Token name = parse_identifier(parser, "a label");
        if (lex_accept(lexer, '<'))
            parse_label_range(parser, name);
        else
            VEC_PUSH(parser->scratch, parser->operands, label_operand(parser, &name));
    } while (lex_accept(lexer, ','));
    lex_expect(lexer, ';', "',' or ';'");
    for (size_t index = 0; index < parser->operands.count; index++)
        parser->label_uses.at[parser->operands.at[index].value].is_branch_target = true;
    return keep_operands(parser, PTX_LIST, 0);
}

/* After name ':' */
static void parse_label(Parser *parser, const Token *name) {
    Lexer *lexer = &parser->lexer;
    Binding *binding = scope_declare(parser, name, BOUND_LABEL);
    if (lex_accept_word(lexer, ".branchtargets")) {
        binding->target = parse_branch_targets(parser);
    } else if (lex_accept_word(lexer, ".callprototype") || lex_accept_word(lexer, ".calltargets")) {
        /* They describe a call through a pointer, which is not followed and so is reported where it runs. */
        binding->target = (PtxOperand){.kind = PTX_OTHER, .name = token_text(parser, name)};
        for (; !lex_accept(lexer, ';'); lex_advance(lexer))
            if (lexer->token.kind == TOKEN_END || lexer->token.kind == '}') lex_expected(lexer, "';'");
    } else {
        binding->target = (PtxOperand){.kind = PTX_LABEL, .value = parser->function->body.count};
    }
}

static void parse_directive(Parser *parser) {
    Lexer *lexer = &parser->lexer;
    if (lex_accept_word(lexer, ".loc")) {
        parse_loc(parser);
    } else if (lex_accept_word(lexer, ".pragma")) {
        parse_pragma(parser);
    } else if (lex_accept_word(lexer, ".file")) {
        parse_file(parser);
    } else {
        bool is_extern = lex_accept_word(lexer, ".extern");
        if (!at_state_space(parser)) lex_expected(lexer, "an instruction, a declaration or '}'");
        parse_variables(parser, &parser->function->variables, is_extern);
    }
}

/* block: '{' (block | directive | name ':' | ('@' predicate)? instruction)* '}' */
void parse_block(Parser *parser) {
    Lexer *lexer = &parser->lexer;
    scope_open(parser);
    lex_expect(lexer, '{', "'{' or ';'");
    while (!lex_accept(lexer, '}')) {
        if (lexer->token.kind == '{') {
            parse_block(parser);
        } else if (lexer->token.kind == TOKEN_DIRECTIVE) {
            parse_directive(parser);
        } else if (lex_accept(lexer, '@')) {
            PtxOperand guard = parse_predicate(parser);
            Token opcode = lex_expect(lexer, TOKEN_NAME, "an opcode");
            parse_instruction(parser, arena_copy(parser->arena, &guard, sizeof guard), &opcode);
        } else if (!lex_accept(lexer, ';')) {
            Token name = lex_expect(lexer, TOKEN_NAME, "an instruction, a declaration or '}'");
            if (lex_accept(lexer, ':'))
                parse_label(parser, &name);
            else
                parse_instruction(parser, NULL, &name);
        }
    }
    scope_close(parser);
}
