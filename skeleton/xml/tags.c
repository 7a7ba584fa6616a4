#include "skeleton/xml/tags.h"

#include "base/xml.h"

static void indent(const Tags *tags) { fprintf(tags->to, "%*s", 2 * tags->depth, ""); }

void tag_start(Tags *tags, const char *element) {
    if (tags->is_in_tag) fputs(">\n", tags->to);
    indent(tags);
    fprintf(tags->to, "<%s", element);
    tags->depth++;
    tags->is_in_tag = true;
}

void tag_end(Tags *tags, const char *element) {
    tags->depth--;
    if (tags->is_in_tag) {
        fputs("/>\n", tags->to);
    } else {
        indent(tags);
        fprintf(tags->to, "</%s>\n", element);
    }
    tags->is_in_tag = false;
}

void put_value(Tags *tags, const char *name, const char *value) {
    static const char special[] = "&<\"\t\n\r";
    static const char *const escapes[] = {"&amp;", "&lt;", "&quot;", "&#9;", "&#10;", "&#13;"};
    fprintf(tags->to, " %s=\"", name);
    while (*value) {
        size_t plain = strcspn(value, special);
        fwrite(value, 1, plain, tags->to);
        value += plain;
        if (*value) fputs(escapes[strchr(special, *value++) - special], tags->to);
    }
    fputc('"', tags->to);
}

void put_text(Tags *tags, const char *name, const char *text) {
    g_autofree char *value = xml_characters(text);
    put_value(tags, name, value);
}

void put_index(Tags *tags, const char *name, size_t index) { fprintf(tags->to, " %s=\"%zu\"", name, index); }

void put_field(Tags *tags, const Field *field, const void *record) {
    field_format(field, record, tags->value);
    (field->type == FIELD_TEXT ? put_text : put_value)(tags, field->name, tags->value->str);
}

void put_fields(Tags *tags, const Field *fields, const void *record, const void *defaults) {
    for (const Field *field = fields; field->name; field++)
        if (!field_is_default(field, record, defaults)) put_field(tags, field, record);
}
