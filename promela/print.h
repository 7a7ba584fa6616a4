/* A part of a skeleton as a model in Promela: a proctype for each role, with the kernel's loops and instructions. */
#ifndef WARPSPIN_PROMELA_PRINT_H
#define WARPSPIN_PROMELA_PRINT_H
#include "analysis/plan.h"

#define LIBRARY_FILE "warpspin.pml"

/* The library stands between the two. */
typedef struct {
    const char *head, *body;
} Model;
typedef VEC(Model) Models;

/* `gap` says why the model cannot verify the kernel even if it has no error; or is NULL. A part with no ops has a NULL
 * body, unless `even_if_empty`. */
Model print_model(Arena *arena, const Plan *plan, const char *gap, bool even_if_empty);
/* With the library in it, or else with a line that includes LIBRARY_FILE. */
const char *model_text(Arena *arena, const Model *model, bool is_self_contained);

#endif
