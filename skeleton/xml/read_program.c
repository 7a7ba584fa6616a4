/* Reads the statements of a role or a warp: ops, loops and ifs. A role is run once it is whole. A warp's statements are
 * run as they end, so that a long list of ops is never held twice. The loops of a role also become the skeleton's flow.
 */
#include "skeleton/roles.h"
#include "skeleton/warps.h"
#include "skeleton/xml/migrate.h"
#include "skeleton/xml/reading.h"

static void start_listing(Reading *reading, const XmlElement *element, bool is_role) {
    Listing *listing = &reading->listing;
    listing->is_role = is_role;
    listing->open[0] = (Element){.name = is_role ? "role" : "warp", .loc = element->loc, .loop = WHOLE_PROGRAM};
    listing->depth = 0;
    listing->site = 0;
    listing->variable_count = FIRST_COUNTER;
    memcpy(listing->variables, variable_names, sizeof variable_names);
}

static bool parse_formula(Reading *reading, const XmlElement *element, const char *name, const char *text,
                          const Formula **formula) {
    const Listing *listing = &reading->listing;
    const char *error;
    *formula = formula_parse(reading->scratch, text, listing->variables, listing->variable_count, &error);
    return *formula || FAIL("has %s=\"%.80s\", which %s", name, text, error);
}

static bool take_formula(Reading *reading, XmlElement *element, const char *name, const Formula **formula) {
    const char *text = xml_take(element, name);
    return text ? parse_formula(reading, element, name, text, formula) : FAIL("needs the attribute %s", name);
}

/* ---- Roles and warps ---- */

/* Without the attribute, the list is left empty and stands for all. */
static bool take_ctas(Reading *reading, XmlElement *element, Indexes *ctas) {
    const char *text = xml_take(element, "ctas");
    uint32_t count = (uint32_t)reading->skeleton->ctas.count;
    ctas->count = 0;
    return !text || (ranges_parse(reading->scratch, text, count, ctas) && ctas->count) ||
           FAIL("has ctas=\"%.80s\", but that takes rising ranges of the %u CTAs above it", text, count);
}

bool start_role(Reading *reading, XmlElement *element) {
    Listing *listing = &reading->listing;
    start_listing(reading, element, true);
    listing->named = (NamedRole){0};
    listing->where = NULL;
    if (xml_find(element, "where") && !take_formula(reading, element, "where", &listing->where)) return false;
    return take_fields(reading, element, role_fields, &listing->named) && take_ctas(reading, element, &listing->ctas);
}

static bool has_name_already(const Skeleton *skeleton, NamedRole role) {
    EACH_LANE (warp, role.warps)
        if (g_strcmp0(given_role_name(skeleton, warp), role.name) != 0) return false;
    return true;
}

bool end_role(Reading *reading, XmlElement *element) {
    Skeleton *skeleton = reading->skeleton;
    Listing *listing = &reading->listing;
    bool has_program = listing->open[0].body.count;
    if (listing->named.name && !(has_program && has_name_already(skeleton, listing->named)))
        VEC_PUSH(reading->arena, skeleton->roles, listing->named);
    if (!has_program) return true;
    element->loc = listing->open[0].loc;
    if (!skeleton->ctas.count) return FAIL("%s", "has ops, so it must come after its CTAs");
    if (!listing->named.warps || listing->named.warps & ~all_warps(skeleton))
        return FAIL("needs one or more warps from 0 to %u", skeleton->warps_per_cta - 1);
    if (!listing->ctas.count)
        for (uint32_t cta = 0; cta < skeleton->ctas.count; cta++) VEC_PUSH(reading->scratch, listing->ctas, cta);
    return run_role(reading);
}

void start_warp_listing(Reading *reading, const XmlElement *element, uint32_t index) {
    start_listing(reading, element, false);
    start_runner(reading, (uint32_t)reading->skeleton->ctas.count - 1, index);
}

/* ---- Ops ---- */

static void add_varying(Reading *reading, Element *op, Varying varying) {
    VEC_PUSH(reading->scratch, op->varying, varying);
    op->cost += formula_cost(varying.formula);
}

static bool take_operand(Reading *reading, XmlElement *element, const Field *field, Element *op) {
    const char *text = xml_take(element, field->name);
    if (!text) return !field->required || FAIL("needs the attribute %s", field->name);
    if (field_parse(reading->arena, field, text, &op->op)) return true;
    /* A number that is out of range is refused as such, whether or not the op runs. */
    bool is_numeral = !text[strspn(text, "-" G_CSET_DIGITS)] && !strchr(text + (*text == '-'), '-');
    if (!field_is_number(field) || is_numeral) return parse_field(reading, element, field, text, &op->op);
    const Formula *formula;
    if (!parse_formula(reading, element, field->name, text, &formula)) return false;
    add_varying(reading, op, (Varying){*field, formula, NULL});
    return true;
}

/* An id, or else a formula whose value is one. */
static bool take_op_reference(Reading *reading, XmlElement *element, Element *op) {
    const Field *field = op_reference(op->op.kind);
    if (!field) return true;
    const Ids *ids = op->op.kind == OP_ACCESS ? &reading->shape_ids : &reading->fault_ids;
    const XmlAttribute *given = xml_find(element, field->name);
    if (given && !map_get(&ids->index, given->value, strlen(given->value))) {
        const Listing *listing = &reading->listing;
        const char *error;
        int64_t constant;
        const Formula *formula =
            formula_parse(reading->scratch, given->value, listing->variables, listing->variable_count, &error);
        if (formula && !formula_is_constant(formula, &constant)) {
            xml_take(element, field->name);
            add_varying(reading, op, (Varying){*field, formula, ids});
            return true;
        }
    }
    uint32_t number;
    if (!take_reference(reading, element, field->name, ids, true, &number)) return false;
    field_store(field, &op->op, ids->meanings.at[number - 1]);
    return true;
}

/* An op that a person adds may leave out its site, and then has that of the op above it. */
static bool take_site(Reading *reading, XmlElement *element, Op *op) {
    Listing *listing = &reading->listing;
    uint32_t number;
    if (!take_reference(reading, element, "site", &reading->site_ids, !listing->site, &number)) return false;
    if (number) listing->site = number;
    op->site = listing->site - 1;
    return true;
}

static bool take_op(Reading *reading, XmlElement *element, Element *op) {
    const OpForm *form = op_forms;
    while (form->name && !g_str_equal(form->name, element->name)) form++;
    if (!form->name) return FAIL("%s", "is not an op");
    if (reading->version == 1) migrate_attributes(reading->scratch, form, element);
    if (xml_find(element, "lanes") && xml_find(element, "mask")) return FAIL("%s", "has both lanes and mask");
    *op = (Element){ELEMENT_OP,
                    form->name,
                    element->loc,
                    .cost = 1,
                    .op = form->preset,
                    .has_warps_lanes = !xml_find(element, "lanes") && !xml_find(element, "mask"),
                    .has_own_cta = form->has_cta && !xml_find(element, "cta"),
                    .has_previous_time = !xml_find(element, "time"),
                    .lands_at_once = !xml_find(element, "landed")};
    reading->has_all_times |= (!op->has_previous_time && op->op.kind != OP_FLAG) || !op->lands_at_once;

    Field fields[MOST_OP_FIELDS];
    op_fields(form, fields);
    for (const Field *field = fields; field->name; field++)
        if (!take_operand(reading, element, field, op)) return false;
    if (reading->version == 1) migrate_op(&op->op);
    return take_operand(reading, element, &mask_field, op) && take_site(reading, element, &op->op) &&
           take_op_reference(reading, element, op);
}

/* ---- Loops and ifs ---- */

static bool take_counter(Reading *reading, XmlElement *element, Element *loop) {
    Listing *listing = &reading->listing;
    if (listing->variable_count == MOST_VARIABLES)
        return FAIL("is past the limit of %d loops around an op", MOST_VARIABLES - FIRST_COUNTER);
    loop->counter = listing->variable_count;
    const char *name = xml_take(element, "counter");
    if (!name) name = variable_names[loop->counter];
    if (!*name || g_ascii_isdigit(*name) || name[strspn(name, FORMULA_NAME_CHARACTERS)])
        return FAIL("has counter=\"%s\", but that takes a name, such as \"chunk\"", name);
    for (unsigned variable = 0; variable < listing->variable_count; variable++)
        if (g_str_equal(name, listing->variables[variable])) return FAIL("has the counter %s, which is in use", name);
    listing->variables[listing->variable_count++] = arena_strdup(reading->scratch, name);
    return true;
}

static bool take_loop(Reading *reading, XmlElement *element, Element *loop) {
    uint32_t site;
    if (!take_formula(reading, element, "rounds", &loop->formula) || !take_counter(reading, element, loop) ||
        !take_reference(reading, element, "site", &reading->site_ids, false, &site))
        return false;
    if (!reading->listing.is_role) return true;
    Flow *flow = &reading->skeleton->flow;
    VEC_PUSH(reading->arena, flow->loops, (FlowLoop){loop->loop, (uint32_t)flow->positions.count, site - 1});
    loop->loop = (uint32_t)flow->loops.count - 1;
    return true;
}

static bool take_compound(Reading *reading, XmlElement *element, const Element *parent, Element *statement) {
    if (g_str_equal(element->name, "loop")) {
        *statement = (Element){ELEMENT_LOOP, "loop", element->loc, .loop = parent->loop};
        if (!take_loop(reading, element, statement)) return false;
    } else {
        *statement = (Element){ELEMENT_IF, "if", element->loc, .loop = parent->loop};
        if (!take_formula(reading, element, "test", &statement->formula)) return false;
    }
    statement->cost = formula_cost(statement->formula);
    return true;
}

/* ---- Any statement ---- */

bool start_statement(Reading *reading, XmlElement *element) {
    Listing *listing = &reading->listing;
    if (listing->depth == DEEPEST_STATEMENT) return FAIL("is nested deeper than the limit of %d", DEEPEST_STATEMENT);
    const Element *parent = &listing->open[listing->depth];
    Element *statement = &listing->open[++listing->depth];
    if (g_str_equal(element->name, "loop") || g_str_equal(element->name, "if"))
        return take_compound(reading, element, parent, statement);
    if (!take_op(reading, element, statement)) return false;
    if (listing->is_role) {
        Flow *flow = &reading->skeleton->flow;
        statement->position = (uint32_t)flow->positions.count;
        VEC_PUSH(reading->arena, flow->positions, (FlowPosition){statement->position, parent->loop});
    }
    return true;
}

static void end_loop(Reading *reading, const Element *loop) {
    Listing *listing = &reading->listing;
    listing->variable_count--;
    /* With no site given, its last op stands for its back edge. */
    FlowLoop *recorded = &reading->skeleton->flow.loops.at[loop->loop];
    if (recorded->site == UINT32_MAX) recorded->site = listing->site ? listing->site - 1 : 0;
}

bool end_statement(Reading *reading, G_GNUC_UNUSED XmlElement *element) {
    Listing *listing = &reading->listing;
    const Element *statement = &listing->open[listing->depth--];
    if (statement->kind == ELEMENT_LOOP) end_loop(reading, statement);
    if (!listing->is_role && !listing->depth) return run_statement(reading, statement);
    VEC_PUSH(reading->scratch, listing->open[listing->depth].body, *statement);
    return true;
}
