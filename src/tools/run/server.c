#include "server.h"

#include "folder.h"
#include "input.h"
#include "lines.h"
#include "message.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#define VARIABLE "PHASER_REPORT_SOCKET"

enum { MOST_CLIENTS = 64 }; /* the others wait in the socket's queue */

static struct client {
    int fd;
    struct input report;
} clients[MOST_CLIENTS]; /* in the order in which they connected */
static size_t client_count;
static int listener;
static pthread_t thread;
static bool was_used;

static int open_socket(const char *path, struct sockaddr_un *address)
{
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    (void)snprintf(address->sun_path, sizeof address->sun_path, "%s", path);
    return socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
}

/* An enclosing phaser-run will hear nothing from the command, and must not call it unused. */
static void answer_for_command(const char *outer_path)
{
    struct sockaddr_un address;
    int fd = open_socket(outer_path, &address);
    (void)connect(fd, (struct sockaddr *)&address, sizeof address);
    close(fd);
}

void server_listen(void)
{
    const char *outer_path = getenv(VARIABLE);
    if (outer_path && *outer_path)
        answer_for_command(outer_path);
    struct sockaddr_un address;
    char *path = folder_entry("reports");
    listener = open_socket(path, &address);
    if (listener < 0 || bind(listener, (struct sockaddr *)&address, sizeof address) != 0 ||
        listen(listener, SOMAXCONN) != 0 || setenv(VARIABLE, path, 1) != 0)
        fail("cannot make the socket %s: %s", path, strerror(errno));
    free(path);
}

/* Returns whether the client has finished. An empty report announces a process's first phaser. */
static bool receive(struct client *client)
{
    struct input *report = &client->report;
    ssize_t got;
    while ((got = input_read(report, client->fd)) > 0)
        continue;
    if (got < 0 && errno == EAGAIN)
        return false;
    close(client->fd);
    if (report->length == 0) {
        was_used = true;
    } else {
        if (report->data[report->length - 1] != '\n')
            report->data[report->length++] = '\n';
        lines_write(STDERR_FILENO, report->data, report->length);
    }
    free(report->data);
    return true;
}

/* Does all that needs no waiting. Returns whether it found a client. */
static bool serve_ready(bool is_ending)
{
    while (client_count < MOST_CLIENTS) {
        int fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
        if (fd < 0)
            break;
        clients[client_count++] = (struct client){.fd = fd};
    }
    size_t count = client_count;
    client_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (is_ending)
            shutdown(clients[i].fd, SHUT_RD);
        if (!receive(&clients[i]))
            clients[client_count++] = clients[i];
    }
    return count > 0;
}

static void *serve(void *unused)
{
    struct pollfd watched[1 + MOST_CLIENTS] = {{.fd = listener}};
    while (!(watched->revents & POLLRDHUP)) { /* see server_finish() */
        serve_ready(false);
        watched->events = client_count < MOST_CLIENTS ? POLLRDHUP | POLLIN : POLLRDHUP;
        for (size_t i = 0; i < client_count; i++)
            watched[1 + i] = (struct pollfd){.fd = clients[i].fd, .events = POLLIN};
        poll(watched, 1 + client_count, -1);
    }
    while (serve_ready(true))
        continue;
    return unused;
}

void server_start(void)
{
    int error = pthread_create(&thread, NULL, serve, NULL);
    if (error)
        fail("cannot start a thread: %s", strerror(error));
}

bool server_finish(void)
{
    shutdown(listener, SHUT_RD); /* refuses new clients, and keeps those in the queue */
    pthread_join(thread, NULL);
    return was_used;
}
