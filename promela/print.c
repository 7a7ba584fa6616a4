#include "promela/print.h"

#include "base/demangle.h"
#include "promela/library.h"
#include "promela/statement_text.h"
#include "skeleton/inlining.h"
#include "skeleton/role_names.h"
#include "skeleton/stripes.h"
#include "skeleton/useful_lines.h"
#include <assert.h>
#include <glib.h>

enum { COMMENT_COLUMN = 96, WIDEST_DECLARATION = 140, INDENT = 4, MOST_RESIDENT = 1 << 20 };

/* What a ROOM of 1 holds, with some to spare for edits; see models/checker.pml. */
enum { OPS_PER_ROOM = 24000, OBJECTS_PER_ROOM = 3000, RUNS_PER_ROOM = 200000, DEPTH_PER_ROOM = 1000000 };

/* SPIN's verifier has this much room for its state unless it is told otherwise. */
enum { DEFAULT_STATE_BYTES = 1024, STATE_OF_LIBRARY = 200, STATE_OF_PROCESS = 8, STATE_OF_COUNTER = 4 };

typedef struct {
    Arena *arena;
    const Plan *plan;
    const Skeleton *skeleton; /* as the model states it */
    Operands operands;
    RolePrograms roles;
    const char **role_names;
    const SourceLine **lines; /* by site */
    Strings files;            /* that comments name */
    GString *text;
    int depth;
} Printer;

static void add_line(Printer *printer, const char *comment, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
static void add_line(Printer *printer, const char *comment, const char *format, ...) {
    GString *text = printer->text;
    size_t start = text->len;
    g_string_append_printf(text, "%*s", INDENT * printer->depth, "");
    va_list arguments;
    va_start(arguments, format);
    g_string_append_vprintf(text, format, arguments);
    va_end(arguments);
    if (comment) {
        int padding = MAX(1, COMMENT_COLUMN - (int)(text->len - start));
        g_string_append_printf(text, "%*s/* %s */", padding, "", as_comment(printer->arena, comment));
    }
    g_string_append_c(text, '\n');
}

#define TEXT(...) arena_printf(printer->arena, __VA_ARGS__)

static const char *text_of(Printer *printer, const Formula *formula) {
    return formula_text(printer->arena, formula, model_variables, NULL);
}

/* ---- Roles ---- */

/* A file goes by its name, unless another that came first has the same. */
static const char *file_text(Printer *printer, const char *path) {
    const char *first = NULL;
    bool is_known = false;
    VEC_EACH (file, printer->files) {
        if (!first && g_str_equal(file_name(*file), file_name(path))) first = *file;
        is_known |= g_str_equal(*file, path);
    }
    if (!is_known) VEC_PUSH(printer->arena, printer->files, path);
    return !first || g_str_equal(first, path) ? file_name(path) : path;
}

static const char *source_comment(Printer *printer, uint32_t site) {
    const SourceLine *line = printer->lines[site];
    return line ? TEXT("%s:%d", file_text(printer, line->file), line->line) : NULL;
}

static const char *site_comment(Printer *printer, uint32_t index) {
    const Site *site = &printer->skeleton->sites.at[index];
    const char *source = source_comment(printer, index);
    if (!site_has_ptx(site)) return source;
    return source ? TEXT("%s, PTX %d", source, site->ptx_line) : TEXT("PTX %d", site->ptx_line);
}

static void print_body(Printer *printer, const Statements *body);

static void print_loop(Printer *printer, const Statement *loop) {
    int64_t rounds;
    const char *last = formula_is_constant(loop->rounds, &rounds) ? TEXT("%ld", rounds - 1)
                                                                  : TEXT("%s - 1", text_of(printer, loop->rounds));
    add_line(printer, source_comment(printer, loop->site), "for (%s : 0 .. %s) {", model_variables[loop->counter],
             last);
    printer->depth++;
    print_body(printer, &loop->body);
    printer->depth--;
    add_line(printer, NULL, "};");
}

/* The text of the first statement, with its PTX line. */
static const char *line_text(Printer *printer, const Statement *first, size_t available, size_t *taken) {
    const Site *site = &printer->skeleton->sites.at[first->site];
    const char *text = statement_text(&printer->operands, first, available, taken);
    return site_has_ptx(site) ? TEXT("%s at(%d)", text, site->ptx_line) : text;
}

/* Neighbours with one guard, or none. A single statement and its guard take one line. */
static void print_guarded(Printer *printer, const Statement *first, size_t count) {
    const char *guard = first->guard ? text_of(printer, first->guard) : NULL;
    bool is_open = false;
    for (size_t done = 0, taken = 1; done < count; done += taken) {
        const Statement *statement = first + done;
        taken = 1;
        const char *text = statement->rounds ? NULL : line_text(printer, statement, count - done, &taken);
        if (guard && text && taken == count) {
            add_line(printer, site_comment(printer, statement->site), "if :: %s -> %s :: else fi;", guard, text);
            return;
        }
        if (guard && !is_open) {
            add_line(printer, NULL, "if :: %s ->", guard);
            printer->depth++;
            is_open = true;
        }
        if (text)
            add_line(printer, site_comment(printer, statement->site), "%s;", text);
        else
            print_loop(printer, statement);
    }
    if (!is_open) return;
    printer->depth--;
    add_line(printer, NULL, ":: else fi;");
}

static void print_body(Printer *printer, const Statements *body) {
    for (size_t start = 0, end; start < body->count; start = end) {
        for (end = start + 1; end < body->count && body->at[end].guard == body->at[start].guard;) end++;
        print_guarded(printer, &body->at[start], end - start);
    }
}

/* 1 + the last variable that a loop counts with, or 0. */
static unsigned variables_in(const Statements *body) {
    unsigned count = 0;
    VEC_EACH (statement, *body)
        if (statement->rounds) count = MAX(count, MAX(statement->counter + 1, variables_in(&statement->body)));
    return count;
}

/* "warps 4-7, 9" */
static const char *warps_text(Printer *printer, const Role *role) {
    Warps warps = 0;
    VEC_EACH (member, role->members) warps |= LANE_BIT(member->warp);
    const char *text = warps & (warps - 1) ? "warps" : "warp";
    const char *separator = " ";
    EACH_LANE (first, warps & ~(warps << 1)) {
        unsigned last = first + (unsigned)__builtin_ctzll(~((uint64_t)warps >> first)) - 1;
        text = last > first ? TEXT("%s%s%u-%u", text, separator, first, last) : TEXT("%s%s%u", text, separator, first);
        separator = ", ";
    }
    return text;
}

static bool has_several_ctas(const Printer *printer) { return printer->skeleton->ctas.count > 1; }

static void print_role(Printer *printer, const Role *role) {
    const char *name = printer->role_names[role - printer->roles.at];
    add_line(printer, warps_text(printer, role), "proctype %s(byte %s) {", name,
             has_several_ctas(printer) ? "cta, warp" : "warp");
    printer->depth++;
    const char *counters = NULL;
    for (unsigned variable = FIRST_COUNTER; variable < variables_in(&role->body); variable++)
        counters = counters ? TEXT("%s, %s", counters, model_variables[variable]) : model_variables[variable];
    if (counters) add_line(printer, NULL, "int %s;", counters);
    print_body(printer, &role->body);
    printer->depth--;
    add_line(printer, NULL, "}\n");
}

static void name_roles(Printer *printer) {
    RoleNames names = role_names(printer->arena, printer->plan->skeleton);
    printer->role_names = NEW_ARRAY(printer->arena, const char *, printer->roles.count);
    VEC_EACH (role, printer->roles) {
        uint32_t warp = role->members.at->warp;
        const char *wanted = names.of[warp] ? names.of[warp] : TEXT("role_of_warp_%u", warp);
        printer->role_names[role - printer->roles.at] = new_identifier(printer->operands.identifiers, wanted);
    }
}

/* ---- Names ---- */

/* Whether the body has an op of these kinds on the array. */
static bool uses_array(const Printer *printer, const Statements *body, uint32_t array, OpKind first, OpKind last) {
    VEC_EACH (statement, *body) {
        if (uses_array(printer, &statement->body, array, first, last)) return true;
        const Op *op = statement->executions.count ? statement->executions.at->op : NULL;
        if (op && op->kind >= first && op->kind <= last &&
            map_get(&printer->operands.array_index, KEY(op->address)) == array + 1)
            return true;
    }
    return false;
}

static const char *users_text(Printer *printer, uint32_t array, OpKind first, OpKind last) {
    const char *text = NULL;
    for (size_t role = 0; role < printer->roles.count; role++) {
        if (!uses_array(printer, &printer->roles.at[role].body, array, first, last)) continue;
        text = text ? TEXT("%s, %s", text, printer->role_names[role]) : printer->role_names[role];
    }
    return text ? text : "nobody";
}

static const char *array_definition(Printer *printer, const MbarrierArray *array) {
    const char *place = place_text(&printer->operands, SPACE_SHARED, array->first);
    if (array->first == array->last) return TEXT("%s (%s)", array->name, place);
    return TEXT("%s(stage) (%s + %lu * (stage))", array->name, place, array->stride);
}

static void print_names(Printer *printer) {
    Operands *operands = &printer->operands;
    Strings definitions = {0};
    VEC_EACH (array, operands->arrays) VEC_PUSH(printer->arena, definitions, array_definition(printer, array));
    VEC_EACH (region, printer->skeleton->regions) {
        const char *name = operands->region_names[region - printer->skeleton->regions.at];
        const char *space = region->space == SPACE_SHARED ? "SHARED" : "GLOBAL";
        if (name) add_line(printer, NULL, "#define %s %s(%lu)", name, space, region->address);
    }
    for (uint32_t array = 0; array < definitions.count; array++) {
        const char *comment = TEXT("mbarrier from %s to %s", users_text(printer, array, OP_ARRIVE, OP_SIGNAL),
                                   users_text(printer, array, OP_WAIT, OP_PEEK));
        add_line(printer, comment, "#define %s", definitions.at[array]);
    }
    add_line(printer, NULL, "%s", "");
}

/* ---- The launch ---- */

static void print_origin(Printer *printer) {
    const Skeleton *skeleton = printer->skeleton;
    Arena *arena = printer->arena;
    bool has_ptx = skeleton->sites.count && site_has_ptx(&VEC_LAST(skeleton->sites));
    int exit_line = has_ptx ? VEC_LAST(skeleton->sites).ptx_line : 0;
    add_line(printer, NULL, "made_from(%s, %s, %s, %d);", as_string(arena, demangle_briefly(arena, skeleton->kernel)),
             as_string(arena, skeleton->ptx_path), as_string(arena, skeleton->launch), exit_line);
    VEC_EACH (file, printer->files) add_line(printer, NULL, "source_file(%s);", as_string(arena, *file));
    VEC_EACH (region, skeleton->regions) {
        const char *name = printer->operands.region_names[region - skeleton->regions.at];
        if (name) add_line(printer, NULL, "region(%s, %s);", as_string(arena, region->name), name);
    }
}

static void print_footprint(Printer *printer, size_t number, const Shape *shape) {
    const char *text = TEXT("footprint(%zu)", number);
    for (size_t done = 0; done < shape->count;) {
        Stripe stripe = leading_stripe(shape->runs + done, shape->count - done);
        const char *run = TEXT("%ld, %u, %s", stripe.first.offset, stripe.first.length,
                               mask_text(printer->arena, stripe.first.lanes));
        const char *clause =
            stripe.count == 1 ? TEXT("span(%s)", run)
                              : TEXT("stripe(%s, %u, %ld, %d)", run, stripe.count, stripe.stride, stripe.lane_stride);
        if (strlen(text) + strlen(clause) > WIDEST_DECLARATION) {
            add_line(printer, NULL, "%s", text);
            text = "   ";
        }
        text = TEXT("%s %s", text, clause);
        done += stripe.count;
    }
    add_line(printer, NULL, "%s;", text);
}

static void print_pair(Printer *printer, const char *name, uint32_t first_time, uint32_t second_time) {
    uint32_t first = map_get(printer->operands.identities, KEY(first_time));
    uint32_t second = map_get(printer->operands.identities, KEY(second_time));
    if (first && second) add_line(printer, NULL, "%s(%u, %u);", name, first, second);
}

/* Writes that agree are also among those set apart, as the search needs no more of either. */
static void print_solved_pairs(Printer *printer) {
    const Skeleton *skeleton = printer->skeleton;
    Map solved = {0};
    VEC_EACH (pair, skeleton->solved)
        if (map_add(printer->arena, &solved, KEY(pair->first, pair->second)))
            print_pair(printer, pair->agree ? "write_alike" : "can_collide", pair->first, pair->second);
    VEC_EACH (pair, skeleton->apart)
        if (!pair->first_lanes && !map_get(&solved, KEY(pair->first, pair->second)))
            print_pair(printer, "never_collide", pair->first, pair->second);
}

static void print_assumptions(Printer *printer) {
    static const char *const names[] = {"POLICY_ASSUME", "POLICY_WARN", "POLICY_REPORT", "POLICY_BY_ARCH"};
    /* The library takes lock-step from its policy, but cannot do without the plan's other assumptions. */
    uint64_t of_library = printer->plan->relied_on & ~(UINT64_C(1) << ASSUME_LOCK_STEP_WARPS);
    uint64_t relied_on = printer->skeleton->relied_on | of_library;
    for (Assumption assumption = 1; assumption < ASSUMPTION_END; assumption++) {
        Policy policy = printer->plan->survey->policies->of[assumption];
        const char *name = assumption_constant(assumption);
        if (policy != assumption_info(assumption)->policy)
            add_line(printer, NULL, "set_policy(%s, %s);", name, names[policy]);
        if (relied_on >> assumption & 1) add_line(printer, NULL, "relies_on(%s);", name);
    }
}

static bool allocates(const Skeleton *skeleton) {
    EACH_OP (op, cta, skeleton)
        if (op->kind == OP_TMEM_ALLOC) return true;
    return false;
}

static void print_device(Printer *printer) {
    const Skeleton *skeleton = printer->skeleton;
    Lanes last_lanes = skeleton->ctas.at->warps[skeleton->warps_per_cta - 1].lanes;
    if (last_lanes != ALL_LANES) add_line(printer, NULL, "last_warp_lanes(%s);", mask_text(printer->arena, last_lanes));
    if (skeleton->cooperative) add_line(printer, NULL, "cooperative_launch();");
    bool uses_tmem = allocates(skeleton);
    if (uses_tmem)
        add_line(printer, NULL, "shared_memory(%u, %ld);", skeleton->shared_bytes, skeleton->shared_for_neighbour);
    if (uses_tmem || has_several_ctas(printer))
        add_line(printer, NULL, "residency(%u, %u);", MIN(skeleton->resident_clusters, MOST_RESIDENT),
                 skeleton->ctas_per_sm);
    bool shares_sms = uses_tmem && skeleton->ctas_per_sm > 1 && has_several_ctas(printer);
    for (size_t cta = 0; shares_sms && cta < skeleton->ctas.count; cta++)
        add_line(printer, NULL, "cta_on_sm(%zu, %u);", cta, skeleton->ctas.at[cta].sm);
}

static const char *membership(Printer *printer, const Role *role) {
    const Skeleton *skeleton = printer->skeleton;
    uint32_t first = role->members.at->warp;
    uint32_t last = VEC_LAST(role->members).warp;
    bool is_range = first < last && role->members.count == (last - first + 1) * skeleton->ctas.count;
    VEC_EACH (member, role->members) is_range &= member->warp >= first && member->warp <= last;
    if (is_range) return TEXT("warp >= %u && warp <= %u", first, last);
    size_t count = skeleton->ctas.count * skeleton->warps_per_cta;
    Sample *samples = NEW_ARRAY(printer->arena, Sample, count);
    for (size_t index = 0; index < count; index++) {
        samples[index].at.of[VARIABLE_CTA] = (int32_t)(index / skeleton->warps_per_cta);
        samples[index].at.of[VARIABLE_WARP] = (int32_t)(index % skeleton->warps_per_cta);
    }
    VEC_EACH (member, role->members) samples[member->cta * skeleton->warps_per_cta + member->warp].value = 1;
    return text_of(printer, formula_fit_condition(printer->arena, samples, count));
}

static void print_kernel(Printer *printer) {
    const Skeleton *skeleton = printer->skeleton;
    if (has_several_ctas(printer))
        add_line(printer, NULL, "begin_grid(%u, %u, %zu, %u);", skeleton->arch, skeleton->warps_per_cta,
                 skeleton->ctas.count, skeleton->cluster_size);
    else
        add_line(printer, NULL, "begin_kernel(%u, %u);", skeleton->arch, skeleton->warps_per_cta);
    add_line(printer, NULL, "if");
    VEC_EACH (role, printer->roles)
        add_line(printer, NULL, ":: %s -> run %s(%s)", membership(printer, role),
                 printer->role_names[role - printer->roles.at], has_several_ctas(printer) ? "cta, warp" : "warp");
    add_line(printer, NULL, ":: else");
    add_line(printer, NULL, "fi;");
    add_line(printer, NULL, "end_kernel()");
}

static void print_init(Printer *printer, const char *gap) {
    add_line(printer, NULL, "init {");
    printer->depth++;
    print_origin(printer);
    for (size_t index = 0; index < printer->operands.footprints.count; index++)
        print_footprint(printer, index + 1, &printer->skeleton->shapes.at[printer->operands.footprints.at[index]]);
    print_solved_pairs(printer);
    print_assumptions(printer);
    if (gap) add_line(printer, NULL, "incomplete(%s);", as_string(printer->arena, gap));
    print_device(printer);
    print_kernel(printer);
    printer->depth--;
    add_line(printer, NULL, "}");
}

/* ---- The whole ---- */

static size_t room_needed(const Printer *printer) {
    size_t ops = 0;
    size_t runs = 0;
    EACH_OP (op, cta, printer->skeleton) ops++;
    VEC_EACH (shape, printer->operands.footprints) runs += printer->skeleton->shapes.at[*shape].count;
    return 1 + MAX(MAX(ops / OPS_PER_ROOM, runs / RUNS_PER_ROOM), printer->plan->objects.count / OBJECTS_PER_ROOM);
}

static size_t state_bytes(const Printer *printer) {
    size_t bytes = STATE_OF_LIBRARY;
    VEC_EACH (role, printer->roles) {
        size_t counters = MAX(variables_in(&role->body), FIRST_COUNTER) - FIRST_COUNTER;
        size_t process = STATE_OF_PROCESS + STATE_OF_COUNTER * counters;
        bytes += role->members.count * (process + process % STATE_OF_PROCESS);
    }
    return bytes;
}

static void print_head(Printer *printer) {
    Arena *arena = printer->arena;
    size_t room = room_needed(printer);
    add_line(printer, NULL, "/* The synchronization of %s, made by warpspin.",
             as_comment(arena, demangle_briefly(arena, printer->skeleton->kernel)));
    add_line(printer, NULL, " * %s\n *", as_comment(arena, printer->skeleton->launch));
    add_line(printer, NULL, " *   spin -run -DNOREDUCE -E -m%zu MODEL.pml    the verdict", room * DEPTH_PER_ROOM);
    add_line(printer, NULL, " *   spin -t MODEL.pml                             the schedule of an error");
    add_line(printer, NULL, " *   warpspin check MODEL.pml                      a full report\n *");
    add_line(printer, NULL, " * Its formulas fit the rounds of this launch. For longer loops, print a larger one. */");
    add_line(printer, NULL, "#ifndef ROOM\n#define ROOM %zu\n#endif", room);
    size_t state = state_bytes(printer);
    if (state > DEFAULT_STATE_BYTES)
        add_line(printer, NULL, "#ifndef FULL\nc_decl {\n\\#define VECTORSZ %zu\n}\n#endif", 2 * state);
}

static const char *take_text(Printer *printer) {
    const char *text = arena_strndup(printer->arena, printer->text->str, printer->text->len);
    g_string_truncate(printer->text, 0);
    return text;
}

/* The roles come first here, as they show which names, files and footprints the model needs. */
static Model print_parts(Printer *printer, Arena *arena, const char *gap) {
    VEC_EACH (role, printer->roles) print_role(printer, role);
    const char *roles = take_text(printer);
    print_names(printer);
    g_string_append(printer->text, roles);
    print_init(printer, gap);
    Model model = {.body = arena_strdup(arena, take_text(printer))};
    print_head(printer);
    model.head = arena_strdup(arena, take_text(printer));
    return model;
}

Model print_model(Arena *arena, const Plan *plan, const char *gap, bool even_if_empty) {
    g_autoptr(GString) text = g_string_new("");
    Printer printer = {.arena = arena_new(), .plan = plan, .text = text};
    ModelOps ops = model_ops(printer.arena, plan);
    Indexes ctas = {0};
    for (uint32_t cta = 0; cta < ops.skeleton->ctas.count; cta++) VEC_PUSH(printer.arena, ctas, cta);
    printer.skeleton = ops.skeleton;
    printer.roles = fold_roles(printer.arena, ops.skeleton, &ctas);
    Model model = {0};
    if (printer.roles.count || even_if_empty) {
        Identifiers identifiers = identifiers_new(printer.arena);
        printer.operands = operands_new(printer.arena, &ops, &printer.roles, &identifiers);
        printer.lines = useful_lines(printer.arena, plan->skeleton);
        name_roles(&printer);
        model = print_parts(&printer, arena, gap);
    }
    arena_free(printer.arena);
    return model;
}

const char *model_text(Arena *arena, const Model *model, bool is_self_contained) {
    if (!is_self_contained)
        return arena_printf(arena, "%s#include \"" LIBRARY_FILE "\"\n\n%s", model->head, model->body);
    return arena_printf(arena, "%s\n%s\n/* ---- The kernel ---- */\n\n%s", model->head,
                        library_text(arena, LIBRARY_FILE), model->body);
}
