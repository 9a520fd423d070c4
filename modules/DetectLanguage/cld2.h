/* The Compact Language Detector, for C. */
#ifndef MR_MODULES_CLD2_H
#define MR_MODULES_CLD2_H

#ifdef __cplusplus
extern "C" {
#endif

enum {
    MR_CLD2_PADDING = 8 /* CLD2 reads a little past the end of a text. */
};

typedef struct {
    const char *code;  /* NULL when no language is recognised. */
    int percent;       /* Of the text's letters. */
    int rival_percent; /* In the next two languages. The rest is not recognised. */
} mr_cld2_result;

/* The main language of valid UTF-8, which MR_CLD2_PADDING zero bytes must follow. */
mr_cld2_result mr_cld2_detect(const char *text, int length);

#ifdef __cplusplus
}
#endif

#endif
