/* libcurl and libmicrohttpd are loaded when a server starts. Linked in, they and the thirty
 * libraries that they need would slow the start of every other command. */
#ifndef SERVE_API_LIBRARIES_H
#define SERVE_API_LIBRARIES_H

#include <curl/curl.h>
#include <microhttpd.h>

#include "traces/input/message.h"

#define FOR_EACH_CURL_FUNCTION(DO)                                                                 \
    DO(global_init)                                                                                \
    DO(easy_init)                                                                                  \
    DO(easy_cleanup)                                                                               \
    DO(easy_setopt)                                                                                \
    DO(easy_getinfo)                                                                               \
    DO(easy_strerror)                                                                              \
    DO(slist_append)                                                                               \
    DO(slist_free_all)                                                                             \
    DO(multi_init)                                                                                 \
    DO(multi_cleanup)                                                                              \
    DO(multi_add_handle)                                                                           \
    DO(multi_remove_handle)                                                                        \
    DO(multi_perform)                                                                              \
    DO(multi_poll)                                                                                 \
    DO(multi_info_read)

#define FOR_EACH_MHD_FUNCTION(DO)                                                                  \
    DO(start_daemon)                                                                               \
    DO(stop_daemon)                                                                                \
    DO(create_response_from_buffer)                                                                \
    DO(add_response_header)                                                                        \
    DO(queue_response)                                                                             \
    DO(destroy_response)                                                                           \
    DO(lookup_connection_value)                                                                    \
    DO(get_connection_info)

#define CURL_MEMBER(name) __typeof__(curl_##name) *name;
#define MHD_MEMBER(name) __typeof__(MHD_##name) *name;

extern struct curl_functions {
    FOR_EACH_CURL_FUNCTION(CURL_MEMBER)
} libcurl;

extern struct mhd_functions {
    FOR_EACH_MHD_FUNCTION(MHD_MEMBER)
} libmhd;

/* Call these before any thread starts. */
bool libcurl_load(GError **error);
bool libmhd_load(GError **error);

#endif
