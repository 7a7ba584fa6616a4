/* Source positions (PTX ISA 11.5). `.loc` names its file by number and its function by a label in .debug_str.
 * Both tables usually come last, so the names are filled in at the end. */
#include "extract/ptx/parser.h"
#include <glib.h>

/* `inlined_at` is ambiguous in recursive code, where a chain could grow with every `.loc`. */
enum { MAX_CHAIN = 200 };

typedef struct {
    SourceLine *source; /* NULL for line 0, which marks code that belongs to no line */
    const SourceLine *nearest, *outermost;
    int chain_length;
    int ptx_line, ptx_column;
    uint32_t file;
    uint32_t name; /* an index into `names` plus one, or 0 */
} Position;

typedef struct {
    Token label;
    uint64_t offset;
    const char *text;
} FunctionName;

struct LineInfo {
    VEC(Position) positions;
    VEC(FunctionName) names;
    Strings files;
    VEC(char) strings; /* the bytes of .debug_str */
    /* Each holds an index or offset plus one. */
    Map latest_position, name_numbers, file_numbers, string_labels;
    size_t first_of_function;
    const SourceLine *current;
};

LineInfo *line_info_new(Parser *parser) { return NEW(parser->scratch, LineInfo); }

const SourceLine *line_info_current(const Parser *parser) { return parser->lines->current; }

void line_info_start_function(Parser *parser) {
    parser->lines->current = NULL;
    parser->lines->first_of_function = parser->lines->positions.count;
}

typedef struct {
    uint32_t file, line, column;
} Place;

static Place parse_place(Lexer *lexer) {
    Place place;
    place.file = lex_count(lexer, "a file number");
    place.line = lex_count(lexer, "a line number");
    place.column = lex_count(lexer, "a column number");
    return place;
}

static Position *add_position(Parser *parser, const Token *token, Place place, uint32_t name, Position caller) {
    LineInfo *lines = parser->lines;
    Position position = {.nearest = caller.nearest,
                         .outermost = caller.outermost,
                         .chain_length = caller.chain_length,
                         .ptx_line = token->line,
                         .ptx_column = token->column,
                         .file = place.file,
                         .name = name};
    if (place.line) {
        if (position.chain_length == MAX_CHAIN) {
            position.nearest = position.outermost;
            position.chain_length = 1;
        }
        position.source = NEW(parser->arena, SourceLine);
        *position.source = (SourceLine){.line = (int)place.line, .caller = position.nearest};
        position.nearest = position.source;
        if (!position.chain_length++) position.outermost = position.source;
    }
    VEC_PUSH(parser->scratch, lines->positions, position);
    *map_slot(parser->scratch, &lines->latest_position, &place, sizeof place) = (uint32_t)lines->positions.count;
    return &VEC_LAST(lines->positions);
}

/* label ('+' offset)? */
static uint32_t parse_function_name(Parser *parser) {
    Lexer *lexer = &parser->lexer;
    LineInfo *lines = parser->lines;
    Token label = lex_expect(lexer, lexer->token.kind == TOKEN_DIRECTIVE ? TOKEN_DIRECTIVE : TOKEN_NAME, "a label");
    uint64_t offset = lex_accept(lexer, '+') ? lex_count(lexer, "an offset") : 0;
    const Symbol *symbol = intern(parser, label.text, (size_t)label.length);
    uint32_t *number = map_slot(parser->scratch, &lines->name_numbers, KEY((uintptr_t)symbol, offset));
    if (!*number) {
        VEC_PUSH(parser->scratch, lines->names, (FunctionName){label, offset, NULL});
        *number = (uint32_t)lines->names.count;
    }
    return *number;
}

/* place (',' "function_name" label)? (',' "inlined_at" place)?
 * The caller is the function's latest `.loc` at that place, which carries the rest of the chain. */
void parse_loc(Parser *parser) {
    Lexer *lexer = &parser->lexer;
    LineInfo *lines = parser->lines;
    Token first = lexer->token;
    Place place = parse_place(lexer);
    Position caller = {0};
    uint32_t name = 0;
    while (lex_accept(lexer, ',')) {
        if (lex_accept_word(lexer, "function_name")) {
            name = parse_function_name(parser);
        } else if (lex_accept_word(lexer, "inlined_at")) {
            Place call = parse_place(lexer);
            uint32_t latest = map_get(&lines->latest_position, &call, sizeof call);
            caller = latest > lines->first_of_function ? lines->positions.at[latest - 1]
                                                       : *add_position(parser, &first, call, 0, (Position){0});
        } else {
            lex_expected(lexer, "function_name or inlined_at");
        }
    }
    lines->current = add_position(parser, &first, place, name, caller)->nearest;
}

static const char *parse_path(Parser *parser) {
    Token string = lex_expect(&parser->lexer, TOKEN_STRING, "a file name in quotes");
    g_autofree char *path = g_strcompress(arena_strndup(parser->scratch, string.text + 1, (size_t)string.length - 2));
    /* Every report format needs UTF-8. */
    g_autofree char *valid = g_utf8_make_valid(path, -1);
    return arena_strdup(parser->arena, valid);
}

/* number folder? name (',' time ',' size)? */
void parse_file(Parser *parser) {
    Lexer *lexer = &parser->lexer;
    LineInfo *lines = parser->lines;
    Token first = lexer->token;
    uint32_t number = lex_count(lexer, "a file number");
    const char *path = parse_path(parser);
    if (lexer->token.kind == TOKEN_STRING) {
        const char *name = parse_path(parser);
        path = name[0] == '/' || !path[0] ? name : arena_printf(parser->arena, "%s/%s", path, name);
    }
    while (lex_accept(lexer, ',')) parse_integer(lexer);
    uint32_t *slot = map_slot(parser->scratch, &lines->file_numbers, KEY(number));
    if (*slot && strcmp(lines->files.at[*slot - 1], path) != 0)
        lex_fail(lexer, &first, "file %u already has another name", number);
    VEC_PUSH(parser->scratch, lines->files, path);
    *slot = (uint32_t)lines->files.count;
}

static void mark_string(Parser *parser, const Token *label) {
    LineInfo *lines = parser->lines;
    uint32_t *slot = map_slot(parser->scratch, &lines->string_labels, label->text, (size_t)label->length);
    if (!*slot) *slot = (uint32_t)lines->strings.count + 1;
}

/* name '{' (label ':' | ".b8" byte (',' byte)*)* '}'. Only .debug_str is kept. */
void parse_section(Parser *parser) {
    Lexer *lexer = &parser->lexer;
    Token name = lex_expect(lexer, lexer->token.kind == TOKEN_NAME ? TOKEN_NAME : TOKEN_DIRECTIVE, "a section name");
    if (!token_is(&name, ".debug_str")) {
        while (lexer->token.kind == TOKEN_DIRECTIVE) lex_advance(lexer); /* as in .nv.info */
        lex_skip_group(lexer, '{', '}');
        return;
    }
    mark_string(parser, &name);
    lex_expect(lexer, '{', "'{'");
    while (!lex_accept(lexer, '}')) {
        if (lex_accept_word(lexer, ".b8")) {
            do VEC_PUSH(parser->scratch, parser->lines->strings, (char)parse_integer(lexer));
            while (lex_accept(lexer, ','));
        } else {
            Token label = lex_expect(lexer, TOKEN_NAME, "a label, .b8 or '}'");
            lex_expect(lexer, ':', "':'");
            mark_string(parser, &label);
        }
    }
}

static void resolve_names(Parser *parser) {
    LineInfo *lines = parser->lines;
    VEC_PUSH(parser->scratch, lines->strings, '\0');
    const char *strings = arena_copy(parser->arena, lines->strings.at, lines->strings.count);
    VEC_EACH (name, lines->names) {
        uint32_t start = map_get(&lines->string_labels, name->label.text, (size_t)name->label.length);
        if (!start || start + name->offset >= lines->strings.count)
            lex_fail(&parser->lexer, &name->label,
                     "the .debug_str section has no string '%.*s'; is the file truncated?", TOKEN_TEXT(name->label));
        name->text = strings + start - 1 + name->offset;
    }
}

void line_info_finish(Parser *parser) {
    LineInfo *lines = parser->lines;
    VEC_EACH (position, lines->positions) {
        uint32_t file = map_get(&lines->file_numbers, KEY(position->file));
        if (!file && position->source)
            lex_fail(&parser->lexer, &(Token){.line = position->ptx_line, .column = position->ptx_column},
                     "no .file directive names file %u; is the file truncated?", position->file);
        if (position->source) position->source->file = lines->files.at[file - 1];
    }
    resolve_names(parser);
    VEC_EACH (position, lines->positions)
        if (position->source && position->name) position->source->function = lines->names.at[position->name - 1].text;
}
