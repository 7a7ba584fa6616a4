/* Three tests, from the surest to the weakest: the same source text, the same lines, the same signatures. Each pairs
 * what the one before has left. */
#include "review/pairing.h"

#include "reports/baseline.h"
#include "reports/wording.h"
#include "review/script.h"
#include "review/signature.h"
#include <glib.h>
#include <xxhash.h>

/* What is known of a finding. A hash is a sum over its sites, whose order may change. */
typedef struct {
    const Finding *finding;
    const char *key;    /* as in a baseline */
    const char *file;   /* its source; NULL if some line of it cannot be read */
    uint64_t quotes;    /* of the text of its lines there */
    uint64_t actions;   /* of what each site does */
    uint64_t ranks;     /* of which one each site is among those with its action */
    bool has_signature; /* those two are known */
    bool is_paired;
} Identity;
typedef VEC(Identity) Identities;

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

/* `what` tells of one collision among many, so it serves only where the skeleton does not show the action. */
static void add_site(Sources *sources, const Signatures *signatures, const Site *site, const char *what,
                     Identity *identity) {
    Arena *arena = sources->arena;
    Signature signature = signature_at(signatures, site);
    identity->actions += signature.action;
    /* The verb agrees with however many warps do it, which is no part of the finding. */
    if (!signature.has_run && what)
        identity->actions += (2 * route_hash(arena, site) + 1) * g_str_hash(agreeing(arena, "warps 0-1", what));
    const char *opcode = site->opcode ? site->opcode : "";
    uint64_t instruction = g_str_hash(arena_strndup(arena, opcode, strcspn(opcode, ".")));
    uint64_t quote = quote_hash(sources, site);
    if (!quote) identity->file = NULL;
    identity->quotes += instruction * quote;
    identity->ranks += instruction * ((uint64_t)signature.rank << 16 | signature.peers);
}

static Identity identify(Sources *sources, Version version, const Signatures *signatures, const Finding *finding) {
    Identity identity = {.finding = finding, .key = finding_fingerprint(sources, version.report, finding)};
    /* The use of an assumption is one finding, however many sites show it. */
    bool is_use_of_assumption = finding->severity == SEVERITY_WARNING && finding->assumption;
    identity.has_signature =
        is_use_of_assumption || version.skeleton || (!finding->sites.count && !finding->waiters.count);
    if (is_use_of_assumption) return identity;
    Chain chain = site_chain(sources->arena, finding_site(finding));
    if (chain.own.count) identity.file = chain.own.at[0]->file;
    VEC_EACH (site, finding->sites) add_site(sources, signatures, &site->site, site->what, &identity);
    VEC_EACH (waiter, finding->waiters) add_site(sources, signatures, &waiter->site, waiter->barrier, &identity);
    return identity;
}

static Identities identify_all(Arena *arena, Version version) {
    Sources sources = {.arena = arena};
    Signatures signatures = version.skeleton ? signatures_of(arena, version.skeleton) : (Signatures){0};
    Identities list = {0};
    VEC_EACH (finding, version.report->findings)
        VEC_PUSH(arena, list, identify(&sources, version, &signatures, finding));
    return list;
}

static bool rank_alike(const Identity *old, const Identity *new) {
    return old->has_signature && new->has_signature && old->ranks == new->ranks;
}

/* The message of a race depends on which side SPIN held back, and says no more than its sites do. */
static bool say_the_same(const Finding *old, const Finding *new) {
    bool is_same_rule = old->kind == new->kind && old->severity == new->severity && old->assumption == new->assumption;
    bool sites_tell = old->severity == SEVERITY_ERROR && old->sites.count > 1;
    return is_same_rule && (sites_tell || g_str_equal(old->message, new->message));
}

/* Text proves nothing where one file has to stand for both versions. */
static bool have_same_text(const Identity *old, const Identity *new) {
    if (!old->file || !new->file || g_str_equal(old->file, new->file)) return false;
    if (g_str_equal(old->key, new->key)) return true;
    return say_the_same(old->finding, new->finding) && (old->quotes == new->quotes);
}

/* Equal line numbers alone can be chance. */
static bool have_same_lines(const Identity *old, const Identity *new) {
    return g_str_equal(old->key, new->key) && rank_alike(old, new);
}

/* For where lines have shifted and the old source is gone, or a site's own line was edited. */
static bool do_the_same(const Identity *old, const Identity *new) {
    return say_the_same(old->finding, new->finding) && rank_alike(old, new) && (old->actions == new->actions);
}

static void pair_where(bool (*are_same)(const Identity *, const Identity *), Identities olds, Identities news,
                       Indexes partners) {
    VEC_EACH (new, news)
        VEC_EACH (old, olds) {
            if (old->is_paired || new->is_paired || !are_same(old, new)) continue;
            old->is_paired = true;
            new->is_paired = true;
            partners.at[new - news.at] = (uint32_t)(old - olds.at) + 1;
        }
}

Indexes pair_findings(Arena *arena, Version old, Version new) {
    Identities olds = identify_all(arena, old);
    Identities news = identify_all(arena, new);
    Indexes partners = {NEW_ARRAY(arena, uint32_t, news.count), news.count, news.count};
    pair_where(have_same_text, olds, news, partners);
    pair_where(have_same_lines, olds, news, partners);
    pair_where(do_the_same, olds, news, partners);
    return partners;
}
