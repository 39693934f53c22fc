/* What all of tutti's C API shares. No function prints or exits, and none keeps a pointer to its
 * arguments unless it says so. Calls that share no object may run in different threads. */
#ifndef TUTTI_BASE_H
#define TUTTI_BASE_H

#ifdef __cplusplus
#define TUTTI_API extern "C" __attribute__((visibility("default")))
#else
#define TUTTI_API extern __attribute__((visibility("default")))
#endif

/* The same numbers as the command's exit status. */
typedef enum tutti_status {
    TUTTI_OK = 0,
    TUTTI_FAILED = 1,      /* a check failed, or the work could not be completed */
    TUTTI_BAD_INPUT = 2,   /* a bad argument, a passed limit, or too little memory */
    TUTTI_UNAVAILABLE = 3, /* a backend or a store cannot be reached from here */
} tutti_status;

#define TUTTI_ERROR_MESSAGE_BYTES 1024

/* A function that can fail returns its status, and takes one of these last. That may be null;
 * otherwise every call fills it in. It holds nothing to free. */
typedef struct tutti_error {
    tutti_status status;
    char message[TUTTI_ERROR_MESSAGE_BYTES]; /* UTF-8; empty with TUTTI_OK */
} tutti_error;

/* The version of the library that is loaded, such as "0.1.0". */
TUTTI_API const char *tutti_version(void);

#endif
