/* Calling CLD2. */
#include "cld2.h"

#include <cstdio> /* CLD2's header uses FILE without including it. */

#include <cld2/public/compact_lang_det.h>

mr_cld2_result mr_cld2_detect(const char *text, int length)
{
    CLD2::Language languages[3];
    int percents[3];
    double scores[3];
    int letter_bytes;
    bool is_reliable;
    CLD2::ExtDetectLanguageSummary(text, length, true, nullptr, 0, languages, percents, scores,
                                   nullptr, &letter_bytes, &is_reliable);
    if (languages[0] == CLD2::UNKNOWN_LANGUAGE)
        return {};
    int rival_percent = 0;
    for (int i = 1; i < 3; i++)
        rival_percent += languages[i] == CLD2::UNKNOWN_LANGUAGE ? 0 : percents[i];
    return {CLD2::LanguageCode(languages[0]), percents[0], rival_percent};
}
