#include "base/kernel.h"

#include <glib.h>

void mr_kernel_numbers(const char *path, const char *label, uint64_t *numbers, size_t count)
{
    g_autofree char *text = NULL;
    char *at = g_file_get_contents(path, &text, NULL, NULL) ? strstr(text, label) : NULL;
    at = at ? at + strlen(label) : NULL;
    for (size_t i = 0; i < count; i++)
        numbers[i] = at ? g_ascii_strtoull(at, &at, 10) : 0;
}
