/* A partition, such as a step of a radix sort, sends each item to one of two counts of flags. */
#ifndef WARPSPIN_EXTRACT_TERMS_PARTITIONS_H
#define WARPSPIN_EXTRACT_TERMS_PARTITIONS_H
#include "extract/terms/term.h"

/* What a value is wherever the guard holds. */
typedef struct {
    Value guard, value;
} Destination;

typedef struct {
    Destination at[2];
    size_t count;
} Destinations;

/* Two that exclude each other, if the value chooses between counts of flags. Otherwise the one that is given. */
Destinations destinations_of(Terms *terms, Destination whole);

#endif
