/* What the parts of the reader share. read.c takes the declarations, read_program.c the roles and their statements, and
 * run.c runs those to get each warp's ops. */
#ifndef WARPSPIN_SKELETON_XML_READING_H
#define WARPSPIN_SKELETON_XML_READING_H
#include "skeleton/xml/check.h"
#include "skeleton/xml/fields.h"
#include "skeleton/xml/stream.h"

/* Of <loop> and <if> together. */
enum { DEEPEST_STATEMENT = 64 };

typedef struct {
    const char *noun;
    Map index; /* from an id to 1 + its number */
    uint32_t count;
    Indexes meanings; /* of shapes and faults: by number, the index in the skeleton. Equal shapes share one. */
} Ids;

/* An attribute of an op that is a formula. */
typedef struct {
    Field field;
    const Formula *formula;
    const Ids *ids; /* if its value is an id */
} Varying;

typedef enum { ELEMENT_OP, ELEMENT_LOOP, ELEMENT_IF } ElementKind;

/* A statement as the file has it. */
typedef struct Element Element;
typedef VEC(Element) Elements;
struct Element {
    ElementKind kind;
    const char *name;
    Loc loc;
    uint64_t cost; /* of running it once, without its body */

    Op op; /* with the attributes that are constant */
    VEC(Varying) varying;
    bool has_warps_lanes, has_own_cta, has_previous_time, lands_at_once; /* defaults that depend on the run */
    uint32_t position;                                                   /* in the flow */

    const Formula *formula; /* the rounds of a loop, or the test of an if */
    unsigned counter;
    uint32_t loop; /* in the flow */
    Elements body;
};

/* The <role> or <warp> that is open. */
typedef struct {
    bool is_role;
    Indexes ctas;
    NamedRole named;
    const Formula *where;                /* or NULL */
    Element open[DEEPEST_STATEMENT + 1]; /* the role or warp itself, and the statements around the next */
    size_t depth;                        /* the index of the innermost */
    const char *variables[MOST_VARIABLES];
    unsigned variable_count;
    uint32_t site; /* 1 + that of the last op, or 0 */
} Listing;

/* The warp whose ops are being made. */
typedef struct {
    Warp *warp;
    Point at;
    unsigned variable_count;
    uint32_t lane_times[WARP_SIZE]; /* of each lane's last op */
} Runner;

typedef struct {
    Arena *arena, *scratch;
    Diag *diag;
    Skeleton *skeleton;
    uint32_t version;
    Ids file_ids, function_ids, site_ids, shape_ids, fault_ids;
    VEC(Reach) reaches; /* by shape */
    Listing listing;
    Runner runner;
    uint64_t most_ops, op_count, cost; /* of the loops and roles */
    bool has_all_times;                /* some op that is no flag has a time */
    uint32_t highest_cta;              /* that an op names, and where */
    Loc highest_cta_loc;
} Reading;

/* For an XmlElement or an Element. Like the functions below, it fills the diag and gives false. */
#define FAIL(format, ...) diag_error(reading->diag, element->loc, "<%s> " format, element->name, __VA_ARGS__)

/* ---- attributes.c ---- */
bool take_fields(Reading *reading, XmlElement *element, const Field *fields, void *record);
bool parse_field(Reading *reading, const XmlElement *element, const Field *field, const char *text, void *record);
bool take_number(Reading *reading, XmlElement *element, const char *name, int64_t least, int64_t most,
                 uint32_t *number);
bool declare(Reading *reading, XmlElement *element, Ids *ids);
/* Sets `number` to 1 + the number of the id, or to 0 if an optional attribute is absent. */
bool take_reference(Reading *reading, XmlElement *element, const char *name, const Ids *ids, bool required,
                    uint32_t *number);

/* ---- read_program.c ---- */
bool start_role(Reading *reading, XmlElement *element);
bool end_role(Reading *reading, XmlElement *element);
/* For the statements of a warp of the last CTA. */
void start_warp_listing(Reading *reading, const XmlElement *element, uint32_t index);
bool start_statement(Reading *reading, XmlElement *element);
bool end_statement(Reading *reading, XmlElement *element);

/* ---- run.c ---- */
/* Runs the open role for each of its warps. */
bool run_role(Reading *reading);
/* Makes the runner ready for a warp. */
void start_runner(Reading *reading, uint32_t cta, uint32_t index);
/* Runs a statement that stands directly in a <warp>. */
bool run_statement(Reading *reading, const Element *element);

#endif
