#include "tests/framed.h"

#include <glib.h>

Strings split(Arena *arena, const char *text, const char *separator) {
    g_auto(GStrv) parts = g_strsplit(text, separator, -1);
    Strings result = {0};
    for (char **part = parts; *part; part++) VEC_PUSH(arena, result, arena_strdup(arena, *part));
    return result;
}

const char *filled(Arena *arena, const char *text, const char *gap, const char *filling) {
    const char *at = strstr(text, gap);
    return at ? arena_printf(arena, "%.*s%s%s", (int)(at - text), text, filling, at + strlen(gap))
              : arena_printf(arena, "%s\n%s", text, filling);
}

const char *framed_ptx(Arena *arena, const char *target, const char *flags, const char *module, const char *body) {
    g_autoptr(GRegex) wait = g_regex_new("(@!?%\\w+ )?(?<= )wait([.\\w]*) (\\[[^;]*);", 0, 0, NULL);
    g_autofree char *expanded = g_regex_replace(
        wait, body, -1, 0, "{ \\1bra W; bra E; W: mbarrier.try_wait.parity\\2.shared.b64 %ok, \\3; @!%ok bra W; E: }",
        0, NULL);
    const char *ptx = filled(arena, read_text("tests/kernels/frame.ptx"), "@FLAGS@", flags);
    ptx = filled(arena, filled(arena, ptx, "@TARGET@", target), "@MODULE@", module);
    return filled(arena, ptx, "@BODY@", expanded);
}

Subject ptx_subject(Arena *arena, Diag *diag, const char *flags, const char *ptx) {
    const PtxModule *module = ptx_parse(arena, diag, "framed.ptx", ptx, strlen(ptx));
    REQUIRE(module);
    Strings words = split(arena, flags, " ");
    const char *name = NULL;
    LaunchFlags launch_flags = {0};
    for (size_t index = 0; index + 1 < words.count; index += 2) {
        if (strcmp(words.at[index], "--kernel") == 0)
            name = words.at[index + 1];
        else
            VEC_PUSH(arena, launch_flags, (LaunchFlag){words.at[index] + strlen("--"), words.at[index + 1]});
    }
    const PtxFunction *kernel = ptx_find_kernel(diag, module, name);
    Launch *launch = NEW(arena, Launch);
    launch->carveout = -1;
    REQUIRE(launch_complete(arena, diag, launch, &launch_flags, module, kernel));
    return (Subject){.module = module, .kernel = kernel, .launch = launch};
}

Subject framed_subject(Arena *arena, Diag *diag, const char *flags, const char *body) {
    return ptx_subject(arena, diag, flags, framed_ptx(arena, "sm_100a", flags, "", body));
}

const Skeleton *framed_skeleton(Arena *arena, Diag *diag, const char *flags, const char *body) {
    Subject subject = framed_subject(arena, diag, flags, body);
    CheckOptions options = check_default_options();
    const Skeleton *skeleton = check_extract(arena, diag, &subject, &options);
    REQUIRE(skeleton);
    return skeleton;
}

uint64_t errors_without(Arena *arena, const Subject *subject, unsigned shortcuts) {
    Diag diag = {0};
    CheckOptions options = check_default_options();
    options.without = shortcuts;
    options.jobs = 1;
    Report report;
    REQUIRE(check_subject(arena, &diag, subject, &options, &report));
    CU_ASSERT(report_status(&report) != STATUS_INCONCLUSIVE);
    uint64_t kinds = 0;
    VEC_EACH (finding, report.findings) kinds |= (uint64_t)(finding->severity == SEVERITY_ERROR) << finding->kind;
    return kinds;
}

Ran run_with_flags(Arena *arena, const char *command, const char *input, const char *flags) {
    Strings argv = {0}, words = split(arena, flags, " ");
    VEC_PUSH(arena, argv, built_path("warpspin"));
    VEC_PUSH(arena, argv, command);
    VEC_PUSH(arena, argv, input);
    VEC_EACH (word, words) VEC_PUSH(arena, argv, *word);
    VEC_PUSH(arena, argv, NULL);
    return run_program(argv.at, NULL);
}

void assert_refused(Ran ran, const char *cause) {
    ASSERT_NUMBER(ran.status, 2);
    ASSERT_TEXT(ran.out, "");
    ASSERT_CONTAINS(ran.err, cause);
    CU_ASSERT_PTR_EQUAL(strstr(ran.err, "error: "), g_strrstr(ran.err, "error: "));
}
