/* ChunkText: split a text into chunks, and attach each as a child. */
#include "stages/chunking/markdown.h"
#include "stages/chunking/merge.h"
#include "stages/chunking/sentences.h"
#include "stages/chunking/spaces.h"
#include "stages/common/regex_options.h"

enum {
    SENTENCE,
    PARAGRAPH,
    FIXED,
    CUSTOM,
    RECURSIVE,
    MARKDOWN,
};

enum {
    DEFAULT_BUDGET = 1000
};

static const char *const methods[] = {"sentence",  "paragraph", "fixed", "custom",
                                      "recursive", "markdown",  NULL};

typedef struct {
    mr_str source;
    mr_str dest;
    int method;
    mr_str pattern;
    int64_t length;
    mr_merge_rules merge;
    const mr_regex *regex;
    mr_matcher *matcher;
} chunk_text;

static const mr_option options[] = {
    {.name = "source",
     .type = MR_OPT_FIELD,
     .required = true,
     .help = "Field whose first value is split. A missing or blank one gives no chunks.",
     .offset = offsetof(chunk_text, source)},
    {.name = "dest",
     .type = MR_OPT_FIELD,
     .default_value = "text",
     .help = "Field of each child that holds its chunk.",
     .offset = offsetof(chunk_text, dest)},
    {.name = "chunkingMethod",
     .type = MR_OPT_CHOICE,
     .choices = methods,
     .default_value = "sentence",
     .lenient = true,
     .help = "How the text is split into pieces.",
     .offset = offsetof(chunk_text, method)},
    {.name = "regex",
     .type = MR_OPT_STRING,
     .help = "For `custom`: the regular expression to split at.",
     .offset = offsetof(chunk_text, pattern)},
    {.name = "lengthToSplit",
     .type = MR_OPT_INT,
     .help = "For `fixed`: the length of a piece. For `recursive` and `markdown`: the size budget "
             "of a piece, 1000 unless given.",
     .offset = offsetof(chunk_text, length)},
    {.type = MR_OPT_GROUP, .options = mr_merge_options, .offset = offsetof(chunk_text, merge)},
    {0},
};

static void prepare(void *self, mr_setup *setup)
{
    chunk_text *stage = self;
    mr_merge_prepare(&stage->merge, setup);
    if (mr_field_is_reserved(stage->dest))
        mr_setup_error(setup, "dest", "dest cannot be the reserved field '%s'", stage->dest.ptr);
    if (stage->method == FIXED && stage->length <= 0)
        mr_setup_error(setup, "chunkingMethod", "the fixed method needs a positive lengthToSplit");
    if (stage->length <= 0)
        stage->length = DEFAULT_BUDGET;
    if (stage->method == CUSTOM && stage->pattern.len == 0)
        mr_setup_error(setup, "chunkingMethod", "the custom method needs a regex");
    else if (stage->method == CUSTOM)
        stage->regex = mr_prepare_regex(setup, "regex", stage->pattern, (mr_regex_flags){0});
}

static mr_status start(void *self, mr_run *run, size_t worker, mr_error *err)
{
    chunk_text *stage = self;
    if (stage->regex)
        stage->matcher = mr_matcher_new(stage->regex);
    return MR_OK;
}

static mr_status stop(void *self, mr_error *err)
{
    chunk_text *stage = self;
    if (stage->matcher)
        mr_matcher_free(stage->matcher);
    return MR_OK;
}

static void add_unless_blank(mr_chunks *chunks, mr_str piece)
{
    if (!mr_text_is_blank(piece))
        mr_chunks_add(chunks, piece, NULL);
}

static void split_fixed(mr_str text, size_t length, mr_chunks *chunks)
{
    while (text.len) {
        mr_str piece = mr_utf16_prefix(text, length);
        mr_chunks_add(chunks, piece, NULL);
        text = (mr_str){text.ptr + piece.len, text.len - piece.len};
    }
}

static mr_status split(const chunk_text *stage, mr_str text, mr_chunks *chunks, mr_error *err)
{
    mr_packer packer = {chunks, (size_t)stage->length};
    mr_str_list pieces;
    switch (stage->method) {
    case FIXED:
        split_fixed(text, (size_t)stage->length, chunks);
        break;
    case CUSTOM:
        MR_TRY(mr_matcher_split(stage->matcher, text, &pieces, err));
        for (size_t i = 0; i < pieces.count; i++)
            add_unless_blank(chunks, pieces.items[i]);
        break;
    case RECURSIVE:
        mr_pack_text(&packer, text);
        break;
    case MARKDOWN:
        mr_pack_markdown(&packer, text);
        break;
    default:
        while (text.len)
            add_unless_blank(chunks, stage->method == SENTENCE ? mr_take_sentence(&text)
                                                               : mr_take_paragraph(&text));
    }
    mr_pack_flush(&packer);
    return MR_OK;
}

/* A place in the source, kept so that no offset is counted from the start again. */
typedef struct {
    const char *at;
    size_t offset;
} cursor;

static size_t offset_of(cursor *from, const char *at)
{
    if (at >= from->at)
        from->offset += mr_utf16_length(mr_str_between(from->at, at));
    else
        from->offset -= mr_utf16_length(mr_str_between(at, from->at));
    from->at = at;
    return from->offset;
}

static mr_str child_id(mr_arena *arena, mr_str parent_id, size_t number)
{
    char suffix[1 + MR_FORMAT_MAX] = "-";
    size_t length = 1 + mr_format_int(suffix + 1, (int64_t)number);
    return mr_arena_concat(arena, parent_id, (mr_str){suffix, length});
}

static void add_count(mr_builder *child, mr_str name, size_t count)
{
    mr_builder_add_member(child, name, mr_value_int(child->arena, (int64_t)count));
}

static void attach(const chunk_text *stage, mr_doc *doc, mr_str source, const mr_chunks *chunks)
{
    mr_arena *arena = mr_doc_arena(doc);
    mr_builder children = {arena};
    const mr_value *earlier = mr_doc_children(doc);
    for (size_t i = 0; i < mr_value_count(earlier); i++)
        mr_builder_add(&children, mr_value_at(earlier, i));

    const mr_value *parent_id = mr_value_string(arena, mr_doc_id(doc));
    cursor place = {source.ptr};
    for (size_t i = 0; i < chunks->count; i++) {
        mr_chunk chunk = chunks->items[i];
        mr_str text = mr_chunk_text(arena, chunk);
        mr_builder child = {arena};
        mr_builder_add_member(&child, MR_STR("id"),
                              mr_value_string(arena, child_id(arena, mr_doc_id(doc), i + 1)));
        mr_builder_add_member(&child, MR_STR("parent_id"), parent_id);
        add_count(&child, MR_STR("chunk_number"), i + 1);
        add_count(&child, MR_STR("total_chunks"), chunks->count);
        add_count(&child, MR_STR("offset"), offset_of(&place, chunk.slices[0].ptr));
        add_count(&child, MR_STR("length"), mr_utf16_length(text));
        mr_builder_add_member(&child, stage->dest, mr_value_string(arena, text));
        if (chunk.headings)
            mr_builder_add_member(&child, MR_STR("heading_path"), chunk.headings);
        mr_builder_add(&children, mr_builder_object(&child));
    }
    mr_doc_set_children(doc, mr_builder_array(&children));
}

static mr_status process(void *self, mr_doc *doc, mr_error *err)
{
    const chunk_text *stage = self;
    mr_str text = mr_doc_text(doc, stage->source);
    if (mr_text_is_blank(text))
        return MR_OK;
    mr_chunks chunks = {mr_doc_arena(doc)};
    MR_TRY(split(stage, text, &chunks, err));
    mr_merge_chunks(&stage->merge, &chunks);
    if (chunks.count)
        attach(stage, doc, text, &chunks);
    return MR_OK;
}

const mr_stage_def mr_stage_chunk_text = {
    .component =
        {
            MR_STAGE_ABI,
            .name = "ChunkText",
            .summary = "Split a text into chunks, and attach each to the document as a child.",
            .example = "source: body, chunkingMethod: sentence, chunksToMerge: 5, "
                       "chunksToOverlap: 1",
            .options = options,
            .size = sizeof(chunk_text),
            .prepare = prepare,
        },
    .start = start,
    .stop = stop,
    .process = process,
};
