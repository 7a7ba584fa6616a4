/* Z3, set up so that it ends neither the program nor a question behind the check's back. */
#ifndef WARPSPIN_EXTRACT_TERMS_Z3_CONTEXT_H
#define WARPSPIN_EXTRACT_TERMS_Z3_CONTEXT_H
#include <z3.h>

Z3_context z3_open(Z3_solver *engine);
void z3_set_number(Z3_context z3, Z3_solver engine, const char *name, unsigned number);
void z3_close(Z3_context z3, Z3_solver engine);
/* In Z3's measure of work, which unlike time gives every machine the same answer. */
void z3_limit_effort(Z3_context z3, Z3_solver engine, unsigned effort);

#endif
