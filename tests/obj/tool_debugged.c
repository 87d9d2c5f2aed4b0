/* Loads three modules for a debugger, frees one, and calls through the others to stop_here(). */
#include "obj/loading.h"

#define SOURCE(file, name)                                                                         \
    "dbgfile \"" file "\"\ndbgtype :long = signed \"long\" 8\n"                                    \
    "export function l $other() {\n@start\ndbgloc 3\nret 0\n}\n"                                   \
    "export function l $" name "(l %%x) {\n@start\ndbgparam %%x, :long \"x\"\n"                    \
    "dbgloc 10\n%%y =l add %%x, 1\ndbgloc 11\n%%z =l call $g(l %%y)\n"                             \
    "dbgloc 12\n%%r =l add %%z, %%x\nret %%r\n}\n"

static long stop_here(long x)
{
    return x;
}

int main(void)
{
    phial_context *context = new_context(&(phial_heap_options){.debugger = true}, NULL);
    phial_code *inner = load_il(context, stop_here, SOURCE("inner.lang", "inner"));
    phial_code *gone = load_il(context, stop_here, SOURCE("gone.lang", "gone"));
    phial_code *outer = load_il(context, (unary *)phial_code_function(inner, "inner"),
                                SOURCE("outer.lang", "outer"));
    phial_code_free(gone);
    long result = ((unary *)phial_code_function(outer, "outer"))(1);
    phial_code_free(outer);
    phial_code_free(inner);
    phial_free(context);
    return result != 6;
}
