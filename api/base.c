#include "api/api.h"

G_STATIC_ASSERT((int)TUTTI_FAILED == (int)TUTTI_ERROR_FAILED &&
                (int)TUTTI_BAD_INPUT == (int)TUTTI_ERROR_INPUT &&
                (int)TUTTI_UNAVAILABLE == (int)TUTTI_ERROR_UNAVAILABLE);

const char *tutti_version(void)
{
    return TUTTI_VERSION;
}

tutti_status tutti_api_return(const GError *cause, tutti_error *error)
{
    tutti_status status = TUTTI_OK;
    if (cause != NULL)
        status = cause->domain == TUTTI_ERROR ? (tutti_status)cause->code : TUTTI_BAD_INPUT;
    if (error == NULL)
        return status;
    error->status = status;
    g_strlcpy(error->message, cause != NULL ? cause->message : "", sizeof error->message);
    /* The cut may have split a character. */
    const char *end = NULL;
    g_utf8_validate(error->message, -1, &end);
    error->message[end - error->message] = '\0';
    return status;
}
