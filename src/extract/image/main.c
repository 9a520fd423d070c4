/*
 * millrace-image PAGE: ApplyOCR's decoder. It turns the image on standard input into a PGM, or into
 * nothing if there is no such page. Only a TIFF has pages after the first, which is 0.
 */
#include <allheaders.h>
#include <stdio.h>
#include <stdlib.h>

static int fail(const char *cause)
{
    (void)fputs(cause, stderr);
    return 1;
}

static int write_grey(PIX *image)
{
    PIX *opaque = pixRemoveAlpha(image);
    PIX *grey = opaque ? pixConvertTo8(opaque, 0) : NULL;
    int status = grey && printf("P5\n%d %d\n255\n", pixGetWidth(grey), pixGetHeight(grey)) > 0 &&
                         pixEndianByteSwap(grey) == 0
                     ? 0
                     : fail("out of memory");
    for (int y = 0; status == 0 && y < pixGetHeight(grey); y++)
        status = fwrite(pixGetData(grey) + (size_t)y * (size_t)pixGetWpl(grey),
                        (size_t)pixGetWidth(grey), 1, stdout) != 1;
    pixDestroy(&grey);
    pixDestroy(&opaque);
    pixDestroy(&image);
    return status;
}

int main(int argc, char **argv)
{
    if (argc != 2)
        return fail("This program is run by the ApplyOCR stage of millrace.\n");
    int page = (int)strtol(argv[1], NULL, 10);
    setMsgSeverity(L_SEVERITY_NONE);
    l_int32 format = IFF_UNKNOWN;
    if (findFileFormatStream(stdin, &format) != 0)
        return fail("it is not an image in a supported format");
    l_int32 pages = 1;
    if (L_FORMAT_IS_TIFF(format))
        tiffGetCount(stdin, &pages);
    if (page > 0 && page >= pages)
        return 0;
    rewind(stdin);
    PIX *image =
        L_FORMAT_IS_TIFF(format) ? pixReadStreamTiff(stdin, page) : pixReadStream(stdin, 0);
    return image ? write_grey(image) : fail("the image is truncated, damaged or too large");
}
