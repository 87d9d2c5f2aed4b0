/* What MIR's two drivers share: a context, and a module of one `int64_t f(int64_t, int64_t)`. */
#ifndef BENCH_PEERS_MIR_MODULE_H
#define BENCH_PEERS_MIR_MODULE_H

#include <mir-gen.h>

#include "buffer.h"

static MIR_context_t ctx;
static MIR_module_t module;
static MIR_item_t function;

#define EMIT(...) MIR_append_insn(ctx, function, MIR_new_insn(ctx, __VA_ARGS__))

static void *take_pages(size_t size, void *buffer)
{
    static size_t used;
    used += size;
    return used <= CODE_BUFFER_SIZE ? (char *)buffer + used - size : NULL;
}

static int keep_pages(void *start, size_t size, void *buffer)
{
    (void)start, (void)size, (void)buffer;
    return 0;
}

static int keep_protection(void *start, size_t size, MIR_mem_protect_t protection, void *buffer)
{
    (void)protection;
    return keep_pages(start, size, buffer);
}

static void open_context(int level)
{
    static struct MIR_code_alloc pages = {take_pages, keep_pages, keep_protection, NULL};
    pages.user_data = map_code_buffer();
    ctx = MIR_init2(NULL, &pages);
    MIR_gen_init(ctx);
    MIR_gen_set_optimize_level(ctx, (unsigned)level);
}

static void begin_module(void)
{
    module = MIR_new_module(ctx, "module");
}

static void begin_function(MIR_reg_t params[2])
{
    MIR_type_t result = MIR_T_I64;
    function = MIR_new_func(ctx, "f", 1, &result, 2, MIR_T_I64, "x", MIR_T_I64, "y");
    params[0] = MIR_reg(ctx, "x", function->u.func);
    params[1] = MIR_reg(ctx, "y", function->u.func);
}

static MIR_reg_t new_register(void)
{
    return _MIR_new_temp_reg(ctx, MIR_T_I64, function->u.func);
}

static MIR_op_t reg(MIR_reg_t number)
{
    return MIR_new_reg_op(ctx, number);
}

static void emit_return(MIR_op_t value)
{
    MIR_append_insn(ctx, function, MIR_new_ret_insn(ctx, 1, value));
}

/* Ends the function and the module, and compiles them. */
static void *generate(void)
{
    MIR_finish_func(ctx);
    MIR_finish_module(ctx);
    MIR_load_module(ctx, module);
    MIR_link(ctx, MIR_set_gen_interface, NULL);
    return function->addr;
}

#endif
