/* The memory that a launch begins with: parameters, constants and global buffers, each an area at a fixed address. */
#ifndef WARPSPIN_EXTRACT_MACHINE_AREAS_H
#define WARPSPIN_EXTRACT_MACHINE_AREAS_H
#include "base/interval.h"
#include "extract/extract.h"

/* From the buffer of one omitted pointer to the next. The sum of two such addresses lies outside all memory. */
#define OMITTED_SPAN (UINT64_C(1) << 40)
#define GRID_WORKSPACE (OMITTED_START - OMITTED_SPAN)

typedef struct {
    const char *name;
    uint64_t address, size;
    bool sized;   /* false: the launch does not say where it ends */
    bool omitted; /* a parameter that the launch does not give */
    Contents contents;
    bool is_variable;
    bool is_uncomputed; /* see Argument */
} Area;

/* The addresses that belong to an area. */
static inline Interval area_reach(const Area *area) {
    if (area->sized) return interval_at(area->address, area->size);
    return (Interval){area->address - UNSIZED_REACH, area->address + UNSIZED_REACH};
}

/* Fills in the extractor's areas from its program and launch, and its premises from their bounds. */
void lay_out_areas(Extractor *extractor);
/* Pointers to areas are void afterwards. */
void add_area(Extractor *extractor, Area area);
/* The area that holds an address, or NULL. */
const Area *area_at(const Extractor *extractor, uint64_t address);
/* Whether the launch says the same of all its elements: nothing, or one range. */
bool area_is_free(const Area *area);
/* The bounds that cover an address, if they are a range: those of several elements. Otherwise NULL. */
const Bounds *area_range_at(const Area *area, uint64_t address);
/* The value of an element, for any value of the unknown that stands for it. */
Value element_of_range(Terms *terms, const Bounds *range, Value unknown);

#endif
