/* Runs the registered tests, or those whose "suite/name" contains the argument. */
#include "base/vec.h"
#include "tests/harness.h"
#include <CUnit/Basic.h>
#include <glib.h>
#include <stdio.h>

typedef struct {
    const char *suite, *name;
    TestBody *body;
    CU_pTest handle;
} Test;

/* CUnit passes its callbacks nothing, so their state is here. */
static Arena *registry_arena, *test_arena;
static VEC(Test) tests;
static Diag test_diag;

void test_register(const char *file, const char *name, TestBody *body) {
    if (!registry_arena) registry_arena = arena_new();
    g_autofree char *base = g_path_get_basename(file);
    size_t length = strlen(base) - (g_str_has_suffix(base, "_test.c") ? strlen("_test.c") : 0);
    VEC_PUSH(registry_arena, tests, (Test){arena_strndup(registry_arena, base, length), name, body, NULL});
}

static void set_up(void) {
    test_arena = arena_new();
    test_diag = (Diag){0};
    harness_begin(test_arena, &test_diag);
}

static void tear_down(void) {
    harness_end();
    arena_free(test_arena);
}

static void run_current_test(void) {
    VEC_EACH (test, tests)
        if (test->handle == CU_get_current_test()) test->body(test_arena, &test_diag);
}

static size_t add_tests(const char *filter) {
    size_t added = 0;
    VEC_EACH (test, tests) {
        if (!strstr(arena_printf(registry_arena, "%s/%s", test->suite, test->name), filter)) continue;
        CU_pSuite suite = CU_get_suite(test->suite);
        if (!suite) suite = CU_add_suite_with_setup_and_teardown(test->suite, NULL, NULL, set_up, tear_down);
        test->handle = CU_add_test(suite, test->name, run_current_test);
        added++;
    }
    return added;
}

int main(int argc, char **argv) {
    if (argc > 2 || CU_initialize_registry() != CUE_SUCCESS) {
        fprintf(stderr, "usage: %s [PART OF suite/name]\n", argv[0]);
        return 2;
    }
    const char *filter = argc == 2 ? argv[1] : "";
    bool passed = false;
    if (add_tests(filter)) {
        CU_basic_set_mode(CU_BRM_VERBOSE);
        passed = CU_basic_run_tests() == CUE_SUCCESS && CU_get_number_of_failure_records() == 0;
    } else {
        fprintf(stderr, "no test matches '%s'\n", filter);
    }
    CU_cleanup_registry();
    arena_free(registry_arena);
    return passed ? 0 : 1;
}
