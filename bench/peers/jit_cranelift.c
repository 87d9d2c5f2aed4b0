/* The latency of Cranelift's JIT, which the crate in cranelift/ drives. jit_program.h has the rest.
 */
#include "../jit_program.h"

struct cranelift *cranelift_open(int level);
compiled_program *cranelift_compile(struct cranelift *compiler, const struct program *program);
void cranelift_free_code(struct cranelift *compiler);
void cranelift_close(struct cranelift *compiler);

static struct cranelift *compiler;

static void open_compiler(int level, const struct program *program)
{
    (void)program;
    compiler = cranelift_open(level);
}

static compiled_program *compile(const struct program *program)
{
    return cranelift_compile(compiler, program);
}

static void free_code(void)
{
    cranelift_free_code(compiler);
}

static void close_compiler(void)
{
    cranelift_close(compiler);
}
