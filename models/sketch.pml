/* The library for a protocol of one CTA. docs/models.md describes it; warpspin.pml adds the rest of the language. */
#ifndef WARPSPIN_SKETCH_PML
#define WARPSPIN_SKETCH_PML
#include "ops.h"
#include "messages.h"

#ifdef WARPSPIN_LISTS

/* `warpspin check` has SPIN run the warps one after another, and searches the schedules of what they print. */
#define WARPSPIN_PRINT(text, ...) printf(#text, __VA_ARGS__)
#define WARPSPIN_SAY(name, ...) WARPSPIN_PRINT(\n@ name %d %d %d %d %d %d %d %d\n, __LINE__, __VA_ARGS__)
#define WARPSPIN_DECLARATION(name, verb, a, b, c, d) WARPSPIN_SAY(name, verb, a, b, c, d, 0, 0)
#define WARPSPIN_STATEMENT(name, code, flags, address, x, y) WARPSPIN_SAY(name, SAY_OP, code, flags, address, x, y, 0)
#define WARPSPIN_AND(code, flags, address, x, y) ; WARPSPIN_SAY(-, SAY_OP, code, flags, address, x, y, 0)
#define WARPSPIN_CLAUSE(verb, a) ; WARPSPIN_SAY(-, verb, a, 0, 0, 0, 0, 0)
#define WARPSPIN_STRIPE(...) ; WARPSPIN_SAY(-, SAY_STRIPE, __VA_ARGS__)
#define WARPSPIN_AWAIT_WARP _nr_pr == 1;

#else

#include "checker.pml"

/* A statement is a message to the checker, which takes it only when the warp can go on. The time to compile a verifier
 * grows with the fields of all messages, so they are packed. */
#define WARPSPIN_DECLARATION(name, verb, a, b, c, d) \
    the_statements!_pid, HEADER(FIRST_DECLARATION + verb, __LINE__), a, b, c, d
#define WARPSPIN_STATEMENT(name, code, flags, address, x, y) \
    the_statements!_pid, HEADER(name, __LINE__), WITH_FLAGS(code, flags), address, x, y
#define WARPSPIN_AND(code, flags, address, x, y) ; the_op_clauses!WITH_FLAGS(code, flags), address, x, y
#define WARPSPIN_CLAUSE(verb, a) ; the_clauses!verb, a
#define WARPSPIN_STRIPE(...) ; the_stripes!__VA_ARGS__
#define WARPSPIN_AWAIT_WARP

#endif

#include "statements.pml"
#endif
