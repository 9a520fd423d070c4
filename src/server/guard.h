/* Who may ask. Whoever can post a config can run code as the server's user. */
#ifndef MR_SERVER_GUARD_H
#define MR_SERVER_GUARD_H

#include "server/web.h"

/* Each returns true, or refuses the request. */
bool mr_guard_password(const mr_web_request *request, mr_web_reply *reply, const char *password);
/* A browser sends its saved password along with whatever another site makes it ask. */
bool mr_guard_same_site(const mr_web_request *request, mr_web_reply *reply);
/* Without a password, a site could reach loopback by pointing its own name there. */
bool mr_guard_loopback_name(const mr_web_request *request, mr_web_reply *reply);

#endif
