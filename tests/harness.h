/* Self-registering CUnit tests, one suite per file. They run in the repository root.
 *
 *     TEST(rejects_empty_input) {
 *         CU_ASSERT_PTR_NULL(ptx_parse(arena, diag, "a.ptx", "", 0));
 *         ASSERT_CONTAINS(diag->text, "a.ptx");
 *     }
 *
 * `build/tests/run PART` runs only the tests whose "suite/name" contains PART. */
#ifndef WARPSPIN_TESTS_HARNESS_H
#define WARPSPIN_TESTS_HARNESS_H
#include "base/arena.h"
#include "base/diag.h"
#include <CUnit/CUnit.h>

typedef void TestBody(Arena *arena, Diag *diag);
void test_register(const char *file, const char *name, TestBody *body);

/* The body gets a fresh `arena` and `diag`. */
#define TEST(name)                                                                                                     \
    static TestBody test_body_##name;                                                                                  \
    __attribute__((constructor)) static void test_register_##name(void) {                                              \
        test_register(__FILE__, #name, test_body_##name);                                                              \
    }                                                                                                                  \
    static void test_body_##name(__attribute__((unused)) Arena *arena, __attribute__((unused)) Diag *diag)

/* What the helpers below return lasts until the test ends. A helper that cannot do its job ends the test as failed. */

/* This test's own folder, removed afterwards with all that it holds. */
const char *temp_folder(void);
/* A path in that folder. */
const char *temp_path(const char *name);
/* Writes a file in that folder, making the folders that `name` has, and returns its path. */
const char *temp_file(const char *name, const char *text);
const char *read_text(const char *path);

typedef struct {
    int status; /* 128 plus the signal, if one ended it */
    const char *out, *err;
} Ran;

/* The absolute path of `name` in the build folder that this test program belongs to. */
const char *built_path(const char *name);
/* `argv` ends with NULL and starts with the program, which is looked up in PATH.
 * `settings` is NULL, or "NAME=value" strings that end with NULL and are added to the environment. */
Ran run_program(const char *const *argv, const char *const *settings);
#define RUN_PROGRAM(...) run_program((const char *const[]){__VA_ARGS__, NULL}, NULL)
#define RUN_WARPSPIN(...) RUN_PROGRAM(built_path("warpspin"), __VA_ARGS__)
/* Starts a shell script in which the disk seems full. `make coverage` must not write its counts there, half-way. */
#define FILES_UP_TO(blocks) "export GCOV_PREFIX=/dev/null; ulimit -f " #blocks "; "

/* Assertions that show the values when they fail. A NULL text fails. A `part` may span the breaks with which a
 * text report fits its width. */
#define ASSERT_TEXT(text, expected) assert_text(text, expected, __FILE__, __LINE__)
#define ASSERT_CONTAINS(text, part) assert_contains(text, part, __FILE__, __LINE__)
#define ASSERT_NUMBER(number, expected) assert_number((long long)(number), (long long)(expected), __FILE__, __LINE__)
/* `text` equals the file at `path`. With WARPSPIN_UPDATE_GOLDEN=1 the file is rewritten first. */
#define ASSERT_GOLDEN(text, path) assert_golden(text, path, __FILE__, __LINE__)
/* Ends the test unless `condition` holds, and shows the error in `diag`. */
#define REQUIRE(condition)                                                                                             \
    ((condition) ? assert_number(1, 1, __FILE__, __LINE__) : abandon_test(#condition, __FILE__, __LINE__))

void assert_text(const char *text, const char *expected, const char *file, int line);
void assert_contains(const char *text, const char *part, const char *file, int line);
void assert_number(long long number, long long expected, const char *file, int line);
void assert_golden(const char *text, const char *path, const char *file, int line);
_Noreturn void abandon_test(const char *reason, const char *file, int line);

/* For tests/main.c: around each test. */
void harness_begin(Arena *arena, Diag *diag);
void harness_end(void);

#endif
