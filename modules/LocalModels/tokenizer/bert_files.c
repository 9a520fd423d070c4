/* Older BERT models have vocab.txt and tokenizer_config.json in place of tokenizer.json. */
#include "millrace/json.h"
#include "parts.h"

static const char *truth(bool value)
{
    return value ? "true" : "false";
}

/* Writes each line with its number, and lists the special tokens among them in `added`. */
static void write_vocabulary(mr_buf *out, mr_buf *added, mr_str lines)
{
    static const char *const special[] = {"[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", NULL};
    const char *end = lines.ptr + lines.len;
    size_t id = 0;
    for (const char *line = lines.ptr; line < end; id++) {
        size_t length = strcspn(line, "\r\n");
        mr_buf_append(out, id ? MR_STR(",") : MR_STR(""));
        mr_json_write_string(out, (mr_str){line, length});
        mr_buf_printf(out, ":%zu", id);
        for (const char *const *name = special; *name; name++) {
            if (mr_str_equal((mr_str){line, length}, mr_str_from(*name)))
                mr_buf_printf(added, "%s{\"id\":%zu,\"content\":\"%s\",\"normalized\":false}",
                              added->len ? "," : "", id, *name);
        }
        line += length + (strncmp(line + length, "\r\n", 2) == 0 ? 2 : 1);
    }
}

static void write_added_tokens(mr_buf *added, const mr_value *ids)
{
    for (size_t i = 0; i < mr_value_member_count(ids); i++) {
        mr_buf_printf(added, "%s{\"id\":%" G_GINT64_FORMAT ",\"content\":", added->len ? "," : "",
                      mr_value_as_int(mr_value_member_at(ids, i)));
        mr_json_write_string(added, mr_value_member_name(ids, i));
        mr_buf_put(added, '}');
    }
}

mr_status describe_bert_tokenizer(mr_arena *arena, const char *folder, const mr_value **json,
                                  mr_error *err)
{
    mr_str lines;
    const mr_value *config, *added_ids;
    MR_TRY(model_read_text(arena, folder, "vocab.txt", &lines, err));
    MR_TRY(model_read_json(arena, folder, "tokenizer_config.json", &config, err));
    MR_TRY(model_read_json(arena, folder, "added_tokens.json", &added_ids, err));
    if (!lines.ptr)
        return MR_OK;
    mr_str class = setting_text(config, "tokenizer_class");
    if (class.len && !g_regex_match_simple("^(Bert|DistilBert|Electra)Tokenizer(Fast)?$",
                                           mr_arena_copy(arena, class).ptr, 0, 0))
        return refuse_tokenizer_part("class, without a tokenizer.json,", class, err);

    bool lowers = setting_bool(config, "do_lower_case", true);
    mr_buf out = {0}, added = {0};
    mr_buf_printf(&out,
                  "{\"normalizer\":{\"type\":\"BertNormalizer\",\"lowercase\":%s,"
                  "\"strip_accents\":%s,\"handle_chinese_chars\":%s},"
                  "\"pre_tokenizer\":{\"type\":\"BertPreTokenizer\"},"
                  "\"post_processor\":{\"type\":\"BertProcessing\","
                  "\"cls\":[\"[CLS]\"],\"sep\":[\"[SEP]\"]},"
                  "\"model\":{\"type\":\"WordPiece\",\"unk_token\":\"[UNK]\","
                  "\"continuing_subword_prefix\":\"##\",\"vocab\":{",
                  truth(lowers), truth(setting_bool(config, "strip_accents", lowers)),
                  truth(setting_bool(config, "tokenize_chinese_chars", true)));
    write_vocabulary(&out, &added, lines);
    write_added_tokens(&added, added_ids);
    mr_buf_printf(&out, "}},\"added_tokens\":[%.*s]}", MR_STR_ARG(mr_buf_str(&added)));
    mr_str text = mr_arena_copy(arena, mr_buf_str(&out));
    mr_buf_free(&out);
    mr_buf_free(&added);
    return model_parse_json(arena, "vocab.txt", text, json, err);
}
