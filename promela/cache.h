/* What verifiers printed, kept between runs. A model holds no names or lines, so a change to arithmetic alone finds
 * its search here. */
#ifndef WARPSPIN_PROMELA_CACHE_H
#define WARPSPIN_PROMELA_CACHE_H
#include "promela/model.h"

/* The outputs of a complete search of this model, one for each verifier; none if it is not known. */
Strings cache_find(Arena *arena, const Listing *listing, const SearchOptions *options);
/* A cache that cannot be written only costs time, so that is no error. */
void cache_store(const Listing *listing, const SearchOptions *options, Strings outputs);

#endif
