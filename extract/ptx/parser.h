/* What the files of the PTX parser share. Other stages need only module.h. */
#ifndef WARPSPIN_EXTRACT_PTX_PARSER_H
#define WARPSPIN_EXTRACT_PTX_PARSER_H
#include "base/map.h"
#include "extract/ptx/bounds.h"
#include "extract/ptx/constant.h"
#include "extract/ptx/module.h"

typedef struct Symbol Symbol;
typedef struct LineInfo LineInfo;

typedef enum { BOUND_REGISTER, BOUND_REGISTER_RANGE, BOUND_VARIABLE, BOUND_FUNCTION, BOUND_TEXTURE, BOUND_LABEL } Bound;

/* What a name means in one scope. */
typedef struct Binding {
    Bound kind;
    Symbol *symbol;
    struct Binding *shadowed;
    int scope, line;
    uint8_t bits, width; /* of one element, and how many elements (1 unless a vector) */
    uint32_t count;      /* %r<count> */
    uint32_t used_as;    /* a single register's number plus one; 0 until it is used */
    PtxVariable *variable;
    PtxFunction *function;
    bool awaits_body;  /* a function that is declared, but not as .extern */
    PtxOperand target; /* what a reference to a label becomes */
} Binding;

/* A name that may be a label further down. It is settled when a scope that has the label ends. */
typedef struct {
    Token name;
    Symbol *symbol;
    PtxOperand *operand;
    bool is_branch_target; /* in a .branchtargets list, which must not hold lists */
} LabelUse;

typedef struct {
    size_t bindings, label_uses;
} Scope;

typedef struct {
    Token name;
    const PtxFunction *function;
} FunctionUse;

typedef struct {
    PtxFunction *alias;
    const PtxFunction *function;
} Alias;

typedef struct {
    Lexer lexer;
    Arena *arena, *scratch; /* for the module; for the parse alone */
    PtxModule *module;
    PtxFunction *function; /* the one being read */
    Map symbol_numbers, ranged_registers;
    VEC(Symbol *) symbols;
    VEC(Binding *) bindings; /* those in force, innermost last */
    VEC(Scope) scopes;
    VEC(LabelUse) label_uses;
    VEC(FunctionUse) early_uses; /* of functions that still await their bodies */
    VEC(PtxOperand) operands;    /* a stack of the lists being read */
    VEC(Alias) aliases;
    LineInfo *lines;
    uint64_t initialized_bytes, ranged_labels;
} Parser;

/* scope.c: names. */
Symbol *intern(Parser *parser, const char *text, size_t length);
/* The text lives as long as the module. */
const char *symbol_text(Parser *parser, Symbol *symbol);
const char *token_text(Parser *parser, const Token *token);
/* Consumes a name that has no dot in it. */
Token parse_identifier(Parser *parser, const char *what);
void scope_open(Parser *parser);
void scope_close(Parser *parser);
/* Fails if the innermost scope has the name already. */
Binding *scope_declare(Parser *parser, const Token *name, Bound kind);
/* NULL if undeclared. A register of a range is found with its `index`. */
Binding *scope_find(const Symbol *symbol, uint32_t *index);
/* The number of a register, or of a vector register's first element. */
uint32_t scope_use_register(Parser *parser, Binding *binding, Symbol *symbol, uint32_t index);
void scope_use_function(Parser *parser, const Token *name, const Binding *binding);

/* variable.c: declarations. */
bool at_state_space(const Parser *parser);
/* A declaration with its ';'. Variables other than registers join `variables`. */
void parse_variables(Parser *parser, PtxVariables *variables, bool is_extern);
const PtxVariable *parse_parameter(Parser *parser);

/* initializer.c. The last extent is a vector's width, if there is one; the first is 0 where the source has []. */
typedef struct {
    uint32_t element_size, rank;
    uint64_t extents[PTX_MAX_DIMENSIONS + 1];
} PtxShape;
void parse_initializer(Parser *parser, PtxVariable *variable, const PtxShape *shape);

/* body.c: a function's statements, with their braces. */
void parse_block(Parser *parser);
/* After ".pragma". */
void parse_pragma(Parser *parser);

/* operand.c. */
PtxOperand parse_operand(Parser *parser, bool in_call);
PtxOperand parse_predicate(Parser *parser);
PtxOperand label_operand(Parser *parser, const Token *name);
/* Moves the operands from `first` on off the stack and into the module. */
PtxOperand keep_operands(Parser *parser, PtxOperandKind kind, size_t first);

/* line_info.c: each parse_ function starts after its directive. */
LineInfo *line_info_new(Parser *parser);
void parse_loc(Parser *parser);
void parse_file(Parser *parser);
void parse_section(Parser *parser);
void line_info_start_function(Parser *parser);
/* Its file and function names are filled in by line_info_finish. */
const SourceLine *line_info_current(const Parser *parser);
void line_info_finish(Parser *parser);

#endif
