/*
 * usage: bulk_sink DELAY_MILLISECONDS
 *
 * An OpenSearch that stores nothing and costs next to nothing: it answers each bulk request of
 * writes with success, after the delay. It prints its loopback port. GET /received gives the number
 * of documents since the last such call. It also answers OpenAI's /embeddings, with one vector for
 * all.
 */
#include <arpa/inet.h>
#include <glib.h>
#include <netinet/tcp.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>

static gulong delay_microseconds;
static atomic_size_t received;

static char *embedding;

static char *make_embedding(void)
{
    float numbers[1536];
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        numbers[i] = (float)g_rand_double_range(random, -0.044, 0.044);
    return g_base64_encode((const guchar *)numbers, sizeof numbers);
}

/* The strings after the body's first bracket. */
static bool count_inputs(FILE *in, size_t length, size_t *inputs)
{
    g_autofree char *body = g_malloc0(length + 2);
    bool is_whole = fread(body, 1, length, in) == length;
    size_t quotes = 0;
    for (const char *p = strchr(body, '['); p && (p = strpbrk(p, "\"\\")); p += *p == '"' ? 1 : 2)
        quotes += *p == '"';
    *inputs = quotes / 2;
    return is_whole;
}

static bool count_lines(FILE *in, size_t length, size_t *lines)
{
    static _Thread_local char block[128 << 10];
    for (size_t got; length; length -= got) {
        if (!(got = fread(block, 1, MIN(length, sizeof block), in)))
            return false;
        for (const char *p = block; (p = memchr(p, '\n', (size_t)(block + got - p))); p++)
            ++*lines;
    }
    return true;
}

static bool count_chunked_lines(FILE *in, size_t *lines)
{
    char line[64];
    for (size_t length = 1; length;) {
        if (!fgets(line, sizeof line, in))
            return false;
        length = strtoul(line, NULL, 16);
        if (!count_lines(in, length, lines) || !fgets(line, sizeof line, in))
            return false;
    }
    return true;
}

/* Reads the headers and the body. */
static bool read_request(FILE *in, const char *request_line, size_t *lines)
{
    char line[1024];
    size_t length = 0;
    bool is_chunked = false;
    while (fgets(line, sizeof line, in) && *line != '\r') {
        if (g_ascii_strncasecmp(line, "Content-Length:", strlen("Content-Length:")) == 0)
            length = strtoul(strchr(line, ':') + 1, NULL, 10);
        is_chunked |= strstr(line, "chunked") != NULL;
    }
    if (strstr(request_line, "/embeddings"))
        return count_inputs(in, length, lines);
    return is_chunked ? count_chunked_lines(in, lines) : count_lines(in, length, lines);
}

static void write_bulk_reply(GString *body, size_t documents, bool is_filtered)
{
    const char *item = is_filtered
                           ? "{\"index\":{\"status\":201}}"
                           : "{\"index\":{\"_index\":\"bench\",\"_id\":\"x\",\"status\":201}}";
    g_string_append(body, is_filtered ? "{" : "{\"took\":1,");
    g_string_append(body, "\"errors\":false,\"items\":[");
    for (size_t i = 0; i < documents; i++)
        g_string_append(i ? g_string_append_c(body, ',') : body, item);
    g_string_append(body, "]}");
}

static void write_embeddings(GString *body, size_t inputs)
{
    g_string_append(body, "{\"data\":[");
    for (size_t i = 0; i < inputs; i++) {
        g_string_append_printf(body, "%s{\"index\":%zu,\"embedding\":\"", i ? "," : "", i);
        g_string_append(g_string_append(body, embedding), "\"}");
    }
    g_string_append(body, "]}");
}

static bool reply(int connection, const char *request_line, size_t lines)
{
    g_autoptr(GString) body = g_string_new(NULL);
    if (strstr(request_line, "_bulk")) {
        write_bulk_reply(body, lines / 2, strstr(request_line, "filter_path") != NULL);
        received += lines / 2;
        if (delay_microseconds)
            g_usleep(delay_microseconds);
    } else if (strstr(request_line, "/embeddings")) {
        write_embeddings(body, lines);
        received += lines;
        g_usleep(delay_microseconds);
    } else if (strstr(request_line, "/received")) {
        g_string_printf(body, "%zu", atomic_exchange(&received, 0));
    } else if (!g_str_has_prefix(request_line, "HEAD")) {
        g_string_append(body, "{}");
    }
    g_autofree char *head = g_strdup_printf(
        "HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: %zu\r\n\r\n",
        body->len);
    g_string_prepend(body, head);
    return send(connection, body->str, body->len, MSG_NOSIGNAL) == (ssize_t)body->len;
}

static void *serve(void *stream)
{
    char request_line[1024];
    for (size_t lines = 0; fgets(request_line, sizeof request_line, stream) &&
                           read_request(stream, request_line, &lines) &&
                           reply(fileno(stream), request_line, lines);)
        lines = 0;
    (void)fclose(stream);
    return NULL;
}

int main(int argc, char **argv)
{
    delay_microseconds = argc > 1 ? 1000 * strtoul(argv[1], NULL, 10) : 0;
    embedding = make_embedding();
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    if (bind(listener, (struct sockaddr *)&address, sizeof address) != 0 ||
        listen(listener, 64) != 0 ||
        getsockname(listener, (struct sockaddr *)&address, &(socklen_t){sizeof address}) != 0) {
        perror("bulk_sink");
        return 1;
    }
    printf("%d\n", ntohs(address.sin_port));
    (void)fflush(stdout);
    for (int connection; (connection = accept(listener, NULL, NULL)) >= 0;) {
        setsockopt(connection, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
        g_thread_unref(g_thread_new("connection", serve, fdopen(connection, "r")));
    }
    return 1;
}
