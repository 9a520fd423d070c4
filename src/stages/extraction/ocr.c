#include "stages/extraction/ocr.h"

#include <glib.h>

#include "formats/pdf.h"

#define DOTS_PER_INCH "300"

static mr_process_spec limited(const mr_ocr *ocr, const char *const *arguments, mr_str input)
{
    /* Workers already fill the cores, and tesseract's own threads spin as they wait. */
    static const char *const environment[] = {"OMP_THREAD_LIMIT=1", NULL};
    return (mr_process_spec){arguments,
                             environment,
                             input,
                             .time_limit = ocr->time_limit,
                             .memory_limit = ocr->memory_limit,
                             .reply_limit = (size_t)ocr->memory_limit / 4,
                             .cancel = ocr->cancel};
}

static mr_status find_pixels(mr_page_image *image, mr_error *err)
{
    mr_buf_put(&image->file, '\0');
    char *p = image->file.data + MIN(strlen("P5"), image->file.len - 1);
    image->width = g_ascii_strtoll(p, &p, 10);
    image->height = g_ascii_strtoll(p, &p, 10);
    g_ascii_strtoll(p, &p, 10);
    int64_t length = image->file.data + image->file.len - p - 2;
    /* pdftoppm gives one pixel for a page that it has no room to draw. */
    if (image->width <= 0 || image->height <= 0 || length / image->width != image->height ||
        length == 1)
        return mr_fail(err, MR_ERR_DOCUMENT,
                       "it is too large to draw (memoryLimit), or has no area");
    image->pixels = p + 1;
    return MR_OK;
}

mr_status mr_ocr_render(const mr_ocr *ocr, mr_str file, bool is_pdf, int64_t page,
                        mr_page_image *image, mr_error *err)
{
    *image = (mr_page_image){0};
    if (page < 0 || page >= INT32_MAX)
        return MR_OK;
    g_autofree char *number = g_strdup_printf("%" G_GINT64_FORMAT, page + is_pdf);
    const char *drawing[] = {"pdftoppm", "-gray", "-cropbox", "-r",         DOTS_PER_INCH, "-f",
                             number,     "-l",    number,     "/dev/stdin", NULL};
    const char *decoding[] = {ocr->decoder, number, NULL};
    mr_process_spec spec = limited(ocr, is_pdf ? drawing : decoding, file);
#ifdef MR_SANITIZED /* Sanitizers reserve terabytes. */
    spec.memory_limit *= is_pdf;
#endif
    mr_status status = (is_pdf ? mr_pdf_run : mr_process_run)(&spec, &image->file, err);
    if (status == MR_ERR_DOCUMENT && page > 0 && strstr(err->message, "Wrong page range"))
        return MR_OK;
    return status == MR_OK && (image->file.len || is_pdf) ? find_pixels(image, err) : status;
}

mr_status mr_ocr_read(const mr_ocr *ocr, const mr_page_image *image, mr_rectangle area,
                      mr_arena *arena, mr_str *text, mr_error *err)
{
    int64_t left = MAX(area.x, 0);
    int64_t top = MAX(area.y, 0);
    int64_t width = MIN(area.x + area.width, image->width) - left;
    int64_t height = MIN(area.y + area.height, image->height) - top;
    *text = MR_STR("");
    if (width <= 0 || height <= 0)
        return MR_OK;
    /* It is given only pixels: tesseract takes a file that is no image for a list of paths. */
    mr_buf cut = {0};
    mr_buf_printf(&cut, "P5\n%" G_GINT64_FORMAT " %" G_GINT64_FORMAT "\n255\n", width, height);
    for (int64_t y = top; y < top + height; y++)
        mr_buf_append(&cut, (mr_str){image->pixels + y * image->width + left, (size_t)width});
    const char *arguments[] = {
        "tesseract",       "stdin", "stdout", "--tessdata-dir", MR_OCR_MODELS, "-l",
        ocr->language.ptr, "--psm", "4",      "--dpi",          DOTS_PER_INCH, "-c",
        "page_separator=", NULL};
    mr_process_spec spec = limited(ocr, arguments, mr_buf_str(&cut));
    mr_buf output = {0};
    mr_status status = mr_process_run(&spec, &output, err);
    g_autofree char *valid = g_utf8_make_valid(mr_buf_str(&output).ptr, (gssize)output.len);
    *text = mr_arena_copy(arena, mr_str_from(valid));
    mr_buf_free(&output);
    mr_buf_free(&cut);
    return status == MR_ERR_FATAL ? mr_error_prefix(err, "OCR needs the package tesseract-ocr")
                                  : status;
}
