/* Declarations of registers, variables and parameters (PTX ISA 5.4). */
#include "extract/ptx/parser.h"

/* What the names of one declaration share. */
typedef struct {
    PtxSpace space;
    const char *type;
    uint8_t bits, width;
    uint32_t align;
    bool is_extern, is_pointer, is_texture;
} Specifiers;

static int find_space(const Token *token) {
    static const char *const spaces[] = {[PTX_REG] = ".reg",       [PTX_PARAM] = ".param", [PTX_LOCAL] = ".local",
                                         [PTX_SHARED] = ".shared", [PTX_CONST] = ".const", [PTX_GLOBAL] = ".global"};
    for (size_t space = 0; space < LENGTH(spaces); space++)
        if (token_is(token, spaces[space])) return (int)space;
    return token_is(token, ".tex") ? PTX_GLOBAL : -1;
}

bool at_state_space(const Parser *parser) { return find_space(&parser->lexer.token) >= 0; }

static bool accept_type(Lexer *lexer, Specifiers *specifiers) {
    static const struct {
        const char *name;
        uint8_t bits;
    } types[] = {{".b32", 32}, {".pred", 1}, {".b64", 64},   {".b16", 16},       {".b8", 8},     {".b128", 128},
                 {".u8", 8},   {".u16", 16}, {".u32", 32},   {".u64", 64},       {".s8", 8},     {".s16", 16},
                 {".s32", 32}, {".s64", 64}, {".f16", 16},   {".f16x2", 32},     {".bf16", 16},  {".bf16x2", 32},
                 {".f32", 32}, {".f64", 64}, {".texref", 0}, {".samplerref", 0}, {".surfref", 0}};
    for (size_t index = 0; index < LENGTH(types); index++) {
        if (!lex_accept_word(lexer, types[index].name)) continue;
        specifiers->type = types[index].name + 1;
        specifiers->bits = types[index].bits ? types[index].bits : 64;
        specifiers->is_texture |= !types[index].bits;
        return true;
    }
    return false;
}

static uint32_t parse_alignment(Lexer *lexer) {
    Token place = lexer->token;
    uint32_t align = lex_count(lexer, "an alignment");
    if (lexer->token.kind == TOKEN_END) lex_expected(lexer, "the rest of the declaration");
    if (!align || (align & (align - 1))) lex_fail(lexer, &place, "an alignment must be a power of two, not %u", align);
    return align;
}

/* space (".align" N | ".v2" | ".v4" | ".v8" | type | ".ptr" space? (".align" N)? | ".attribute" '(' ... ')')* */
static Specifiers parse_specifiers(Parser *parser) {
    Lexer *lexer = &parser->lexer;
    Token first = lexer->token;
    Specifiers specifiers = {.space = (PtxSpace)find_space(&first), .width = 1, .is_texture = token_is(&first, ".tex")};
    lex_advance(lexer);
    for (Token token = lexer->token; token.kind == TOKEN_DIRECTIVE; token = lexer->token) {
        if (!specifiers.type && accept_type(lexer, &specifiers)) continue;
        if (lex_accept_word(lexer, ".align")) {
            specifiers.align = parse_alignment(lexer);
        } else if (lex_accept_word(lexer, ".v2") || lex_accept_word(lexer, ".v4") || lex_accept_word(lexer, ".v8")) {
            specifiers.width = (uint8_t)(token.text[2] - '0');
        } else if (lex_accept_word(lexer, ".ptr")) {
            /* The space and alignment are those of the pointer's target, not of the parameter. They are a
             * promise to the optimizer, and each access is checked against its own space and alignment. */
            specifiers.is_pointer = true;
            if (at_state_space(parser)) lex_advance(lexer);
            if (lex_accept_word(lexer, ".align")) parse_alignment(lexer);
        } else if (lex_accept_word(lexer, ".attribute")) {
            /* .managed and .unified let the host reach the variable, and the host is outside the verdict. */
            lex_skip_group(lexer, '(', ')');
        } else {
            break;
        }
    }
    if (!specifiers.type) lex_expected(lexer, "a type");
    if (specifiers.bits == 1 && specifiers.space != PTX_REG) lex_fail(lexer, &first, "a predicate must be a register");
    return specifiers;
}

static Binding *declare(Parser *parser, const Token *name, Bound kind, const Specifiers *specifiers) {
    Binding *binding = scope_declare(parser, name, kind);
    binding->bits = specifiers->bits;
    binding->width = specifiers->width;
    return binding;
}

/* After the name:  ('[' extent? ']')* */
static PtxVariable parse_extents(Parser *parser, const Token *name, const Specifiers *specifiers, PtxShape *shape) {
    Lexer *lexer = &parser->lexer;
    *shape = (PtxShape){.element_size = (specifiers->bits + 7U) / 8};
    uint32_t unit = shape->element_size * specifiers->width;
    uint64_t size = unit; /* with 1 for a missing first extent */
    while (lex_accept(lexer, '[')) {
        if (shape->rank == PTX_MAX_DIMENSIONS) lex_fail(lexer, name, "more than %d dimensions", PTX_MAX_DIMENSIONS);
        uint64_t extent = !shape->rank && lexer->token.kind == ']' ? 0 : parse_integer(lexer);
        lex_expect(lexer, ']', "']'");
        if (!extent && shape->rank) lex_fail(lexer, name, "only the first dimension may have no size");
        if (__builtin_mul_overflow(size, extent ? extent : 1, &size) || size > (uint64_t)PTX_MAX_VARIABLE_GIB << 30)
            lex_fail(lexer, name, "'%.*s' is larger than %d GiB", TOKEN_TEXT(*name), PTX_MAX_VARIABLE_GIB);
        shape->extents[shape->rank++] = extent;
    }
    bool is_array = shape->rank > 0;
    if (specifiers->width > 1) shape->extents[shape->rank++] = specifiers->width;
    return (PtxVariable){.name = token_text(parser, name),
                         .line = name->line,
                         .space = specifiers->space,
                         .type = specifiers->type,
                         .size = is_array && !shape->extents[0] ? 0 : size,
                         .align = specifiers->align ? specifiers->align : unit,
                         .is_array = is_array,
                         .is_extern = specifiers->is_extern,
                         .is_pointer = specifiers->is_pointer};
}

/* The earlier declaration of a module's variable, where one of the two is .extern. */
static PtxVariable *find_redeclared(Parser *parser, const Token *name, const PtxVariable *variable) {
    uint32_t index;
    const Binding *earlier = scope_find(intern(parser, name->text, (size_t)name->length), &index);
    if (parser->function || !earlier || earlier->kind != BOUND_VARIABLE) return NULL;
    bool is_same = earlier->variable->space == variable->space && (earlier->variable->is_extern || variable->is_extern);
    return is_same ? earlier->variable : NULL;
}

/* After the name:  extents ('=' initializer)? */
static void parse_variable(Parser *parser, const Token *name, const Specifiers *specifiers, PtxVariables *variables) {
    Lexer *lexer = &parser->lexer;
    PtxShape shape;
    PtxVariable declared = parse_extents(parser, name, specifiers, &shape);
    PtxVariable *variable = find_redeclared(parser, name, &declared);
    if (!variable) {
        variable = arena_copy(parser->arena, &declared, sizeof declared);
        declare(parser, name, BOUND_VARIABLE, specifiers)->variable = variable;
        VEC_PUSH(parser->arena, *variables, variable);
    } else if (!declared.is_extern) {
        *variable = declared;
    }
    if (lexer->token.kind != '=') return;
    if (declared.is_extern || (declared.space != PTX_GLOBAL && declared.space != PTX_CONST))
        lex_fail(lexer, &lexer->token, "only a .global or .const variable that is not .extern can have an initializer");
    lex_advance(lexer);
    parse_initializer(parser, variable, &shape);
}

/* After name '<':  count '>'.  v<3> stands for v0, v1, v2. */
static void parse_range(Parser *parser, Token name, const Specifiers *specifiers) {
    Lexer *lexer = &parser->lexer;
    if (specifiers->space != PTX_REG) lex_fail(lexer, &name, "only registers can be declared as a range here");
    declare(parser, &name, BOUND_REGISTER_RANGE, specifiers)->count = lex_count(lexer, "a number of registers");
    lex_expect(lexer, '>', "'>'");
}

void parse_variables(Parser *parser, PtxVariables *variables, bool is_extern) {
    Lexer *lexer = &parser->lexer;
    if (!parser->function && (token_is(&lexer->token, ".reg") || token_is(&lexer->token, ".param")))
        lex_fail(lexer, &lexer->token, "registers and parameters must be declared inside a function");
    Specifiers specifiers = parse_specifiers(parser);
    specifiers.is_extern = is_extern;
    do {
        Token name = parse_identifier(parser, "a name");
        if (lex_accept(lexer, '<')) {
            parse_range(parser, name, &specifiers);
        } else if (specifiers.space == PTX_REG) {
            declare(parser, &name, BOUND_REGISTER, &specifiers);
        } else if (specifiers.is_texture) {
            declare(parser, &name, BOUND_TEXTURE, &specifiers);
            /* A sampler's settings only change what a fetch returns, which is never computed. */
            if (lex_accept(lexer, '=')) lex_skip_group(lexer, '{', '}');
        } else {
            parse_variable(parser, &name, &specifiers, variables);
        }
    } while (lex_accept(lexer, ','));
    lex_expect(lexer, ';', "',' or ';'");
}

const PtxVariable *parse_parameter(Parser *parser) {
    Lexer *lexer = &parser->lexer;
    if (!token_is(&lexer->token, ".param") && !token_is(&lexer->token, ".reg")) lex_expected(lexer, "a parameter");
    Specifiers specifiers = parse_specifiers(parser);
    Token name = parse_identifier(parser, "the parameter's name");
    PtxShape shape;
    PtxVariable *variable = NEW(parser->arena, PtxVariable);
    *variable = parse_extents(parser, &name, &specifiers, &shape);
    if (token_is(&name, "_") && specifiers.space == PTX_PARAM) return variable;
    if (specifiers.space == PTX_REG) {
        Binding *binding = declare(parser, &name, BOUND_REGISTER, &specifiers);
        variable->reg = scope_use_register(parser, binding, binding->symbol, 0);
    } else {
        declare(parser, &name, specifiers.is_texture ? BOUND_TEXTURE : BOUND_VARIABLE, &specifiers)->variable =
            variable;
    }
    return variable;
}
