/* Initializers (PTX ISA 5.4.4): the bytes of a variable, and which of them are addresses. */
#include "extract/ptx/parser.h"

typedef struct {
    Parser *parser;
    PtxVariable *variable;
    const PtxShape *shape;
    uint8_t *bytes;
    uint64_t capacity;
    /* An address in an array of bytes is spelt one masked byte at a time. */
    PtxRelocation spelt;
    unsigned spelt_bytes;
} Initializer;

static void reserve(Initializer *initializer, uint64_t size) {
    if (size <= initializer->capacity) return;
    Parser *parser = initializer->parser;
    if (parser->initialized_bytes + size > (uint64_t)PTX_MAX_INITIALIZED_MIB << 20)
        lex_fail(&parser->lexer, &parser->lexer.token, "the initialized variables take more than %d MiB",
                 PTX_MAX_INITIALIZED_MIB);
    uint64_t old = initializer->capacity;
    initializer->capacity = size > 2 * old ? size : 2 * old;
    initializer->bytes = arena_grow(parser->arena, initializer->bytes, old, initializer->capacity);
    memset(initializer->bytes + old, 0, initializer->capacity - old);
}

static bool at_address(const Lexer *lexer) {
    return lexer->token.kind == TOKEN_NAME && !token_is(&lexer->token, "WARP_SZ");
}

/* address: (name | "generic" '(' name ')') offset */
static PtxRelocation parse_address(Parser *parser, uint64_t offset) {
    Lexer *lexer = &parser->lexer;
    PtxRelocation relocation = {.offset = offset};
    Token name = parse_identifier(parser, "a name");
    if (token_is(&name, "generic") && lex_accept(lexer, '(')) {
        relocation.generic = true;
        name = parse_identifier(parser, "a variable");
        lex_expect(lexer, ')', "')'");
    }
    if (lexer->token.kind == TOKEN_END) lex_expected(lexer, "the rest of the initializer");
    uint32_t index;
    const Binding *binding = scope_find(intern(parser, name.text, (size_t)name.length), &index);
    if (!binding) lex_fail(lexer, &name, "'%.*s' is not declared", TOKEN_TEXT(name));
    if (binding->kind == BOUND_VARIABLE) relocation.target = binding->variable;
    if (binding->kind == BOUND_FUNCTION) {
        scope_use_function(parser, &name, binding);
        relocation.function = binding->function;
    }
    relocation.addend = (int64_t)parse_offset(lexer);
    return relocation;
}

/* A part of an address counts as the address of something else, until all eight bytes have come in order. */
static void add_address_byte(Initializer *initializer, PtxRelocation address, unsigned byte) {
    PtxVariable *variable = initializer->variable;
    const PtxRelocation *spelt = &initializer->spelt;
    bool continues = byte && byte == initializer->spelt_bytes && address.offset == spelt->offset + byte &&
                     address.target == spelt->target && address.function == spelt->function &&
                     address.addend == spelt->addend && address.generic == spelt->generic;
    if (continues) {
        if (++initializer->spelt_bytes == 8) VEC_LAST(variable->relocations) = *spelt;
        return;
    }
    VEC_PUSH(initializer->parser->arena, variable->relocations, (PtxRelocation){.offset = address.offset});
    initializer->spelt = address;
    initializer->spelt_bytes = byte == 0;
}

/* After the mask:  '(' (address | integer) ')' */
static uint64_t parse_masked(Initializer *initializer, uint64_t mask, uint64_t offset) {
    Lexer *lexer = &initializer->parser->lexer;
    unsigned byte = mask ? (unsigned)__builtin_ctzll(mask) / 8 : 0;
    if (mask != 0xFFULL << 8 * byte) lex_fail(lexer, &lexer->token, "a mask must select one byte");
    lex_advance(lexer);
    uint64_t value = 0;
    if (at_address(lexer))
        add_address_byte(initializer, parse_address(initializer->parser, offset), byte);
    else
        value = (parse_integer(lexer) & mask) >> 8 * byte;
    lex_expect(lexer, ')', "')'");
    return value;
}

static uint64_t bits_of(const Initializer *initializer, const Token *place, PtxConstant constant) {
    const char *type = initializer->variable->type;
    uint32_t size = initializer->shape->element_size;
    if (!constant_is_float(constant) && (type[0] != 'f' || size < 4)) return constant.bits;
    if (size != 4 && size != 8) lex_fail(&initializer->parser->lexer, place, "a .%s cannot have this value", type);
    if (constant.kind == (size == 4 ? TOKEN_FLOAT32 : TOKEN_FLOAT64)) return constant.bits;
    double wide = constant_as_double(constant);
    float narrow = (float)wide;
    uint64_t bits = 0;
    memcpy(&bits, size == 4 ? (const void *)&narrow : (const void *)&wide, size);
    return bits;
}

static void parse_element(Initializer *initializer, uint64_t offset) {
    Parser *parser = initializer->parser;
    Lexer *lexer = &parser->lexer;
    uint32_t size = initializer->shape->element_size;
    reserve(initializer, offset + size);
    if (at_address(lexer)) {
        PtxRelocation relocation = parse_address(parser, offset);
        if (size != 8) relocation = (PtxRelocation){.offset = offset};
        VEC_PUSH(parser->arena, initializer->variable->relocations, relocation);
        initializer->spelt_bytes = 0;
        return;
    }
    Token first = lexer->token;
    PtxConstant constant = parse_constant(lexer);
    uint64_t bits = lexer->token.kind == '(' ? parse_masked(initializer, constant.bits, offset)
                                             : bits_of(initializer, &first, constant);
    for (uint32_t byte = 0; byte < size && byte < 8; byte++)
        initializer->bytes[offset + byte] = (uint8_t)(bits >> 8 * byte);
}

/* list: '{' (item (',' item)*)? '}', where missing items are zero. Returns the bytes that its items span. */
static uint64_t parse_list(Initializer *initializer, uint32_t dimension, uint64_t offset) {
    Lexer *lexer = &initializer->parser->lexer;
    const PtxShape *shape = initializer->shape;
    uint64_t stride = shape->element_size;
    uint64_t count = 0;
    uint64_t extent = shape->extents[dimension];
    for (uint32_t inner = dimension + 1; inner < shape->rank; inner++) stride *= shape->extents[inner];
    lex_expect(lexer, '{', "'{'");
    if (lex_accept(lexer, '}')) return 0;
    do {
        if (extent && count == extent) lex_fail(lexer, &lexer->token, "more values than the array has elements");
        reserve(initializer, offset + (count + 1) * stride);
        if (dimension + 1 < shape->rank)
            parse_list(initializer, dimension + 1, offset + count * stride);
        else
            parse_element(initializer, offset + count * stride);
        count++;
    } while (lex_accept(lexer, ','));
    lex_expect(lexer, '}', "',' or '}'");
    return count * stride;
}

void parse_initializer(Parser *parser, PtxVariable *variable, const PtxShape *shape) {
    Initializer initializer = {.parser = parser, .variable = variable, .shape = shape};
    reserve(&initializer, variable->size);
    if (shape->rank) {
        uint64_t size = parse_list(&initializer, 0, 0);
        if (!variable->size) variable->size = size;
    } else {
        parse_element(&initializer, 0);
    }
    variable->initial = initializer.bytes;
    parser->initialized_bytes += variable->size;
}
