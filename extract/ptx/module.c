/* A module's header, its functions' signatures, and the way in. One pass reads it all. */
#include "base/file.h"
#include "extract/ptx/parser.h"
#include <glib.h>

/* After ".target":  name (',' name)*
 * The other options are of no account: texmode_* concerns samplers, and map_f64_to_f32 only devices before sm_13. */
static void parse_target(Parser *parser) {
    Lexer *lexer = &parser->lexer;
    Token first = lexer->token;
    do {
        Token name = parse_identifier(parser, "a target such as sm_90");
        const char *text = token_text(parser, &name);
        parser->module->is_debug |= g_str_equal(text, "debug");
        if (!g_str_has_prefix(text, "sm_") && !g_str_has_prefix(text, "compute_")) continue;
        const char *digits = strchr(text, '_') + 1;
        size_t count = strspn(digits, "0123456789");
        if (count < 2 || count > 4) continue;
        parser->module->target = text;
        parser->module->arch = (unsigned)strtoul(digits, NULL, 10);
    } while (lex_accept(lexer, ','));
    if (parser->module->target) return;
    if (lexer->token.kind == TOKEN_END) lex_expected(lexer, "a target such as sm_90");
    lex_fail(lexer, &first, "the target names no architecture such as sm_90");
}

/* ".version" number ".target" ... (".address_size" bits)?
 * The version only decides which instructions ptxas accepts. */
static void parse_header(Parser *parser) {
    Lexer *lexer = &parser->lexer;
    if (!lex_accept_word(lexer, ".version")) lex_expected(lexer, "'.version', with which PTX starts");
    lex_expect(lexer, TOKEN_FLOAT64, "a version such as 8.0");
    if (!lex_accept_word(lexer, ".target")) lex_expected(lexer, "'.target'");
    do parse_target(parser);
    while (lex_accept_word(lexer, ".target"));
    parser->module->address_bits = 32;
    if (!lex_accept_word(lexer, ".address_size")) return;
    if (!token_is(&lexer->token, "32") && !token_is(&lexer->token, "64")) lex_expected(lexer, "32 or 64");
    parser->module->address_bits = lex_count(lexer, "32 or 64");
}

/* ('(' (parameter (',' parameter)*)? ')')? */
static void parse_parameters(Parser *parser, PtxVariables *parameters) {
    Lexer *lexer = &parser->lexer;
    if (!lex_accept(lexer, '(') || lex_accept(lexer, ')')) return;
    do VEC_PUSH(parser->arena, *parameters, parse_parameter(parser));
    while (lex_accept(lexer, ','));
    lex_expect(lexer, ')', "',' or ')'");
}

/* x (',' y (',' z)?)?, where a missing extent is 1. */
static void parse_dimensions(Lexer *lexer, uint32_t extents[3]) {
    extents[0] = lex_count(lexer, "a number");
    for (int axis = 1; axis < 3; axis++) extents[axis] = lex_accept(lexer, ',') ? lex_count(lexer, "a number") : 1;
}

/* PTX ISA 11.4 and 11.7. Three are dropped: .abi_preserve and .abi_preserve_control only say which registers a callee
 * saves, and a .noreturn function is run like any other. */
static void parse_function_directives(Parser *parser, PtxFunction *function) {
    Lexer *lexer = &parser->lexer;
    for (;;) {
        if (lex_accept_word(lexer, ".reqntid"))
            parse_dimensions(lexer, function->reqntid);
        else if (lex_accept_word(lexer, ".maxntid"))
            parse_dimensions(lexer, function->maxntid);
        else if (lex_accept_word(lexer, ".reqnctapercluster"))
            parse_dimensions(lexer, function->reqnctapercluster);
        else if (lex_accept_word(lexer, ".maxnreg"))
            function->maxnreg = lex_count(lexer, "a number");
        else if (lex_accept_word(lexer, ".minnctapersm") || lex_accept_word(lexer, ".maxnctapersm"))
            function->minnctapersm = lex_count(lexer, "a number");
        else if (lex_accept_word(lexer, ".maxclusterrank"))
            function->maxclusterrank = lex_count(lexer, "a number");
        else if (lex_accept_word(lexer, ".explicitcluster"))
            function->explicit_cluster = true;
        else if (lex_accept_word(lexer, ".abi_preserve") || lex_accept_word(lexer, ".abi_preserve_control"))
            lex_count(lexer, "a number");
        else if (lex_accept_word(lexer, ".pragma"))
            parse_pragma(parser);
        else if (lex_accept_word(lexer, ".blocksareclusters"))
            function->blocks_are_clusters = true;
        else if (!lex_accept_word(lexer, ".noreturn"))
            return;
    }
}

/* Every declaration of a function and its definition share one PtxFunction. */
static Binding *declare_function(Parser *parser, const Token *name, bool is_extern) {
    uint32_t index;
    Binding *binding = scope_find(intern(parser, name->text, (size_t)name->length), &index);
    if (binding && binding->kind == BOUND_FUNCTION) return binding;
    binding = scope_declare(parser, name, BOUND_FUNCTION);
    binding->function = NEW(parser->arena, PtxFunction);
    binding->awaits_body = !is_extern;
    VEC_PUSH(parser->arena, parser->module->functions, binding->function);
    return binding;
}

/* The name stands after the results, but belongs to the scope outside them. */
static Token peek_function_name(Parser *parser) {
    Lexer start = parser->lexer;
    if (start.token.kind == '(') lex_skip_group(&parser->lexer, '(', ')');
    Token name = parse_identifier(parser, "the function's name");
    parser->lexer = start;
    return name;
}

/* After ".entry" or ".func":  results? name parameters? directive* (block | ';') */
static void parse_function(Parser *parser, bool is_entry, bool is_extern) {
    Lexer *lexer = &parser->lexer;
    /* Only .unified can stand here, which gives the function one address on host and device. */
    if (lex_accept_word(lexer, ".attribute")) lex_skip_group(lexer, '(', ')');
    Token name = peek_function_name(parser);
    Binding *binding = declare_function(parser, &name, is_extern);
    PtxFunction *function = parser->function = NEW(parser->scratch, PtxFunction);
    *function = (PtxFunction){.name = token_text(parser, &name), .line = name.line, .is_entry = is_entry};
    scope_open(parser);
    if (!is_entry) parse_parameters(parser, &function->results);
    parse_identifier(parser, "the function's name");
    parse_parameters(parser, &function->parameters);
    parse_function_directives(parser, function);
    if (!lex_accept(lexer, ';')) {
        if (binding->function->has_body && lexer->token.kind == '{')
            lex_fail(lexer, &name, "'%.*s' is already defined on line %d", TOKEN_TEXT(name), binding->function->line);
        function->has_body = true;
        binding->awaits_body = false;
        line_info_start_function(parser);
        parse_block(parser);
    }
    scope_close(parser);
    if (!binding->function->has_body) *binding->function = *function;
    parser->function = NULL;
}

static Binding *parse_declared_function(Parser *parser) {
    Token name = parse_identifier(parser, "a function");
    if (parser->lexer.token.kind == TOKEN_END) lex_expected(&parser->lexer, "the rest of the alias");
    uint32_t index;
    Binding *binding = scope_find(intern(parser, name.text, (size_t)name.length), &index);
    if (!binding || binding->kind != BOUND_FUNCTION)
        lex_fail(&parser->lexer, &name, "'%.*s' is not declared as a function", TOKEN_TEXT(name));
    return binding;
}

/* After ".alias":  alias ',' function ';' */
static void parse_alias(Parser *parser) {
    Binding *alias = parse_declared_function(parser);
    lex_expect(&parser->lexer, ',', "','");
    Token place = parser->lexer.token;
    const PtxFunction *function = parse_declared_function(parser)->function;
    lex_expect(&parser->lexer, ';', "';'");
    if (alias->function->has_body) lex_fail(&parser->lexer, &place, "a function with a body cannot be an alias");
    VEC_PUSH(parser->scratch, parser->aliases, (Alias){alias->function, function});
}

static void parse_declaration(Parser *parser) {
    Lexer *lexer = &parser->lexer;
    bool is_extern = lex_accept_word(lexer, ".extern");
    /* Linkage changes nothing: C++ requires every definition of a .weak or .common name to be the same. */
    while (lex_accept_word(lexer, ".visible") || lex_accept_word(lexer, ".weak") || lex_accept_word(lexer, ".common"))
        continue;
    if (lex_accept_word(lexer, ".entry"))
        parse_function(parser, true, is_extern);
    else if (lex_accept_word(lexer, ".func"))
        parse_function(parser, false, is_extern);
    else if (at_state_space(parser))
        parse_variables(parser, &parser->module->variables, is_extern);
    else if (token_is(&lexer->token, ".version"))
        lex_fail(lexer, &lexer->token, "a second module starts here; give each its own file");
    else
        lex_expected(lexer, "a function, a variable or a directive");
}

static void finish_functions(Parser *parser) {
    VEC_EACH (alias, parser->aliases) {
        const char *name = alias->alias->name;
        *alias->alias = *alias->function;
        alias->alias->name = name;
    }
    VEC_EACH (use, parser->early_uses)
        if (!use->function->has_body)
            lex_fail(&parser->lexer, &use->name, "'%.*s' has no body and is not .extern; is the file truncated?",
                     TOKEN_TEXT(use->name));
}

static void parse_module(Parser *parser) {
    Lexer *lexer = &parser->lexer;
    parse_header(parser);
    while (lexer->token.kind != TOKEN_END) {
        if (lex_accept_word(lexer, ".file"))
            parse_file(parser);
        else if (lex_accept_word(lexer, ".loc"))
            parse_loc(parser);
        else if (lex_accept_word(lexer, ".section"))
            parse_section(parser);
        else if (lex_accept_word(lexer, ".pragma"))
            parse_pragma(parser);
        else if (lex_accept_word(lexer, ".alias"))
            parse_alias(parser);
        else if (!lex_accept(lexer, ';'))
            parse_declaration(parser);
    }
    finish_functions(parser);
    line_info_finish(parser);
}

static bool try_parse(Parser *parser, const char *text, size_t size) {
    if (setjmp(*parser->lexer.escape)) return false;
    lex_start(&parser->lexer, text, size);
    parse_module(parser);
    return true;
}

/* text[size] is NUL. */
static const PtxModule *parse_terminated(Arena *arena, Diag *diag, const char *path, const char *text, size_t size) {
    if (g_str_has_prefix(text, "\177ELF")) {
        diag_error(diag, (Loc){.file = path}, "this is compiled code, not PTX; give a program to 'warpspin capture'");
        return NULL;
    }
    if (g_str_has_prefix(text, "\xFF\xFE") || g_str_has_prefix(text, "\xFE\xFF")) {
        diag_error(diag, (Loc){.file = path}, "this is UTF-16 text; save the PTX as UTF-8");
        return NULL;
    }
    jmp_buf escape;
    Parser parser = {.lexer = {.path = path, .diag = diag, .escape = &escape},
                     .arena = arena,
                     .scratch = arena_new(),
                     .module = NEW(arena, PtxModule)};
    parser.module->path = arena_strdup(arena, path);
    parser.lines = line_info_new(&parser);
    bool parsed = try_parse(&parser, text, size);
    arena_free(parser.scratch);
    return parsed ? parser.module : NULL;
}

const PtxModule *ptx_parse(Arena *arena, Diag *diag, const char *path, const char *text, size_t size) {
    if (!file_is_within_limit(diag, path, PTX_MAX_FILE_MIB, size)) return NULL;
    g_autoptr(GString) copy = g_string_new_len(text, (gssize)size);
    return parse_terminated(arena, diag, path, copy->str, copy->len);
}

const PtxModule *ptx_read(Arena *arena, Diag *diag, const char *path) {
    size_t size;
    g_autofree char *text = file_read(diag, path, PTX_MAX_FILE_MIB, &size);
    return text ? parse_terminated(arena, diag, path, text, size) : NULL;
}
