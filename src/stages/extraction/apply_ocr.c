/* ApplyOCR: read the text in an image or a scanned PDF, whole or by regions. */
#include <glib.h>
#include <unistd.h>

#include "config/location.h"
#include "formats/pdf.h"
#include "millrace/json.h"
#include "millrace/text.h"
#include "stages/extraction/ocr.h"
#include "stages/files/file_field.h"

typedef struct {
    mr_rectangle area;
    mr_str dest;
} region;

typedef struct {
    mr_str name;
    mr_object_list regions;
} form_template;

typedef struct {
    mr_file_fields fields;
    mr_ocr ocr;
    mr_str all_dest;
    mr_object_list templates;
    const mr_value *pages;
    mr_str pages_field;
    mr_limits limits;
} apply_ocr;

#define PIXELS(key, least, text)                                                                   \
    {                                                                                              \
        .name = #key, .type = MR_OPT_INT, .required = true, .min = (least), .max = "2147483647",   \
        .help = (text), .offset = offsetof(region, area.key)                                       \
    }

static const mr_option region_options[] = {
    PIXELS(x, "-2147483648", "Pixels from the left edge. A PDF has 300 to the inch."),
    PIXELS(y, "-2147483648", "Pixels from the top edge."),
    PIXELS(width, "1", "Its width in pixels."),
    PIXELS(height, "1", "Its height in pixels."),
    {.name = "dest",
     .type = MR_OPT_FIELD,
     .required = true,
     .help = "Field that its text is appended to.",
     .offset = offsetof(region, dest)},
    {0},
};

static const mr_option template_options[] = {
    {.name = "name",
     .type = MR_OPT_STRING,
     .required = true,
     .help = "What `pages` calls it.",
     .offset = offsetof(form_template, name)},
    {.name = "regions",
     .type = MR_OPT_OBJECT_LIST,
     .required = true,
     .options = region_options,
     .item_size = sizeof(region),
     .help = "The rectangles to read. They are clipped to the page.",
     .offset = offsetof(form_template, regions)},
    {0},
};

static const mr_option options[] = {
    {.name = "lang",
     .type = MR_OPT_STRING,
     .required = true,
     .non_empty = true,
     .help = "The language, such as `eng` or `eng+deu`. Its model is " MR_OCR_MODELS
             "/LANG.traineddata, under the working folder.",
     .offset = offsetof(apply_ocr, ocr.language)},
    {.name = "pathField",
     .type = MR_OPT_FIELD,
     .required = true,
     .help = "Field that holds the location of a PDF or an image.",
     .offset = offsetof(apply_ocr, fields.path_field)},
    {.name = "extractAllDest",
     .type = MR_OPT_FIELD,
     .help = "Field to overwrite with the text of each page.",
     .offset = offsetof(apply_ocr, all_dest)},
    {.name = "extractionTemplates",
     .type = MR_OPT_OBJECT_LIST,
     .options = template_options,
     .item_size = sizeof(form_template),
     .help = "Layouts of forms.",
     .offset = offsetof(apply_ocr, templates)},
    {.name = "pages",
     .type = MR_OPT_MAP,
     .help = "Page numbers, from 0, each with the name of its template.",
     .offset = offsetof(apply_ocr, pages)},
    {.name = "pagesField",
     .type = MR_OPT_FIELD,
     .help = "Field that holds such a map as JSON. It overrides `pages` page by page.",
     .offset = offsetof(apply_ocr, pages_field)},
    {.name = "pageTimeout",
     .type = MR_OPT_DURATION,
     .default_value = "5m",
     .min = "1",
     .tuning = true,
     .help = "A document fails if a page takes longer to draw or to read.",
     .offset = offsetof(apply_ocr, ocr.time_limit)},
    {.name = "memoryLimit",
     .type = MR_OPT_SIZE,
     .default_value = "2GiB",
     .min = "32MiB",
     .tuning = true,
     .help = "Most memory for each process that draws or reads a page.",
     .offset = offsetof(apply_ocr, ocr.memory_limit)},
    {0},
};

static bool read_page_number(mr_arena *arena, mr_str key, int64_t *page)
{
    return g_ascii_string_to_signed(mr_arena_copy(arena, key).ptr, 10, INT32_MIN, INT32_MAX, page,
                                    NULL);
}

static void prepare(void *self, mr_setup *setup)
{
    apply_ocr *stage = self;
    mr_arena *arena = mr_setup_arena(setup);
    if ((stage->pages || stage->pages_field.ptr) && !mr_setup_has(setup, "extractionTemplates"))
        mr_setup_error(setup, NULL, "pages and pagesField need extractionTemplates");
    for (size_t i = 0; i < mr_value_member_count(stage->pages); i++) {
        mr_str key = mr_value_member_name(stage->pages, i);
        if (!read_page_number(arena, key, &(int64_t){0}))
            mr_setup_error(setup, "pages", "'%.*s' is not a page number", MR_STR_ARG(key));
    }
    g_auto(GStrv) languages = g_strsplit(stage->ocr.language.ptr, "+", -1);
    for (char **language = languages; *language; language++) {
        const char *model = mr_arena_printf(arena, MR_OCR_MODELS "/%s.traineddata", *language).ptr;
        if (access(model, R_OK) != 0)
            mr_setup_error(setup, "lang",
                           "cannot read %s; " MR_OCR_MODELS
                           " can be a link to Tesseract's tessdata folder",
                           model);
    }
    stage->ocr.decoder = mr_module_file(arena, "millrace-image");
    stage->fields.stores = mr_setup_stores(setup);
    stage->limits = *mr_setup_limits(setup);
}

static mr_status start(void *self, mr_run *run, size_t worker, mr_error *err)
{
    apply_ocr *stage = self;
    stage->ocr.cancel = stage->fields.cancel = mr_run_cancel(run);
    return MR_OK;
}

typedef struct {
    const apply_ocr *stage;
    mr_doc *doc;
    mr_str bytes;
    bool is_pdf;
} scan;

/* Adds the text of each region to `texts`, or nothing if there is no such page. */
static mr_status read_page(const scan *file, int64_t page, const region *regions, size_t count,
                           mr_builder *texts, mr_error *err)
{
    mr_page_image image;
    mr_status status =
        mr_ocr_render(&file->stage->ocr, file->bytes, file->is_pdf, page, &image, err);
    for (size_t i = 0; status == MR_OK && image.pixels && i < count; i++) {
        mr_str text;
        status = mr_ocr_read(&file->stage->ocr, &image, regions[i].area, texts->arena, &text, err);
        mr_builder_add_text(texts, text);
    }
    mr_buf_free(&image.file);
    return status == MR_OK ? MR_OK : mr_error_prefix(err, "page %" G_GINT64_FORMAT, page);
}

static mr_status read_all(const scan *file, mr_error *err)
{
    static const region whole = {{0, 0, INT32_MAX, INT32_MAX}};
    mr_builder texts = {mr_doc_arena(file->doc)};
    for (size_t page = 0; texts.count == page; page++)
        MR_TRY(read_page(file, (int64_t)page, &whole, 1, &texts, err));
    return mr_doc_update(file->doc, file->stage->all_dest, MR_UPDATE_OVERWRITE,
                         mr_builder_array(&texts), err);
}

static const form_template *find_template(const apply_ocr *stage, mr_str name)
{
    const form_template *templates = stage->templates.items;
    for (size_t i = stage->templates.count; i-- > 0;) {
        if (mr_str_equal(templates[i].name, name))
            return &templates[i];
    }
    return NULL;
}

static mr_status apply_template(const scan *file, mr_str key, mr_str name, mr_error *err)
{
    mr_builder texts = {mr_doc_arena(file->doc)};
    const form_template *form = find_template(file->stage, name);
    int64_t page;
    if (!form) {
        mr_log(MR_LOG_WARN, "ApplyOCR", "No template is named '%s'.", mr_text_excerpt(name).text);
        return MR_OK;
    }
    const region *regions = form->regions.items;
    if (read_page_number(texts.arena, key, &page))
        MR_TRY(read_page(file, page, regions, form->regions.count, &texts, err));
    if (texts.count < form->regions.count)
        mr_log(MR_LOG_WARN, "ApplyOCR", "The file has no page '%s'.", mr_text_excerpt(key).text);
    const mr_value *values = mr_builder_array(&texts);
    for (size_t i = 0; i < mr_value_count(values); i++)
        MR_TRY(mr_doc_set_or_add(file->doc, regions[i].dest, mr_value_at(values, i), err));
    return MR_OK;
}

static const mr_value *pages_of(const apply_ocr *stage, mr_doc *doc)
{
    mr_arena *arena = mr_doc_arena(doc);
    const mr_value *own = stage->pages_field.ptr ? mr_doc_first(doc, stage->pages_field) : NULL;
    mr_json_scan limits = {.max_depth = (size_t)stage->limits.max_depth};
    mr_error ignored;
    if (own && mr_value_kind(own) != MR_OBJECT &&
        (mr_json_parse(arena, mr_value_text(own, arena), &limits, &own, &ignored) != MR_OK ||
         mr_value_kind(own) != MR_OBJECT)) {
        mr_log(MR_LOG_WARN, "ApplyOCR", "Field '%s' is not a JSON object.", stage->pages_field.ptr);
        own = NULL;
    }
    mr_builder merged = {arena};
    const mr_value *maps[] = {stage->pages, own};
    for (size_t map = 0; map < MR_COUNT(maps); map++) {
        for (size_t i = 0; i < mr_value_member_count(maps[map]); i++)
            mr_builder_add_member(&merged, mr_value_member_name(maps[map], i),
                                  mr_value_member_at(maps[map], i));
    }
    return mr_builder_object(&merged);
}

static mr_status read_file(const apply_ocr *stage, mr_doc *doc, mr_input *input, uint64_t size,
                           mr_error *err)
{
    scan file = {stage, doc};
    MR_TRY(mr_input_read_all(input, size, &stage->limits, &file.bytes, err));
    const char *dot = strrchr(mr_input_name(input), '.');
    file.is_pdf = mr_str_starts_with(file.bytes, MR_STR("%PDF-")) ||
                  (dot && g_ascii_strcasecmp(dot, ".pdf") == 0);
    if (file.is_pdf)
        MR_TRY(mr_pdf_check_whole(file.bytes, err));
    if (stage->all_dest.ptr)
        MR_TRY(read_all(&file, err));
    const mr_value *pages = pages_of(stage, doc);
    for (size_t i = 0; i < mr_value_member_count(pages); i++)
        MR_TRY(apply_template(&file, mr_value_member_name(pages, i),
                              mr_value_text(mr_value_member_at(pages, i), mr_doc_arena(doc)), err));
    return MR_OK;
}

static mr_status process(void *self, mr_doc *doc, mr_error *err)
{
    const apply_ocr *stage = self;
    mr_origin origin = {0};
    MR_TRY(mr_file_fields_location(&stage->fields, doc, &origin.name, err));
    if (!origin.name) {
        mr_log(MR_LOG_WARN, "ApplyOCR", "The document has no field '%s'.",
               stage->fields.path_field.ptr);
        return MR_OK;
    }
    mr_input *input;
    uint64_t size;
    mr_status status =
        mr_file_fields_open(&stage->fields, &origin, mr_doc_arena(doc), &input, &size, err);
    /* A store that is down must not pass for a file that is missing. */
    if (status == MR_ERR_DOCUMENT && !mr_location_remote_scheme(origin.name)) {
        mr_log(MR_LOG_WARN, "ApplyOCR", "%s", err->message);
        return MR_OK;
    }
    MR_TRY(status);
    status = read_file(stage, doc, input, size, err);
    mr_input_close(input);
    return status == MR_OK ? MR_OK : mr_error_prefix(err, "%s", origin.name);
}

const mr_stage_def mr_stage_apply_ocr = {
    .component =
        {
            MR_STAGE_ABI,
            .name = "ApplyOCR",
            .summary = "Read the text of an image or a scanned PDF with Tesseract, whole or by the "
                       "regions of a form.",
            .example = "lang: eng, pathField: file_path, extractAllDest: text",
            .options = options,
            .size = sizeof(apply_ocr),
            .prepare = prepare,
        },
    .start = start,
    .process = process,
};
