/* An HTTP server. Each connection has a thread, so a handler may block. */
#ifndef MR_SERVER_WEB_H
#define MR_SERVER_WEB_H

#include "millrace/base.h"

#define MR_WEB_MOST_BODY_MIB 1

typedef struct mr_web mr_web;

typedef struct {
    const char *method; /* HEAD comes as GET. */
    const char *path;   /* Decoded. */
    mr_str body;
    mr_arena *arena;
    void *connection;
} mr_web_request;

typedef struct {
    unsigned status;  /* 0 is 200. */
    const char *type; /* NULL is JSON. */
    mr_buf body;
    const char *header_name; /* One more, if it is not NULL. */
    const char *header_value;
} mr_web_reply;

typedef struct {
    const char *address;
    int64_t port; /* 0 for any that is free. */
    /* PEM files, for TLS. Both or neither. */
    const char *certificate_path;
    const char *key_path;
    void *data;
    /* Optional. Sees the headers before any of the body is read, and replies only to refuse. */
    bool (*admit)(void *data, const mr_web_request *request, mr_web_reply *reply);
    void (*handle)(void *data, const mr_web_request *request, mr_web_reply *reply);
} mr_web_spec;

mr_status mr_web_start(const mr_web_spec *spec, mr_web **web, mr_error *err);
/* Waits for the handlers that are running. Takes NULL. */
void mr_web_stop(mr_web *web);
/* "http://127.0.0.1:8080" */
const char *mr_web_url(const mr_web *web);

/* Each gives NULL if the request has none of that name. */
const char *mr_web_header(const mr_web_request *request, const char *name);
const char *mr_web_parameter(const mr_web_request *request, const char *name);
/* Makes the reply an error, in the shape of Lucille's. Returns false. */
bool mr_web_refuse(mr_web_reply *reply, unsigned status, const char *format, ...) MR_PRINTF(3, 4);

#endif
