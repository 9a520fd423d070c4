/* Mostly English, with the commonest abbreviations of its neighbours. */
#include "stages/chunking/lexicon.h"

#include <glib.h>
#include <pthread.h>

static const struct {
    unsigned role;
    const char *words;
} lists[] = {
    {MR_WORD_LEADS, "mr mrs messrs mme mlle dr drs prof mt sra srta hr e.g i.e eg cf viz vs "
                    "z.b d.h bzw vgl p.ex"},
    {MR_WORD_ABBREVIATES,
     "etc al inc ltd co corp bros llc plc dept univ assn inst govt intl natl jr sr esq ms st ste "
     "ave blvd rd hwy ft apt gen col maj capt lt sgt cpl pvt adm cmdr gov sen rep pres rev hon fr "
     "supt insp det atty asst approx appt ca est esp excl incl misc resp ibid ed eds trans "
     "jan feb apr jun jul aug sep sept oct nov dec mon tue tues thu thur thurs fri "
     "calif fla conn mich minn tenn ariz colo oz lb lbs pt qt gal sq yd yr yrs hrs mins "
     "tsp tbsp usw ggf evtl inkl"},
    {MR_WORD_NUMBERS,
     "no nos nr p pp fig figs eq eqs eqn vol vols ch chap sec sect art para ref refs tab ex ext "
     "tel op ver max min mar abs step page chapter section figure table version number part"},
    {MR_WORD_STARTS,
     "a an the this that these those there here i he she it we they you his her its our their my "
     "your what when where which who why how is are was were do does did has have had can could "
     "would should but and or so yet if as at in on for from by with to after before although "
     "though because since while however then now also thus instead meanwhile some many most all "
     "each both such not please let see"},
};

enum {
    SLOT_BITS = 11,
    LONGEST_WORD = 10,
};

static struct slot {
    uint64_t key;
    unsigned roles;
} slots[1 << SLOT_BITS];

/* Five bits a character, which also folds its case. 0 for what cannot be in the lists. */
static uint64_t key_of(mr_str word)
{
    uint64_t key = 0;
    if (word.len > LONGEST_WORD)
        return 0;
    for (size_t i = 0; i < word.len; i++) {
        char c = word.ptr[i];
        if (c != '.' && !g_ascii_isalpha(c))
            return 0;
        key = key << 5 | (c == '.' ? 31 : c & 31);
    }
    return key;
}

static struct slot *slot_of(uint64_t key)
{
    size_t at = key * 0x9E3779B97F4A7C15U >> (64 - SLOT_BITS);
    while (slots[at].key && slots[at].key != key)
        at = (at + 1) % MR_COUNT(slots);
    return &slots[at];
}

static void fill_slots(void)
{
    for (size_t i = 0; i < MR_COUNT(lists); i++) {
        for (const char *p = lists[i].words; *p; p += *p == ' ') {
            mr_str word = {p, strcspn(p, " ")};
            struct slot *slot = slot_of(key_of(word));
            *slot = (struct slot){key_of(word), slot->roles | lists[i].role};
            p += word.len;
        }
    }
}

unsigned mr_word_roles(mr_str word)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_slots);
    return slot_of(key_of(word))->roles;
}
