/* Runs a script. */
#include "driver.h"

#include "javascript.h"
#include <mujs.h>

void run_round(void)
{
    js_State *state = js_newstate(NULL, NULL, 0);
    js_loadstring(state, "script", javascript);
    js_pushundefined(state);
    js_call(state, 0);
    const char *result = js_tostring(state, -1);
    record_bytes(result, strlen(result));
    js_freestate(state);
}
