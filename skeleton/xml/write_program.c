/* Each statement of a role becomes an element, and each attribute that varies a formula that is fitted to it. */
#include "skeleton/xml/write_program.h"

#include "skeleton/roles.h"
#include "skeleton/xml/times.h"
#include <inttypes.h>

typedef struct {
    Arena *arena;
    Tags *tags;
    const Skeleton *skeleton;
    const char *const *site_ids;
    bool has_all_times;
    VEC(Sample) samples; /* room to gather them in */
} Writing;

static void put_formula(Writing *writing, const char *name, const Formula *formula, ConstantText *constant) {
    put_value(writing->tags, name, formula_text(writing->arena, formula, variable_names, constant));
}

/* ---- Ops ---- */

/* What the reader gives the execution, if its element has no attributes. */
static Op defaults_for(const Writing *writing, const OpForm *form, const Execution *execution) {
    uint32_t cta = (uint32_t)execution->at.of[VARIABLE_CTA];
    Op op = form->preset;
    op.lanes = writing->skeleton->ctas.at[cta].warps[execution->at.of[VARIABLE_WARP]].lanes;
    if (form->has_cta) op.cta = cta;
    if (op.kind == OP_SIGNAL) op.arrival.landed = execution->op->time;
    return op;
}

static bool is_always_default(const Writing *writing, const OpForm *form, const Field *field,
                              const Statement *statement) {
    /* With no time an op would have that of the op before it, and the file would seem to have none. */
    if (writing->has_all_times && field->offset == offsetof(Op, time)) return false;
    VEC_EACH (execution, statement->executions) {
        Op defaults = defaults_for(writing, form, execution);
        if (!field_is_default(field, execution->op, &defaults)) return false;
    }
    return true;
}

static const char *mask_text(Arena *arena, int64_t mask) { return arena_printf(arena, "0x%" PRIx64, (uint64_t)mask); }

static void put_operand(Writing *writing, const Field *field, const Statement *statement) {
    writing->samples.count = 0;
    VEC_EACH (execution, statement->executions)
        VEC_PUSH(writing->arena, writing->samples, (Sample){execution->at, field_load(field, execution->op)});
    bool is_mask = field->type == FIELD_LANES;
    const Formula *formula =
        (is_mask ? formula_fit_mask : formula_fit)(writing->arena, writing->samples.at, writing->samples.count);
    int64_t constant;
    if (formula_is_constant(formula, &constant))
        put_field(writing->tags, field, statement->executions.at->op);
    else if (is_mask)
        put_formula(writing, mask_field.name, formula, mask_text);
    else
        put_formula(writing, field->name, formula, NULL);
}

static void put_op(Writing *writing, const Statement *statement) {
    const OpForm *form = op_form(statement->executions.at->op);
    tag_start(writing->tags, form->name);
    put_value(writing->tags, "site", writing->site_ids[statement->site]);
    const Field *reference = op_reference(form->preset.kind);
    if (reference) put_operand(writing, reference, statement);
    Field fields[MOST_OP_FIELDS];
    op_fields(form, fields);
    for (const Field *field = fields; field->name; field++)
        if (!is_always_default(writing, form, field, statement)) put_operand(writing, field, statement);
    tag_end(writing->tags, form->name);
}

/* ---- Loops and ifs ---- */

static void put_body(Writing *writing, Statements body);

static void put_loop(Writing *writing, const Statement *loop) {
    tag_start(writing->tags, "loop");
    put_value(writing->tags, "counter", variable_names[loop->counter]);
    put_formula(writing, "rounds", loop->rounds, NULL);
    put_value(writing->tags, "site", writing->site_ids[loop->site]);
    put_body(writing, loop->body);
    tag_end(writing->tags, "loop");
}

static void put_body(Writing *writing, Statements body) {
    const Formula *open = NULL;
    VEC_EACH (statement, body) {
        if (open && statement->guard != open) tag_end(writing->tags, "if");
        if (statement->guard && statement->guard != open) {
            tag_start(writing->tags, "if");
            put_formula(writing, "test", statement->guard, NULL);
        }
        open = statement->guard;
        (statement->rounds ? put_loop : put_op)(writing, statement);
    }
    if (open) tag_end(writing->tags, "if");
}

/* ---- Roles ---- */

/* For a role that lacks some of its warps in some of its CTAs. */
static const Formula *membership(Writing *writing, const Role *role, Indexes ctas, uint32_t warps) {
    writing->samples.count = 0;
    const Member *next = role->members.at;
    VEC_EACH (cta, ctas)
        EACH_LANE (warp, warps) {
            bool is_member = next <= &VEC_LAST(role->members) && next->cta == *cta && next->warp == warp;
            VEC_PUSH(writing->arena, writing->samples, (Sample){{{(int32_t)*cta, (int32_t)warp}}, is_member});
            next += is_member;
        }
    return formula_fit_condition(writing->arena, writing->samples.at, writing->samples.count);
}

static void put_role(Writing *writing, const Role *role) {
    Tags *tags = writing->tags;
    NamedRole named = {.name = given_role_name(writing->skeleton, role->members.at->warp)};
    Indexes ctas = {0};
    VEC_EACH (member, role->members) {
        named.warps |= UINT32_C(1) << member->warp;
        if (!ctas.count || VEC_LAST(ctas) != member->cta) VEC_PUSH(writing->arena, ctas, member->cta);
    }
    tag_start(tags, "role");
    put_fields(tags, role_fields, &named, &(NamedRole){0});
    if (ctas.count < writing->skeleton->ctas.count) {
        ranges_format(ctas, g_string_truncate(tags->value, 0));
        put_value(tags, "ctas", tags->value->str);
    }
    if (role->members.count < ctas.count * (size_t)__builtin_popcount(named.warps))
        put_formula(writing, "where", membership(writing, role, ctas, named.warps), NULL);
    put_body(writing, role->body);
    tag_end(tags, "role");
}

void put_programs(Tags *tags, const Skeleton *skeleton, const char *const *site_ids) {
    Arena *arena = arena_new();
    const Skeleton *untimed = without_times(arena, skeleton);
    Writing writing = {arena, tags, untimed ? untimed : skeleton, site_ids, .has_all_times = !untimed};
    Indexes ctas = {0};
    for (uint32_t cta = 0; cta < skeleton->ctas.count; cta++) VEC_PUSH(arena, ctas, cta);
    RolePrograms roles = fold_roles(arena, writing.skeleton, &ctas);
    VEC_EACH (role, roles) put_role(&writing, role);
    arena_free(arena);
}
