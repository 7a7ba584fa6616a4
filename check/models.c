#include "check/models.h"

#include "analysis/coherence.h"
#include "check/sizes.h"
#include "reports/wording.h"
#include <string.h>

void pin_sizes_of_models(Check *check) {
    if (!check->models || !check->extractor) return;
    Pins pins = small_sizes(check, 0);
    if (!pins.count) return;
    Strings values = {0};
    VEC_EACH (pin, pins) VEC_PUSH(check->arena, values, extractor_describe_pin(check->extractor, check->arena, pin));
    extractor_pin(check->extractor, &pins, false);
    check->sizes.of_models = joined(check->arena, values, ", ");
}

/* What `check` does beyond this scenario, and stock SPIN cannot know of. NULL if there is nothing. */
static const char *gap_of(const ScenarioCheck *scenario, const Plan *plan) {
    const Extraction *extraction = &scenario->extraction;
    if (extraction->skeleton->gap) return extraction->skeleton->gap;
    if (extraction->shortfall) return extraction->shortfall;
    if (scenario->check->sizes.of_models)
        return arena_printf(plan->arena, "a model has the loops of one size, here %s; check the PTX for the rest",
                            scenario->check->sizes.of_models);
    if (scenario->check->options->all_sizes)
        return "a model has the loops of one size; check the PTX with --all-sizes for the rest";
    if (extraction->alternatives.count)
        return "data steers this kernel, and a model holds only one of its scenarios; check the PTX for the rest";
    if (late_accesses(plan->arena, plan, 1).count)
        return "a flag may show an old value, and a model holds only the newest; check the PTX for the rest";
    return NULL;
}

static Model model_of_part(const ScenarioCheck *scenario, const Indexes *clusters, bool even_if_empty) {
    Check *check = scenario->check;
    Arena *arena = arena_new();
    const Plan *plan = plan_part(arena, &scenario->survey, clusters, false);
    Model model = {0};
    if (plan->processes.count > MOST_PROCESSES)
        diag_error(check->diag, NOWHERE,
                   "%zu CTAs interact, which takes more than SPIN's %d processes; make the grid smaller",
                   plan->ctas.count, MOST_PROCESSES);
    else
        model = print_model(check->arena, plan, gap_of(scenario, plan), even_if_empty);
    arena_free(arena);
    return model;
}

/* A model takes the data to lead to its scenario, so it would show an error that no input may bring about. */
static bool refuses_unwitnessed_scenario(const ScenarioCheck *scenario) {
    Check *check = scenario->check;
    if (!scenario->extraction.conditions.count) return false;
    VEC_EACH (error, check->possible_errors) {
        if (error->is_witnessed) continue;
        diag_limit(check->diag, error->obstacle.message);
        return true;
    }
    return false;
}

void collect_models(const ScenarioCheck *scenario) {
    Check *check = scenario->check;
    if (refuses_unwitnessed_scenario(scenario)) return;
    const Survey *survey = &scenario->survey;
    Map seen = {0};
    *check->models = (Models){0};
    VEC_EACH (part, survey->parts) {
        if (!map_add(scenario->arena, &seen, KEY(survey_fingerprint(survey, part)))) continue;
        Model model = model_of_part(scenario, part, false);
        if (check->diag->failed) return;
        if (model.body && map_add(scenario->arena, &seen, model.body, strlen(model.body)))
            VEC_PUSH(check->arena, *check->models, model);
    }
    if (!check->models->count && survey->parts.count)
        VEC_PUSH(check->arena, *check->models, model_of_part(scenario, survey->parts.at, true));
}
