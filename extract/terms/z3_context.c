#include "extract/terms/z3_context.h"

#include "base/supervisor.h"

#include <glib.h>

/* Z3's own handler exits with 1, which is the status of a violation. */
static void give_up(Z3_context z3, Z3_error_code code) {
    const char *message = Z3_get_error_msg(z3, code);
    if (code == Z3_MEMOUT_FAIL || strstr(message, "memory")) worker_out_of_memory();
    g_error("Z3 failed: %s", message);
}

Z3_context z3_open(Z3_solver *engine) {
    Z3_config config = Z3_mk_config();
    Z3_context z3 = config ? Z3_mk_context(config) : NULL;
    if (!z3) worker_out_of_memory();
    Z3_del_config(config);
    Z3_set_error_handler(z3, give_up);
    *engine = Z3_mk_simple_solver(z3);
    Z3_solver_inc_ref(z3, *engine);
    return z3;
}

void z3_close(Z3_context z3, Z3_solver engine) {
    Z3_solver_dec_ref(z3, engine);
    Z3_del_context(z3);
}

void z3_set_number(Z3_context z3, Z3_solver engine, const char *name, unsigned number) {
    Z3_params params = Z3_mk_params(z3);
    Z3_params_inc_ref(z3, params);
    Z3_params_set_uint(z3, params, Z3_mk_string_symbol(z3, name), number);
    /* Z3 would take Ctrl-C for itself, and only give up the one question. */
    Z3_params_set_bool(z3, params, Z3_mk_string_symbol(z3, "ctrl_c"), false);
    Z3_solver_set_params(z3, engine, params);
    Z3_params_dec_ref(z3, params);
}

void z3_limit_effort(Z3_context z3, Z3_solver engine, unsigned effort) { z3_set_number(z3, engine, "rlimit", effort); }
