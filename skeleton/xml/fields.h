/* The tables that the skeleton's reader and writer share: one row for each attribute and for each kind of op. */
#ifndef WARPSPIN_SKELETON_XML_FIELDS_H
#define WARPSPIN_SKELETON_XML_FIELDS_H
#include "skeleton/formula.h"
#include "skeleton/stripes.h"
#include <glib.h>

enum { SKELETON_VERSION = 2 };

/* Those of formulas, with the usual names of the counters. */
extern const char *const variable_names[MOST_VARIABLES];

typedef enum {
    FIELD_NUMBER,  /* from `low` to `high`; the member is signed if `low` is negative */
    FIELD_ADDRESS, /* 64 bits, written in hexadecimal if large */
    FIELD_NAME,    /* what `name_of` calls the value */
    FIELD_SET,     /* what `name_of` calls each bit that is set */
    FIELD_LANES,   /* "0-3 8" */
    FIELD_TEXT,
} FieldType;

/* An attribute, and the member of a struct that it fills. A table of them ends with a NULL name. */
typedef struct {
    const char *name;
    size_t offset, size;
    FieldType type;
    int64_t low, high;
    const char *(*name_of)(unsigned value); /* NULL past the last */
    bool required;                          /* otherwise it is left out when it has its default */
} Field;

#define DEFAULT_STRIPE ((Stripe){.first.lanes = ALL_LANES, .count = 1})
#define DEFAULT_SKELETON                                                                                               \
    ((Skeleton){.cluster_size = 1, .resident_clusters = 1, .ctas_per_sm = 1, .shared_for_neighbour = -1})
#define DEFAULT_CTA ((Cta){.started = true})
#define DEFAULT_WARP ((Warp){.lanes = ALL_LANES})

/* Members that refer to another element by its id are in none of these. */
extern const Field skeleton_fields[], site_fields[], source_fields[], stripe_fields[], fault_fields[], region_fields[],
    role_fields[], apart_fields[], cta_fields[], warp_fields[];

/* An element that stands for an op. */
typedef struct {
    const char *name;
    Op preset;           /* what the name itself says */
    const char *address; /* what it is called here; NULL where it is not needed */
    bool has_cta;        /* `cta` defaults to the warp's own */
} OpForm;

/* A NULL name ends it. */
extern const OpForm op_forms[];
const OpForm *op_form(const Op *op);

enum { MOST_OP_FIELDS = 16 };
/* The attributes of a form, as a table. Those that are numbers may be formulas, and so may the three below. */
void op_fields(const OpForm *form, Field fields[MOST_OP_FIELDS]);
/* The lanes as a number, for where they vary. */
extern const Field mask_field;
/* The shape of an access, or the fault of a trap or a stop; else NULL. The attribute is an id, not the index. */
const Field *op_reference(OpKind kind);

/* The member as 64 bits, with its sign. */
int64_t field_load(const Field *field, const void *record);
void field_store(const Field *field, void *record, int64_t value);
static inline bool field_is_number(const Field *field) {
    return field->type == FIELD_NUMBER || field->type == FIELD_ADDRESS;
}
/* Whether the attribute can be left out. */
bool field_is_default(const Field *field, const void *record, const void *defaults);
/* Replaces `text`. */
void field_format(const Field *field, const void *record, GString *text);
bool field_parse(Arena *arena, const Field *field, const char *text, void *record);
/* Numbers below `end` as ranges, "0-3 8". They are sorted, and the parsed ones must be too. */
void ranges_format(Indexes numbers, GString *text);
bool ranges_parse(Arena *arena, const char *text, uint32_t end, Indexes *numbers);
/* What field_parse takes, for a message: "a number from 0 to 16". */
const char *field_expectation(Arena *arena, const Field *field);

#endif
