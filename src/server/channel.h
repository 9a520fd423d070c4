/*
 * How the server and a run's process talk. The server sends one byte, its wish. The run answers
 * within a quarter of a second, with a JSON object: its `report`, its `deadLetterPath` and, in the
 * last answer, its `summary`.
 */
#ifndef MR_SERVER_CHANNEL_H
#define MR_SERVER_CHANNEL_H

#include "engine/run.h"

typedef enum {
    MR_WISH_RUN = 'r',
    MR_WISH_PAUSE = 'p',
    MR_WISH_CANCEL = 'c',
} mr_wish;

/* The run's side. */
typedef struct mr_channel mr_channel;

mr_channel *mr_channel_open(mr_run *run);
/* After the run: sends the last answer. Takes NULL. */
void mr_channel_close(mr_channel *channel);

#endif
