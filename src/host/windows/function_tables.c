#include "host/windows/function_tables.h"

#include "host/unwinders.h"
#include "host/windows/system.h"

void ph_find_unwinders(struct unwinders *unwinders)
{
    *unwinders = (struct unwinders){0};
}

/* Unlike RtlAddFunctionTable(), this also tells the kernel, so that profilers can walk the stack.
 */
void *ph_add_function_table(struct function_entry *entries, uint32_t count, uint32_t capacity,
                            const uint8_t *code, const uint8_t *code_end)
{
    void *handle;
    DWORD error = RtlAddGrowableFunctionTable(&handle, (PRUNTIME_FUNCTION)entries, count, capacity,
                                              (ULONG_PTR)code, (ULONG_PTR)code_end);
    return error ? NULL : handle;
}

void ph_grow_function_table(void *handle, uint32_t count)
{
    RtlGrowFunctionTable(handle, count);
}

void ph_remove_function_table(void *handle)
{
    RtlDeleteGrowableFunctionTable(handle);
}
