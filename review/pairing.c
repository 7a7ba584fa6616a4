#include "review/pairing.h"

#include "reports/baseline.h"
#include "reports/wording.h"
#include "review/protocol.h"
#include "review/standing.h"
#include <glib.h>
#include <xxhash.h>

/* What is known of a finding. A hash is a sum over its sites, whose order may change. */
typedef struct {
    const Finding *finding;
    const char *key;   /* as in a baseline */
    const char *file;  /* its source; NULL if some line of it cannot be read */
    uint64_t quotes;   /* of the text of its lines there */
    uint64_t deeds;    /* of what each site does */
    uint64_t ranks;    /* of which one each site is among those with its deed */
    bool has_standing; /* those two are known */
    bool is_paired;
} Traits;
typedef VEC(Traits) TraitsList;

/* Of the text of the site's own lines, each with the number of equal ones above it. 0 if one cannot be read. */
static uint64_t quote_hash(Sources *sources, const Site *site) {
    Chain chain = site_chain(sources->arena, site);
    uint64_t hash = 0;
    VEC_EACH (frame, chain.own) {
        const char *text = source_text(sources, (*frame)->file, (*frame)->line);
        if (!text) return 0;
        hash = XXH3_64bits_withSeed(text, strlen(text), hash + source_repeats(sources, (*frame)->file, (*frame)->line));
    }
    return hash;
}

/* `what` tells of one collision among many, so it serves only where the skeleton does not show the deed. */
static void add_site(Sources *sources, const Standings *standings, const Site *site, const char *what, Traits *traits) {
    Arena *arena = sources->arena;
    Standing standing = standing_at(standings, site);
    traits->deeds += standing.deed;
    /* The verb agrees with however many warps do it, which is no part of the finding. */
    if (!standing.has_run && what)
        traits->deeds += (2 * route_hash(arena, site) + 1) * g_str_hash(agreeing(arena, "warps 0-1", what));
    const char *opcode = site->opcode ? site->opcode : "";
    uint64_t instruction = g_str_hash(arena_strndup(arena, opcode, strcspn(opcode, ".")));
    uint64_t quote = quote_hash(sources, site);
    if (!quote) traits->file = NULL;
    traits->quotes += instruction * quote;
    traits->ranks += instruction * ((uint64_t)standing.rank << 16 | standing.peers);
}

static Traits traits_of(Sources *sources, Version version, const Standings *standings, const Finding *finding) {
    Traits traits = {.finding = finding, .key = finding_fingerprint(sources, version.report, finding)};
    /* A habit is one finding, however many sites show it. */
    bool is_habit = finding->severity == SEVERITY_WARNING && finding->assumption;
    traits.has_standing = is_habit || version.skeleton || (!finding->sites.count && !finding->waiters.count);
    if (is_habit) return traits;
    Chain chain = site_chain(sources->arena, finding_site(finding));
    if (chain.own.count) traits.file = chain.own.at[0]->file;
    VEC_EACH (site, finding->sites) add_site(sources, standings, &site->site, site->what, &traits);
    VEC_EACH (waiter, finding->waiters) add_site(sources, standings, &waiter->site, waiter->barrier, &traits);
    return traits;
}

static TraitsList traits_of_all(Arena *arena, Version version) {
    Sources sources = {.arena = arena};
    Standings standings = version.skeleton ? standings_of(arena, version.skeleton) : (Standings){0};
    TraitsList list = {0};
    VEC_EACH (finding, version.report->findings)
        VEC_PUSH(arena, list, traits_of(&sources, version, &standings, finding));
    return list;
}

static bool rank_alike(const Traits *old, const Traits *new) {
    return old->has_standing && new->has_standing && old->ranks == new->ranks;
}

/* The message of a race depends on which side SPIN held back, and says no more than its sites do. */
static bool say_the_same(const Finding *old, const Finding *new) {
    bool is_same_rule = old->kind == new->kind && old->severity == new->severity && old->assumption == new->assumption;
    bool sites_tell = old->severity == SEVERITY_ERROR && old->sites.count > 1;
    return is_same_rule && (sites_tell || g_str_equal(old->message, new->message));
}

/* Text proves nothing where one file has to stand for both versions. */
static bool have_same_text(const Traits *old, const Traits *new) {
    if (!old->file || !new->file || g_str_equal(old->file, new->file)) return false;
    return g_str_equal(old->key, new->key) || (old->quotes == new->quotes &&say_the_same(old->finding, new->finding));
}

/* Equal line numbers alone can be chance. */
static bool have_same_lines(const Traits *old, const Traits *new) {
    return g_str_equal(old->key, new->key) && rank_alike(old, new);
}

/* For where lines have shifted and the old source is gone, or a site's own line was edited. */
static bool do_the_same(const Traits *old, const Traits *new) {
    return say_the_same(old->finding, new->finding) && old->deeds == new->deeds &&rank_alike(old, new);
}

static void pair_where(bool (*are_same)(const Traits *, const Traits *), TraitsList olds, TraitsList news,
                       Indexes partners) {
    VEC_EACH (new, news)
        VEC_EACH (old, olds) {
            if (old->is_paired || new->is_paired || !are_same(old, new)) continue;
            old->is_paired = new->is_paired = true;
            partners.at[new - news.at] = (uint32_t)(old - olds.at) + 1;
        }
}

Indexes pair_findings(Arena *arena, Version old, Version new) {
    TraitsList olds = traits_of_all(arena, old), news = traits_of_all(arena, new);
    Indexes partners = {NEW_ARRAY(arena, uint32_t, news.count), news.count, news.count};
    pair_where(have_same_text, olds, news, partners);
    pair_where(have_same_lines, olds, news, partners);
    pair_where(do_the_same, olds, news, partners);
    return partners;
}
