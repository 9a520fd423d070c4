/* The frames of a video, decoded by ffmpeg in a child process. */
#ifndef MR_FORMATS_VIDEO_FRAMES_H
#define MR_FORMATS_VIDEO_FRAMES_H

#include "millrace/input.h"

typedef struct {
    int64_t index;
    int64_t milliseconds;
    uint32_t width;
    uint32_t height;
    mr_str png;
} mr_video_frame;

typedef struct {
    int64_t stride;
    int64_t time_limit; /* For each frame that is taken. */
    int64_t memory_limit;
    const mr_limits *limits;
} mr_video_settings;

/* The frame lasts for the call. An error ends the reading. */
typedef mr_status mr_frame_taker(void *data, const mr_video_frame *frame, mr_error *err);

/* Gives what frames it can of a damaged file, and then fails. */
mr_status mr_video_read(const mr_video_settings *settings, mr_input *input, mr_cancel *cancel,
                        mr_frame_taker *take, void *data, mr_error *err);

#endif
