/* A stream of bytes that a file handler reads through a sliding window. */
#ifndef MILLRACE_INPUT_H
#define MILLRACE_INPUT_H

#include "millrace/base.h"

typedef struct mr_input mr_input;

#endif
