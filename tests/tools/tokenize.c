/* usage: tokenize FOLDER [LIMIT]  For each line of JSON text, prints its [id, start, end] tokens.
 */
#include <stdio.h>
#include <stdlib.h>

#include "settings.h"
#include "tokenizer/tokenizer.h"

static mr_status print_tokens(const tokenizer *t, mr_arena *arena, mr_str line, size_t limit,
                              mr_error *err)
{
    const mr_value *text;
    token_list tokens;
    bool was_cut;
    MR_TRY(model_parse_json(arena, "the input", line, &text, err));
    MR_TRY(tokenize_start(t, arena, text_of(text), limit, &tokens, &was_cut, err));
    const token_list *parts[] = {&tokenizer_frame(t)->before, &tokens, &tokenizer_frame(t)->after};
    const char *separator = "";
    putchar('[');
    for (size_t part = 0; part < MR_COUNT(parts); part++) {
        for (size_t i = 0; i < parts[part]->count; i++, separator = ",") {
            token next = parts[part]->items[i];
            printf("%s[%d,%u,%u]", separator, next.id, next.origin.start, next.origin.end);
        }
    }
    puts("]");
    return MR_OK;
}

int main(int argc, char **argv)
{
    size_t limit = argc > 2 ? strtoul(argv[2], NULL, 10) : 1 << 24, capacity = 0;
    tokenizer *t;
    mr_error err;
    mr_status status = tokenizer_load(argc > 1 ? argv[1] : ".", &t, &err);
    mr_arena *arena = mr_arena_new();
    char *line = NULL;
    while (status == MR_OK && getline(&line, &capacity, stdin) > 0) {
        status = print_tokens(t, arena, mr_str_from(line), limit, &err);
        mr_arena_reset(arena);
    }
    if (status != MR_OK)
        (void)fprintf(stderr, "%s\n", err.message);
    if (t)
        tokenizer_free(t);
    free(line);
    mr_arena_free(arena);
    return status != MR_OK;
}
