#include "base/diag.h"

#include <glib.h>

#define AFTER_PLACE ": error: "

bool diag_error(Diag *diag, Loc loc, const char *format, ...) {
    if (diag->failed) return false;
    g_autoptr(GString) text = g_string_new(loc.file ? loc.file : "warpspin");
    if (loc.line > 0) g_string_append_printf(text, ":%d", loc.line);
    if (loc.line > 0 && loc.column > 0) g_string_append_printf(text, ":%d", loc.column);
    g_string_append(text, AFTER_PLACE);
    va_list arguments;
    va_start(arguments, format);
    g_string_append_vprintf(text, format, arguments);
    va_end(arguments);
    g_strlcpy(diag->text, text->str, sizeof diag->text);
    diag->failed = true;
    diag->is_limit = false;
    return false;
}

bool diag_limit(Diag *diag, const char *cause) {
    if (diag->failed) return false;
    diag_error(diag, NOWHERE, "%s", cause);
    diag->is_limit = true;
    return false;
}

const char *diag_cause(const Diag *diag) {
    const char *mark = strstr(diag->text, AFTER_PLACE);
    return mark ? mark + strlen(AFTER_PLACE) : diag->text;
}
