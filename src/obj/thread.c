/* Emulates thread-local data in memory: what compiled code does, and what it calls. */
#include "obj/thread.h"

#include <stdlib.h>

#include "obj/image.h"
#include "obj/section.h"

/* The data follows, at the next aligned address. */
struct thread_copy {
    struct thread_copy *next;
};

/* It uses calloc, not the client's allocator, which need not be safe on every thread. */
static char *make_copy(struct thread_storage *storage)
{
    struct thread_copy *copy = calloc(1, sizeof *copy + storage->align + storage->size);
    if (!copy)
        return NULL;
    char *data = (char *)(copy + 1);
    data += -(uintptr_t)data & (storage->align - 1);
    memcpy(data, storage->initial, storage->initial_size);
    copy->next = atomic_load(&storage->copies);
    while (!atomic_compare_exchange_weak(&storage->copies, &copy->next, copy))
        continue;
    return pthread_setspecific(storage->key, data) == 0 ? data : NULL;
}

void *ph_thread_address(const struct thread_descriptor *descriptor)
{
    char *data = pthread_getspecific(descriptor->storage->key);
    if (!data)
        data = make_copy(descriptor->storage);
    return data ? data + descriptor->offset : NULL;
}

void ph_thread_storage_free(struct thread_storage *storage)
{
    pthread_key_delete(storage->key);
    for (struct thread_copy *copy = atomic_load(&storage->copies), *next; copy; copy = next) {
        next = copy->next;
        free(copy);
    }
}

static ref insert(struct func *f, ref before, struct inst inst)
{
    ref r = ph_inst_new(f, inst);
    ph_inst_insert(f, before, r);
    return r;
}

static void check_thread_symbol(const struct func *f, uint32_t index)
{
    const struct module *module = f->module;
    const struct symbol *symbol = &module->symbols.at[index];
    if (symbol->definition != NONE &&
        ph_is_thread_local(&module->definitions.at[symbol->definition]))
        return;
    ph_fail(f->arena->fault, PHIAL_ERR_INPUT,
            module->definitions.at[module->symbols.at[f->symbol].definition].place,
            symbol->definition == NONE
                ? "code in memory cannot use the thread-local $%.*s, which is defined elsewhere"
                : "$%.*s is used as thread-local, but is not defined so",
            SHORT_NAME(symbol->name));
}

/* Works out the address that `symbol` stands for, in the entry block. */
static ref call_descriptor(struct func *f, struct inst symbol)
{
    check_thread_symbol(f, symbol.symbol);
    struct passing pointer = {.kind = PASS_VALUE, .type = TYPE_L};
    struct signature signature = {f->passings.count, 1, 1, NONE, 0};
    VEC_PUSH(f->arena, f->passings, pointer);
    VEC_PUSH(f->arena, f->passings, pointer);
    VEC_PUSH(f->arena, f->signatures, signature);

    ref before = block_at(f, 0)->first;
    while (op_is(inst_at(f, before)->op, PINNED))
        before = inst_at(f, before)->next;
    ref descriptor = ph_symbol(f, symbol.symbol, 0, 0);
    ref function = insert(
        f, before,
        (struct inst){
            .op = OP_LOAD, .type = TYPE_L, .sub = ACCESS_L, .args = {descriptor}, .place = NONE});
    uint32_t first = ph_pool_new(f, 2);
    f->pool.at[first] = function;
    f->pool.at[first + 1] = descriptor;
    struct inst call = {.op = OP_CALL, .args = {first, 2, f->signatures.count - 1}, .place = NONE};
    ref address = insert(
        f, before,
        (struct inst){
            .op = OP_RESULT, .type = TYPE_L, .args = {insert(f, before, call)}, .place = NONE});
    if (symbol.bits == 0)
        return address;
    ref offset = ph_const(f, TYPE_L, symbol.bits);
    return insert(
        f, before,
        (struct inst){.op = OP_ADD, .type = TYPE_L, .args = {address, offset}, .place = NONE});
}

static bool is_thread_symbol(const struct inst *inst)
{
    return inst->op == OP_SYMBOL && inst->sub & SYMBOL_THREAD;
}

void ph_emulate_thread_symbols(struct func *f)
{
    uint32_t count = f->insts.count;
    ref *addresses = NULL;
    for (ref r = 1; r < count && !addresses; r++)
        if (is_thread_symbol(inst_at(f, r)))
            addresses = NEW_ZEROED(f->arena, ref, count);
    for (ref r = 1; addresses && r < count; r++) {
        for (uint32_t i = 0; inst_at(f, r)->block != NONE && i < count_operands(inst_at(f, r));
             i++) {
            ref operand = operands_of(f, inst_at(f, r))[i];
            if (!is_thread_symbol(inst_at(f, operand)))
                continue;
            if (!addresses[operand])
                addresses[operand] = call_descriptor(f, *inst_at(f, operand));
            operands_of(f, inst_at(f, r))[i] = addresses[operand];
        }
    }
}
