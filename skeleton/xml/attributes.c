/* Takes the attributes of an element, and says what is wrong with them. */
#include "skeleton/xml/reading.h"

bool parse_field(Reading *reading, const XmlElement *element, const Field *field, const char *text, void *record) {
    return field_parse(reading->arena, field, text, record) ||
           FAIL("has %s=\"%s\", but that takes %s", field->name, text, field_expectation(reading->scratch, field));
}

bool take_fields(Reading *reading, XmlElement *element, const Field *fields, void *record) {
    for (const Field *field = fields; field->name; field++) {
        const char *text = xml_take(element, field->name);
        if (!text && field->required) return FAIL("needs the attribute %s", field->name);
        if (text && !parse_field(reading, element, field, text, record)) return false;
    }
    return true;
}

bool take_number(Reading *reading, XmlElement *element, const char *name, int64_t least, int64_t most,
                 uint32_t *number) {
    const Field fields[] = {{name, 0, sizeof *number, FIELD_NUMBER, least, most, .required = true}, {0}};
    return take_fields(reading, element, fields, number);
}

bool declare(Reading *reading, XmlElement *element, Ids *ids) {
    const char *id = xml_take(element, "id");
    if (!id) return FAIL("needs the attribute %s", "id");
    uint32_t *slot = map_slot(reading->scratch, &ids->index, id, strlen(id));
    if (*slot) return FAIL("repeats the id \"%s\"", id);
    *slot = ++ids->count;
    return true;
}

bool take_reference(Reading *reading, XmlElement *element, const char *name, const Ids *ids, bool required,
                    uint32_t *number) {
    const char *id = xml_take(element, name);
    *number = id ? map_get(&ids->index, id, strlen(id)) : 0;
    if (!id) return !required || FAIL("needs the attribute %s", name);
    return *number || FAIL("has %s=\"%s\", but no <%s> before it has that id", name, id, ids->noun);
}
