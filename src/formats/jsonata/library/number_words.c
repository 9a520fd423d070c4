/* Numbers in English words, written and read. */
#include "formats/jsonata/library/pictures.h"

typedef struct {
    double value;
    const char *cardinal, *ordinal;
} word;

/* In rising order. */
static const word words[] = {
    {0, "zero", "zeroth"},
    {1, "one", "first"},
    {2, "two", "second"},
    {3, "three", "third"},
    {4, "four", "fourth"},
    {5, "five", "fifth"},
    {6, "six", "sixth"},
    {7, "seven", "seventh"},
    {8, "eight", "eighth"},
    {9, "nine", "ninth"},
    {10, "ten", "tenth"},
    {11, "eleven", "eleventh"},
    {12, "twelve", "twelfth"},
    {13, "thirteen", "thirteenth"},
    {14, "fourteen", "fourteenth"},
    {15, "fifteen", "fifteenth"},
    {16, "sixteen", "sixteenth"},
    {17, "seventeen", "seventeenth"},
    {18, "eighteen", "eighteenth"},
    {19, "nineteen", "nineteenth"},
    {20, "twenty", "twentieth"},
    {30, "thirty", "thirtieth"},
    {40, "forty", "fortieth"},
    {50, "fifty", "fiftieth"},
    {60, "sixty", "sixtieth"},
    {70, "seventy", "seventieth"},
    {80, "eighty", "eightieth"},
    {90, "ninety", "ninetieth"},
    {100, "hundred", "hundredth"},
    {1e3, "thousand", "thousandth"},
    {1e6, "million", "millionth"},
    {1e9, "billion", "billionth"},
    {1e12, "trillion", "trillionth"},
};

void jn_write_words(jn_run *run, jn_writer *out, double number, bool ordinal)
{
    const word *largest = &words[MR_COUNT(words) - 1];
    while (largest->value > number)
        largest--;
    double rest = number - largest->value;
    if (largest->value >= 100) {
        double times = floor(number / largest->value);
        rest = number - times * largest->value;
        jn_write_words(run, out, times, false);
        jn_write_char(run, out, ' ');
    }
    jn_write(run, out, mr_str_from(ordinal && rest <= 0 ? largest->ordinal : largest->cardinal));
    if (rest <= 0)
        return;
    jn_spend(run, 1);
    jn_write(run, out, mr_str_from(largest->value < 100 ? "-" : rest < 100 ? " and " : ", "));
    jn_write_words(run, out, rest, ordinal);
}

static const word *find_word(mr_str text)
{
    for (size_t i = 0; i < MR_COUNT(words); i++) {
        if (mr_str_equal_nocase(text, mr_str_from(words[i].cardinal)) ||
            mr_str_equal_nocase(text, mr_str_from(words[i].ordinal)))
            return &words[i];
    }
    return NULL;
}

/* Takes the next word, and what parts it from the one after. */
static mr_str take_word(mr_str *text)
{
    mr_str taken = {text->ptr, 0};
    while (taken.len < text->len && g_ascii_isalpha(taken.ptr[taken.len]))
        taken.len++;
    *text = jn_after(*text, taken.len);
    while (text->len > 1 && (*text->ptr == ' ' || *text->ptr == ',' || *text->ptr == '-'))
        *text = jn_after(*text, 1);
    return taken;
}

bool jn_read_words(mr_str text, long double *number)
{
    long double terms[64]; /* To be added up. A scale multiplies the smaller ones before it. */
    size_t count = 0;
    while (text.len) {
        mr_str name = take_word(&text);
        if (count && text.len && mr_str_equal_nocase(name, MR_STR("and")))
            continue;
        const word *found = find_word(name);
        if (!found || count == MR_COUNT(terms))
            return false;
        long double term = found->value;
        if (term >= 100 && count) {
            long double times = terms[--count];
            while (count && terms[count - 1] < term)
                times += terms[--count];
            term *= times;
        }
        terms[count++] = term;
    }
    for (size_t i = 0; i < count; i++)
        *number += terms[i];
    return count > 0;
}
