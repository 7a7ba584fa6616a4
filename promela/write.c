/* Writes a plan as Promela. Nothing from the input becomes code: names are reduced to letters and digits. */
#include "analysis/names.h"
#include "base/demangle.h"
#include "base/embed.h"
#include "promela/fold.h"
#include "promela/model.h"

#include <glib.h>
#include <xxhash.h>

EMBED(steps_pml, "models/steps.pml");
EMBED(state_pml, "models/state.pml");
EMBED(knowledge_pml, "models/knowledge.pml");
EMBED(barriers_pml, "models/barriers.pml");
EMBED(search_pml, "models/search.pml");
EMBED(verifier_pml, "models/verifier.pml");

/* SPIN takes about 2,000 statements in one d_step, and a line here makes up to four. */
enum {
    LINES_PER_BLOCK = 400,
    BATCH = 32,
    MOST_OPTIMIZED_STEPS = 200,
    COMMENT_COLUMN = 84,

    LONGEST_NAME = 40
};

typedef struct {
    const Plan *plan;
    Arena *arena;
    GString *text;
    const char **objects; /* their names in the model */
    const Actor *actor;
    int indent;
    unsigned lines;    /* in the open d_step; 0 if none is open */
    unsigned unlisted; /* steps since the last list() */
} Writer;

static const char *const orders[] = {"RELAXED", "ACQUIRE", "RELEASE", "ACQ_REL"};
static const char *const scopes[] = {"WEAK", "CTA", "CLUSTER", "GPU"};
static const char *const units[] = {"IN_ORDER", "CP_ASYNC", "BULK_SOURCE", "BULK_TARGET", "COPY",
                                    "COPY",     "WGMMA",    "TENSOR_CORE", "TMEM_LOAD",   "TMEM_STORE"};
static const char *const spaces[] = {"0", "IN_SHARED", "IN_GLOBAL", "IN_TMEM"};

static const char *reduced(Arena *arena, const char *text, const char *also) {
    char *copy = arena_strdup(arena, text);
    for (char *at = copy; *at; at++)
        if (!g_ascii_isalnum(*at) && !strchr(also, *at)) *at = '_';
    return copy;
}

static const char *as_comment(Arena *arena, const char *text) { return reduced(arena, text, " +-.,:;()<>=x'"); }

static void line(Writer *w, const char *comment, const char *format, ...) __attribute__((format(printf, 3, 4)));
static void line(Writer *w, const char *comment, const char *format, ...) {
    size_t start = w->text->len;
    g_string_append_printf(w->text, "%*s", 4 * w->indent, "");
    va_list arguments;
    va_start(arguments, format);
    g_string_append_vprintf(w->text, format, arguments);
    va_end(arguments);
    if (comment)
        g_string_append_printf(w->text, "%*s/* %s */", MAX(1, COMMENT_COLUMN - (int)(w->text->len - start)), "",
                               as_comment(w->arena, comment));
    g_string_append_c(w->text, '\n');
}

static void end_batch(Writer *w) {
    if (w->unlisted) line(w, NULL, "list();");
    w->unlisted = 0;
}

static void close_block(Writer *w) {
    if (!w->lines) return;
    end_batch(w);
    line(w, NULL, "skip");
    w->indent--;
    line(w, NULL, "};");
    w->lines = 0;
}

static void make_room(Writer *w, unsigned lines) {
    if (w->lines + lines > LINES_PER_BLOCK) close_block(w);
    if (!w->lines) line(w, NULL, "d_step {"), w->indent++;
    w->lines += lines;
}

static const char *lanes_text(Writer *w, Lanes lanes) {
    if (lanes == ALL_LANES) return "ALL";
    if (!(lanes & (lanes - 1))) return arena_printf(w->arena, "LANE(%d)", __builtin_ctz(lanes));
    if (!(~lanes & (~lanes - 1))) return arena_printf(w->arena, "~LANE(%d)", __builtin_ctz(~lanes));
    return lanes >> 31 ? arena_printf(w->arena, "~%u", ~lanes) : arena_printf(w->arena, "%u", lanes);
}

static const char *flags_text(Writer *w, unsigned flags, const char *const *names) {
    const char *text = NULL;
    EACH_LANE (bit, flags) text = text ? arena_printf(w->arena, "%s | %s", text, names[bit]) : names[bit];
    return text ? text : "0";
}
#define FLAGS(w, flags, ...) flags_text(w, flags, (const char *const[]){__VA_ARGS__})

static const char *site_text(Writer *w, const Op *op) {
    if (!op) return NULL;
    const Site *site = &w->plan->skeleton->sites.at[op->site];
    const SourceLine *source = site->source;
    while (source && source->caller) source = source->caller;
    const char *slash = source ? strrchr(source->file, '/') : NULL;
    if (!source) return arena_printf(w->arena, "PTX %d", site->ptx_line);
    return arena_printf(w->arena, "PTX %d, %s:%d", site->ptx_line, slash ? slash + 1 : source->file, source->line);
}

static const char *step_text(Writer *w, const Folded *folded) {
    static const char *const fences[] = {
        "MEMORY",         "MBARRIER_INIT", "PROXY_ASYNC", "TENSORMAP_RELEASE", "TENSORMAP_ACQUIRE",
        "TCGEN05_BEFORE", "TCGEN05_AFTER"};
    const PlanStep *step = folded->step;
    Arena *a = w->arena;
    const char *turn = arena_printf(a, "%d", step->phase - (step->kind == DO_BAR_WAIT)),
               *lanes = lanes_text(w, step->lanes);
    for (int level = 0; level < LOOP_DEPTH; level++)
        if (folded->strides[level])
            turn = folded->strides[level] == 1
                       ? arena_printf(a, "%s + %c", turn, 'i' + level)
                       : arena_printf(a, "%s + %d * %c", turn, folded->strides[level], 'i' + level);
    const char *object = step->kind >= DO_INIT ? w->objects[step->object] : "", *order = orders[step->order],
               *scope = scopes[step->scope];
    switch (step->kind) {
    case DO_ACCESS:
        return arena_printf(a, "access(%s, %u, %s)", lanes, (uint32_t)step->object - w->actor->first_class, turn);
    case DO_FINISH:
        return arena_printf(a, "finish(%s, %s, %s, %s)", lanes, units[step->variant], turn,
                            FLAGS(w, step->flags, "BY_USE", "WARPGROUP"));
    case DO_COMMIT: return arena_printf(a, "commit(%s)", lanes);
    case DO_SYNC_WARP: return arena_printf(a, "sync_warp(%s)", lanes);
    case DO_CONVERGE: return arena_printf(a, "converge(%s)", lanes);
    case DO_FENCE:
        return arena_printf(a, "fence(%s, %s, %s, %s, %s, %s)", lanes, fences[step->variant], order, scope,
                            step->variant == FENCE_TENSORMAP_ACQUIRE ? arena_printf(a, "%d", step->object)
                                                                     : spaces[step->object],
                            FLAGS(w, step->flags, "SEQUENTIAL", "OWN_CTA"));
    case DO_AFTER: return arena_printf(a, "after(%d, %s)", step->object, turn);
    case DO_FAULT: return arena_printf(a, "fault(%s, %s)", lanes, FLAGS(w, step->flags, "EXCUSED"));
    case DO_STOP: return arena_printf(a, "unknown(%s)", lanes);
    case DO_INIT: return arena_printf(a, "mbarrier_init(%s, %s, %d)", lanes, object, step->amount);
    case DO_PEEK: return arena_printf(a, "peek(%s, %s, %s)", lanes, object, turn);
    case DO_TAKE:
        return arena_printf(a, "take(%s, %s, %d, %s)", lanes, object, step->amount,
                            FLAGS(w, step->flags, "", "BUILT_IN"));
    case DO_GIVE: return arena_printf(a, "give(%s, %s, %d)", lanes, object, step->amount);
    case DO_WAIT: return arena_printf(a, "wait(%s, %s, %s, %s, %s)", lanes, object, turn, order, scope);
    case DO_PROBE:
        return arena_printf(a, "probe(%s, %s, %s, %s, %s, %s)", lanes, object, turn, order, scope,
                            step->flags ? "true" : "false");
    case DO_ARRIVE:
        return arena_printf(a, "arrive(%s, %s, %s, %d, %d, %s, %s, %s)", lanes, object, turn, step->amount, step->bytes,
                            order, scope, FLAGS(w, step->flags, "DROP", "NO_COMPLETE", "BY_LANE"));
    case DO_SIGNAL:
        return arena_printf(a, "signal(%s, %s, %s, %d, %d, %s, %s)", lanes, object, turn, step->amount, step->bytes,
                            units[step->variant], FLAGS(w, step->flags, "DROP", "NO_COMPLETE", "BY_LANE"));
    case DO_BAR_ARRIVE:
        return arena_printf(a, "bar_arrive(%s, %s, %s, %d, %d, %s, %s, %s)", lanes, object, turn, step->amount,
                            step->bytes, order, scope,
                            FLAGS(w, step->flags, "REDUCTION", "BUILT_IN", "STEADY", "THEN_WAITS"));
    case DO_BAR_WAIT:
        if (step->amount)
            return arena_printf(a, "bar_wait_for_exits(%s, %s, %s, %s, %s)", lanes, object, turn, scope,
                                lanes_text(w, (Lanes)step->amount));
        return arena_printf(a, "bar_wait(%s, %s, %s, %s)", lanes, object, turn, scope);
    default:
        return arena_printf(a, "flag(%s, %s, %s, %d, %d, %s, %s, %s)", lanes, object, turn, step->amount, step->bytes,
                            order, scope, FLAGS(w, step->flags, "READS", "WRITES", "STUCK", "AT_LEAST"));
    }
}

static void write_items(Writer *w, const Folded *items, size_t count, bool in_block) {
    for (const Folded *folded = items; folded < items + count; folded++) {
        bool fits = folded->lines <= LINES_PER_BLOCK / 2;
        if (!in_block && fits) make_room(w, folded->body ? 2 * folded->lines : 1);
        if (!folded->body) {
            line(w, site_text(w, folded->step->op), "%s;", step_text(w, folded));
            if (++w->unlisted == BATCH) end_batch(w);
            continue;
        }
        end_batch(w);
        if (!fits) close_block(w);
        line(w, NULL, "for (%c : 0 .. %u) {", 'i' + (int)folded->level, folded->rounds - 1);
        w->indent++;
        write_items(w, folded->body, folded->length, fits);
        end_batch(w);
        if (!fits) close_block(w);
        w->indent--;
        /* A loop may not end by jumping into a d_step. */
        line(w, NULL, fits ? "};" : "}; skip;");
    }
}

static const char *agent_text(Writer *w, const Process *agent) {
    const Actor *actor = &w->plan->actors.at[agent->actor];
    if (actor->index == CTA_LIFETIME) return arena_printf(w->arena, "the start and exit of CTA %u", actor->cta);
    return w->plan->ctas.count > 1 ? arena_printf(w->arena, "CTA %u warp %u", actor->cta, actor->index)
                                   : arena_printf(w->arena, "warp %u", actor->index);
}

/* A program with the agents that run it. */
typedef struct {
    const char *body, *users;
} WrittenProgram;
typedef VEC(WrittenProgram) Programs;

static uint32_t add_program(Writer *w, Programs *programs, Map *known, const Process *agent, uint32_t first,
                            uint32_t end) {
    if (first == end) return 0;
    GString *whole = w->text;
    g_autoptr(GString) body = w->text = g_string_new("");
    Foldeds items = fold_steps(w->arena, w->plan->steps.at + first, end - first);
    w->actor = &w->plan->actors.at[agent->actor];
    w->indent = 2;
    write_items(w, items.at, items.count, false);
    close_block(w);
    w->text = whole;
    uint32_t *slot = map_slot(w->arena, known, body->str, body->len);
    if (*slot && programs->at) {
        WrittenProgram *program = &programs->at[*slot - 1];
        program->users = arena_printf(w->arena, "%s, %s", program->users, agent_text(w, agent));
        return *slot;
    }
    VEC_PUSH(w->arena, *programs, (WrittenProgram){arena_strdup(w->arena, body->str), agent_text(w, agent)});
    return *slot = (uint32_t)programs->count;
}

/* Warps of one role often differ in which barriers they set up, so that part is a program of its own. */
static uint32_t end_of_setup(const Plan *plan, const Process *agent) {
    for (uint32_t index = agent->first; index < agent->end; index++) {
        const PlanStep *step = &plan->steps.at[index];
        if (step->kind == DO_BAR_WAIT && step->op) return index + 1;
    }
    return agent->first;
}

/* Returns the numbers of each agent's two programs, 0 for an empty one. Agents with the same steps share them. */
static uint32_t *write_programs(Writer *w) {
    const Plan *plan = w->plan;
    uint32_t *numbers = NEW_ARRAY(w->arena, uint32_t, 2 * plan->processes.count), *next = numbers;
    Programs programs = {0};
    Map known = {0};
    VEC_EACH (agent, plan->processes) {
        *next++ = add_program(w, &programs, &known, agent, agent->first, end_of_setup(plan, agent));
        *next++ = add_program(w, &programs, &known, agent, end_of_setup(plan, agent), agent->end);
    }
    VEC_EACH (program, programs)
        g_string_append_printf(
            w->text,
            "/* %s */\nproctype Program%td(byte agent) {\n    PROGRAM;\n    atomic {\n%s        skip\n    }\n}\n\n",
            program->users, program - programs.at + 1, program->body);
    return numbers;
}

static void write_rules(Writer *w) {
    static const char *const bits[] = {"HAPPENED", "ISSUED",  "PUBLISHED",  "ORDERED",  "SCOPED",
                                       "WAITED",   "PROXIED", "RELEASED",   "ACQUIRED", "NEVER",
                                       "FLUSHED",  "SENT",    "IF_HAPPENED"};
    VEC_EACH (rule, w->plan->rules) {
        make_room(w, 1);
        line(w, kind_name(rule->demands[0].kind), "declare_rule(%td, %s, %s);", rule - w->plan->rules.at,
             flags_text(w, rule_mask(w->plan, rule, true), bits), flags_text(w, rule_mask(w->plan, rule, false), bits));
    }
}

static void write_classes(Writer *w) {
    const Plan *plan = w->plan;
    for (size_t index = 0; index < plan->classes.count; index++) {
        const Class *class = &plan->classes.at[index];
        const Traits *traits = &class->traits;
        const Actor *actor = &plan->actors.at[traits->actor];
        make_room(w, 1);
        line(w,
             arena_printf(w->arena, "%s, class %zu: %s", agent_text(w, &(Process){.actor = traits->actor}),
                          index - actor->first_class,
                          class->example                 ? plan->skeleton->sites.at[class->example->site].opcode
                          : traits->event == EVENT_START ? "start"
                                                         : "exit"),
             "declare_class(%zu, %s, %s%s%s%s, %u, %u);", index, units[traits->unit], spaces[traits->space],
             traits->flags & IS_ONE_ACTION   ? " | COLLECTIVE | ONE_ACTION"
             : traits->flags & IS_COLLECTIVE ? " | COLLECTIVE"
                                             : "",
             traits->flags & IS_MAP_READ ? " | MAP_READ" : "",
             traits->event == EVENT_INIT ? " | BARRIER_INIT"
             : traits->writes_flag       ? " | FLAG_WRITE"
                                         : "",
             class->place, class->first_conflict);
        enum { PER_LINE = 4 };
        for (uint32_t first = class->first_conflict; first < class->conflicts_end; first += PER_LINE) {
            g_autoptr(GString) row = g_string_new("   ");
            for (const Conflict *conflict = &plan->conflicts.at[first];
                 conflict < &plan->conflicts.at[MIN(first + PER_LINE, class->conflicts_end)]; conflict++)
                g_string_append_printf(row, " conflict(%td, %u, %u%s);", conflict - plan->conflicts.at, conflict->later,
                                       conflict->rule,
                                       conflict->same_lane ? " | SAME_LANE"
                                       : conflict->within  ? " | WITHIN"
                                                           : "");
            make_room(w, 1);
            line(w, NULL, "%s", row->str);
        }
    }
    make_room(w, 1);
    line(w, NULL, "declare_class(CLASSES, 0, 0, 0, CONFLICTS);");
}

static void write_init(Writer *w, const uint32_t *programs) {
    const Plan *plan = w->plan;
    g_string_append(w->text, "\n/* ---- The kernel's warps, barriers and conflicts ---- */\n\ninit {\n");
    w->indent = 1;
    VEC_EACH (actor, plan->actors) {
        make_room(w, 1 + (unsigned)actor->sets.count);
        line(w, NULL, "declare_warp(%td, %u, %u);", actor - plan->actors.at, actor->cta, actor->index % WARP_SIZE);
        VEC_EACH (set, actor->sets) line(w, NULL, "    declare_lanes(%s);", lanes_text(w, *set));
    }
    uint32_t turns = 0;
    for (size_t index = 0; index < plan->objects.count; turns += plan->objects.at[index++].phases) {
        const Object *object = &plan->objects.at[index];
        make_room(w, 1);
        line(w, NULL, "declare_object(%s, %u, %u);", w->objects[index], local_cta(plan, object->cta), turns);
        if (object->capacity) line(w, NULL, "    objects[%s].pending = %d;", w->objects[index], object->capacity);
    }
    write_rules(w);
    write_classes(w);
    close_block(w);
    line(w, NULL, "atomic {");
    w->indent++;
    for (size_t index = 0; index < plan->processes.count; index++) {
        uint32_t actor = plan->processes.at[index].actor;
        line(w, NULL, "begin_agent(%zu, %u, %u);", index, actor, plan->actors.at[actor].first_class);
        for (size_t part = 2 * index; part < 2 * index + 2; part++)
            if (programs[part]) line(w, NULL, "    run Program%u(%zu); _nr_pr == 1;", programs[part], index);
    }
    g_string_append(w->text, "    };\n    start()\n}\n");
}

static int state_bytes(const Sizes *sizes) {
    return 4096 + 32 * sizes->agents + 16 * sizes->sets + 32 * sizes->objects + 6 * sizes->flag_writes;
}

static void write_sizes(Writer *w) {
    Sizes sizes = model_sizes(w->plan, false);
#define AS_DEFINITION(macro, field) line(w, NULL, "#define " #macro " %d", sizes.field);
    MODEL_SIZES(AS_DEFINITION)
    line(w, NULL,
         "\n/* For the C compiler: room for the state and, as a long listing takes it minutes to optimize, not to try. "
         "*/\n"
         "c_decl {\n\\#define VECTORSZ %d\n\\#if %d && !defined(OPTIMIZED)\n\\#pragma GCC "
         "optimize(\"O0\")\n\\#endif\n}",
         state_bytes(&sizes), sizes.steps > MOST_OPTIMIZED_STEPS);
    line(w, NULL, "#ifdef FULL\n#define FLIGHT %d\n#else\n#define FLIGHT %d\n#endif\n",
         model_sizes(w->plan, true).flight, sizes.flight);
}

static void name_objects(Writer *w) {
    static const char *const kinds[] = {"MBAR", "BAR", "START", "EXIT", "FLAG", "REGISTERS", "COLUMNS", "SLOTS"};
    const Plan *plan = w->plan;
    Map taken = {0};
    for (uint32_t index = 0; index < plan->objects.count; index++) {
        const Object *object = &plan->objects.at[index];
        const char *what = object->space == SPACE_SHARED
                               ? place_name(w->arena, plan->skeleton, object->space, object->address)
                           : object->kind != OBJECT_BARRIER     ? ""
                           : object->address == GRID_BARRIER    ? "grid"
                           : object->address == CLUSTER_BARRIER ? "cluster"
                                                                : arena_printf(w->arena, "%lu", object->address);
        const char *name = arena_printf(w->arena, "%s_%s", kinds[object->kind],
                                        reduced(w->arena, what + MAX(strlen(what), LONGEST_NAME) - LONGEST_NAME, ""));
        if (plan->ctas.count > 1 || !*what)
            name = arena_printf(w->arena, "%s%scta%u", name, *what ? "_" : "", local_cta(plan, object->cta));
        while ((*map_slot(w->arena, &taken, name, strlen(name)))++) name = arena_printf(w->arena, "%s_%u", name, index);
        line(w, NULL, "#define %s %u", w->objects[index] = name, index);
    }
}

uint64_t model_library_hash(void) {
    const char *const files[] = {steps_pml, state_pml, knowledge_pml, barriers_pml, search_pml, verifier_pml};
    uint64_t hash = 0;
    for (size_t index = 0; index < LENGTH(files); index++)
        hash = XXH3_64bits_withSeed(files[index], strlen(files[index]), hash);
    return hash;
}

const char *model_text(Arena *arena, const Plan *plan) {
    g_autoptr(GString) text = g_string_new("");
    Writer w = {.plan = plan, .arena = arena_new(), .text = text};
    w.objects = NEW_ARRAY(w.arena, const char *, plan->objects.count);
    g_string_append_printf(
        text,
        "/* The synchronization of %s, made by warpspin.\n * %s\n *\n"
        " *   spin -run -DNOREDUCE -E -m1000000 MODEL.pml\n *\n"
        " * Before -run, -DFULL tries every interleaving and -DWARNINGS asserts warnings too. */\n\n",
        as_comment(w.arena, demangle_briefly(w.arena, plan->skeleton->kernel)),
        as_comment(w.arena, plan->skeleton->launch));
    write_sizes(&w);
    name_objects(&w);
    g_string_append_printf(text, "\n%s\n/* ---- The kernel's programs ---- */\n\n", steps_pml);
    uint32_t *programs = write_programs(&w);
    g_string_append_printf(text, "%s\n%s\n%s\n%s", state_pml, knowledge_pml, barriers_pml, search_pml);
    write_init(&w, programs);
    arena_free(w.arena);
    return arena_strndup(arena, text->str, text->len);
}
