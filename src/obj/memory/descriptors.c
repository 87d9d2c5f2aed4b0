/* In memory, code finds thread-local data by calling the symbol's descriptor: see
 * host/thread_data.h. */
#include "obj/memory/image.h"
#include "obj/section.h"

static void check_thread_symbol(const struct func *f, const struct object_format *format,
                                symbol_index index)
{
    const struct module *module = f->module;
    const struct symbol *symbol = &module->symbols.at[index];
    if (symbol->definition != NONE &&
        ph_is_thread_local(format, &module->definitions.at[symbol->definition]))
        return;
    ph_fail(f->arena->fault, PHIAL_ERR_INPUT,
            module->definitions.at[module->symbols.at[f->symbol].definition].place,
            symbol->definition == NONE
                ? "code in memory cannot use the thread-local $%.*s, which is defined elsewhere"
                : "$%.*s is used as thread-local, but is not defined so",
            SHORT_NAME(symbol->name));
}

static ref insert(struct func *f, ref before, struct inst inst)
{
    inst.place = NONE;
    ref r = ph_inst_new(f, inst);
    ph_inst_insert(f, before, r);
    return r;
}

/* Makes the OP_THREAD `address` the result of a call. */
static void call_descriptor(struct func *f, ref address, symbol_index symbol)
{
    struct passing pointer = {.kind = PASS_VALUE, .type = TYPE_L};
    struct signature signature = {f->passings.count, 1, 1, NONE, 0};
    VEC_PUSH(f->arena, f->passings, pointer);
    VEC_PUSH(f->arena, f->passings, pointer);
    VEC_PUSH(f->arena, f->signatures, signature);

    ref descriptor = ph_symbol(f, symbol, 0, 0);
    struct inst load = {.op = OP_LOAD, .type = TYPE_L, .sub = ACCESS_L, .args = {descriptor}};
    ref function = insert(f, address, load);
    uint32_t first = ph_pool_new(f, 2);
    f->pool.at[first] = function;
    f->pool.at[first + 1] = descriptor;
    ref call = insert(f, address,
                      (struct inst){.op = OP_CALL, .args = {first, 2, f->signatures.count - 1}});
    inst_at(f, address)->op = OP_RESULT;
    inst_at(f, address)->args[0] = call;
}

void ph_emulate_thread_symbols(struct func *f, const struct object_format *format)
{
    for (ref r = 1, count = f->insts.count; r < count; r++) {
        if (inst_at(f, r)->op != OP_THREAD)
            continue;
        symbol_index symbol = inst_at(f, inst_at(f, r)->args[0])->symbol;
        check_thread_symbol(f, format, symbol);
        call_descriptor(f, r, symbol);
    }
}
