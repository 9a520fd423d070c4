/* Turning pages into images, and images into text with the tesseract program. */
#ifndef MR_STAGES_EXTRACTION_OCR_H
#define MR_STAGES_EXTRACTION_OCR_H

#include "millrace/process.h"

#define MR_OCR_MODELS "TesseractOcr"

typedef struct {
    mr_str language;
    int64_t time_limit;
    int64_t memory_limit;
    const char *decoder;
    mr_cancel *cancel;
} mr_ocr;

typedef struct {
    int64_t x, y, width, height;
} mr_rectangle;

/* A byte of grey for each pixel. Free `file` afterwards. */
typedef struct {
    mr_buf file;
    const char *pixels; /* NULL when the file has no such page. */
    int64_t width, height;
} mr_page_image;

/* Pages count from 0. */
mr_status mr_ocr_render(const mr_ocr *ocr, mr_str file, bool is_pdf, int64_t page,
                        mr_page_image *image, mr_error *err);
/* Reads the part of `area` that is on the page. */
mr_status mr_ocr_read(const mr_ocr *ocr, const mr_page_image *image, mr_rectangle area,
                      mr_arena *arena, mr_str *text, mr_error *err);

#endif
