/* Each term is stored once. */
#ifndef WARPSPIN_EXTRACT_TERMS_INTERN_H
#define WARPSPIN_EXTRACT_TERMS_INTERN_H
#include "extract/terms/term.h"

/* The term of this form. Its bounds are those of the first that had the form. */
Value term_intern(Terms *terms, Term term);

#endif
