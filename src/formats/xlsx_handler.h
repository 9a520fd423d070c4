/*
 * XLSXFileHandler, and what it and its child, millrace-extract, say to each other.
 *
 * The handler sends the file in any number of messages, and an empty one. Each message of the reply
 * starts with a byte that tells its kind.
 */
#ifndef MR_FORMATS_XLSX_HANDLER_H
#define MR_FORMATS_XLSX_HANDLER_H

#include "millrace/handler.h"

#define MR_SHEETS_WORD "sheets"

enum {
    MR_SHEETS_MODE = 2, /* The child's arguments, after MR_VERSION. This one is MR_SHEETS_WORD. */
    MR_SHEETS_MAX_DEPTH,
    MR_SHEETS_FORMATTED, /* "true" or "false" */
    MR_SHEETS_NAMES,     /* All the rest. */
};

enum {
    MR_SHEETS_START = 'S', /* A sheet, and its name. Its rows follow, and an end or a fault. */
    MR_SHEETS_ROWS = 'R',  /* Some whole rows, as CSV. */
    MR_SHEETS_END = 'E',   /* Of the sheet or, outside one, of the file. */
    MR_SHEETS_FAULT = 'F', /* The same, with the reason why it is not whole. */
};

extern const mr_handler_def mr_handler_xlsx;

#endif
