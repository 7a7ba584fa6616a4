#include "tests/oracle_knowledge.h"

void join_facts(Facts *into, const Facts *from) {
    for (Fact fact = 0; fact < FACTS; fact++) into->of[fact] |= from->of[fact];
}

void learn_complete(Facts *facts, Events events) {
    for (Fact fact = 0; fact <= IS_ORDERED; fact++) facts->of[fact] |= events;
}

/* What is left of a message that passes a scope which is too narrow. */
static Facts narrowed(Facts message, Link link) {
    if (link.scope >= link.distance) return message;
    if (!link.is_lenient) return (Facts){.of[HAS_HAPPENED] = message.of[HAS_HAPPENED]};
    message.of[IS_PUBLISHED] = message.of[IS_ORDERED] = message.of[IS_FLUSHED] = 0;
    return message;
}

Facts release_from(const View *view, Link link) {
    Facts message = link.relaxed ? view->fenced[link.distance] : view->now;
    message.of[HAS_HAPPENED] = view->now.of[HAS_HAPPENED];
    return narrowed(message, link);
}

void acquire_into(View *view, Facts message, Link link) {
    view->now.of[HAS_HAPPENED] |= message.of[HAS_HAPPENED];
    view->now.of[IS_PUBLISHED] |= message.of[IS_PUBLISHED];
    message = narrowed(message, link);
    join_facts(link.relaxed ? &view->heard[link.distance] : &view->now, &message);
}

void fence_view(View *view, Distance scope) {
    for (Distance distance = 0; distance <= scope; distance++) {
        join_facts(&view->now, &view->heard[distance]);
        view->heard[distance] = (Facts){0};
    }
    for (Distance distance = 0; distance <= scope; distance++) view->fenced[distance] = view->now;
}
