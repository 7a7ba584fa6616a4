/* Running other programs. */
#include "base/child.h"
#include "tests/harness.h"

#include <glib.h>
#include <string.h>

TEST(a_long_log_keeps_its_start_and_its_end) {
    /* It goes on once the log has been cut. */
    const char *script = "echo first; yes | head -c 40M; "
                         "while [ $(wc -c < \"$0\") -gt 40000000 ]; do sleep 0.01; done; echo last";
    const char *log = temp_path("long.log");
    const char *argv[] = {"sh", "-c", script, log, NULL};
    g_auto(GStrv) environment = g_get_environ();
    Child child = {argv, .deadline = g_get_monotonic_time() + INT64_C(60) * G_USEC_PER_SEC};
    ChildResult result;
    REQUIRE(child_run_logged(arena, diag, child, (const char *const *)environment, log, &result));
    CU_ASSERT(result.succeeded);
    const char *text = read_text(log);
    CU_ASSERT(g_str_has_prefix(text, "first\n") && g_str_has_suffix(text, "last\n"));
    CU_ASSERT(strlen(text) < 40000000);
}
