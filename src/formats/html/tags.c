/* How jsoup classes tags and attributes. */
#include "formats/html/tree.h"

/* In a list, a space comes before and after every name. */
static const struct {
    mr_html_namespace space;
    uint8_t traits;
    const char *names;
} classes[] = {
    {MR_HTML_IN_HTML, MR_TAG_BLOCK,
     " address applet article aside blockquote body caption center col colgroup dd details "
     "dialog dir div dl dt fieldset figcaption figure footer form frame frameset h1 h2 h3 h4 "
     "h5 h6 head header hgroup hr html li link listing main marquee menu meta nav noframes "
     "noscript ol p plaintext pre script search section style table tbody td template tfoot th "
     "thead title tr ul "},
    {MR_HTML_IN_HTML, MR_TAG_HOLDS_INLINE,
     " address h1 h2 h3 h4 h5 h6 li p pre script style td th title "},
    {MR_HTML_IN_HTML, MR_TAG_VOID,
     " area base basefont bgsound br col command device embed frame hr img input keygen link "
     "menuitem meta param source track wbr "},
    {MR_HTML_IN_HTML, MR_TAG_KEEPS_SPACE, " plaintext pre script textarea title "},
    {MR_HTML_IN_HTML, MR_TAG_HOLDS_DATA, " iframe noembed noframes script style xmp "},
    {MR_HTML_IN_HTML, MR_TAG_BREAK, " br "},
    {MR_HTML_IN_HTML, MR_TAG_PARTS_TEXT,
     " audio button canvas embed iframe img input meter object option output picture progress "
     "select textarea video "},
    {MR_HTML_IN_HTML, MR_TAG_KNOWN,
     " a abbr acronym b bdi bdo big cite code data datalist del dfn em font i ins kbd label "
     "legend map mark nobr optgroup q rb rp rt rtc ruby s samp slot small span strike strong "
     "sub summary sup time tt u var "},
    {MR_HTML_IN_SVG, MR_TAG_BLOCK, " femerge femergenode svg "},
    {MR_HTML_IN_SVG, MR_TAG_HOLDS_DATA, " script "},
    {MR_HTML_IN_SVG, MR_TAG_KNOWN, " text "},
    {MR_HTML_IN_MATHML, MR_TAG_BLOCK, " math "},
    {MR_HTML_IN_MATHML, MR_TAG_KNOWN, " mi mn mo msup mtext "},
};

static bool is_listed(const char *names, mr_str name)
{
    for (const char *word = names + 1, *end; (end = strchr(word, ' ')); word = end + 1) {
        if (mr_str_equal_nocase(mr_str_between(word, end), name))
            return true;
    }
    return false;
}

uint8_t mr_html_traits(mr_html_namespace space, mr_str name)
{
    uint8_t traits = 0;
    for (size_t i = 0; i < MR_COUNT(classes); i++) {
        if (classes[i].space == space && is_listed(classes[i].names, name))
            traits |= classes[i].traits | MR_TAG_KNOWN;
    }
    return traits;
}

bool mr_html_is_boolean_attribute(mr_str name)
{
    return is_listed(" allowfullscreen async autofocus checked compact declare default defer "
                     "disabled formnovalidate hidden inert ismap itemscope multiple muted nohref "
                     "noresize noshade novalidate nowrap open readonly required reversed seamless "
                     "selected sortable truespeed typemustmatch ",
                     name);
}
