/* Whole numbers that people type with a unit, such as 48K or 5s. */
#ifndef WARPSPIN_BASE_QUANTITY_H
#define WARPSPIN_BASE_QUANTITY_H
#include <stdbool.h>
#include <stdint.h>

/* What a bare number counts. */
typedef enum { IN_ITEMS, IN_BYTES, IN_KIB, IN_MIB, IN_SECONDS } Measure;

/* False unless the text is a whole number of that measure, up to `most`. Sizes go by powers of 1024. */
bool parse_quantity(const char *text, Measure measure, uint64_t most, uint64_t *value);

#endif
