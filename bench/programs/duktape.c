/* Runs a script. */
#include "driver.h"

#include "javascript.h"
#include <duktape.h>

void run_round(void)
{
    duk_context *context = duk_create_heap_default();
    duk_eval_string(context, javascript);
    const char *result = duk_to_string(context, -1);
    record_bytes(result, strlen(result));
    duk_destroy_heap(context);
}
