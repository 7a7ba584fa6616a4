/* How memory.c keeps bytes. */
#ifndef WARPSPIN_EXTRACT_MACHINE_PAGE_H
#define WARPSPIN_EXTRACT_MACHINE_PAGE_H
#include <stdbool.h>
#include <stdint.h>

enum { PAGE_SIZE = 1024 };

typedef enum { CELL_UNTOUCHED, CELL_KNOWN, CELL_TERM, CELL_SKIPPED, CELL_CLOBBERED } CellKind;

typedef struct {
    uint32_t source; /* the term, the pc (or NO_PC), or the number of the clobber */
    uint8_t kind, byte /* the value, or its place in the term */;
} Cell;

typedef struct Page {
    uint64_t first_key;
    Cell *cells;  /* NULL until its bytes are followed one by one */
    bool smudged; /* some of it has been written with values that were not computed */
} Page;

#endif
