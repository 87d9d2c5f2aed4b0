/* A client's options: taking as much of them as it has, checking them, and what they choose. */
#include "driver/context.h"
#include "host/cpu.h"
#include "ir/promise.h"
#include "mach/isa.h"
#include "obj/format.h"
#include "target/targets.h"

/* By PHIAL_API_VERSION. When the struct gains a field, the rows so far become its offset. */
static const size_t options_sizes[] = {sizeof(phial_options)};
_Static_assert(COUNT_OF(options_sizes) == PHIAL_API_VERSION, "each version has a row");

static void copy_options(struct compilation *c, unsigned version, const phial_options *given)
{
    if (version < 1 || version > PHIAL_API_VERSION)
        ph_fail(&c->context->fault, PHIAL_ERR_INPUT, NONE, UNKNOWN_API_VERSION, version);
    if (given)
        memcpy(&c->options, given, options_sizes[version - 1]);
}

const char *phial_target_name(size_t index)
{
    const struct target *const *target = ph_targets;
    for (; *target && index; index--)
        target++;
    return *target ? (*target)->name : NULL;
}

const char *phial_host_target(void)
{
    return ph_host_target() ? ph_host_target()->name : NULL;
}

static const struct target *choose_target(phial_context *context, const char *name)
{
    const struct target *target = name ? ph_find_target(name) : ph_host_target();
    if (target)
        return target;
    struct buffer known = {.arena = &context->scratch};
    for (size_t i = 0; ph_targets[i]; i++)
        ph_put_format(&known, "%s%s", i ? ", " : "", ph_targets[i]->name);
    ph_fail(&context->fault, PHIAL_ERR_INPUT, NONE,
            "the target '%.100s' is not supported; the targets are %.*s", name ? name : "host",
            (int)buffer_size(&known), known.start);
}

static void check_options(const struct compilation *c)
{
    const phial_options *options = &c->options;
    struct fault *fault = &c->context->fault;
    if (c->form->in_memory && c->target != ph_host_target())
        ph_fail(fault, PHIAL_ERR_INPUT, NONE, "this machine cannot run code for '%s'",
                c->target->name);
    if ((unsigned)options->allocator > PHIAL_RA_USE_LOCAL)
        ph_fail(fault, PHIAL_ERR_INPUT, NONE, "there is no such allocator");
    if (options->max_regs && options->max_regs < PHIAL_MIN_REGS)
        ph_fail(fault, PHIAL_ERR_INPUT, NONE, "at least %d registers are needed", PHIAL_MIN_REGS);
    if (options->threads > PHIAL_MAX_THREADS && options->threads != PHIAL_AUTO_THREADS)
        ph_fail(fault, PHIAL_ERR_INPUT, NONE, "at most %d threads can be used", PHIAL_MAX_THREADS);
    if (options->profile_generate && options->profile)
        ph_fail(fault, PHIAL_ERR_INPUT, NONE, "a profile cannot be generated and used at once");
    if (options->annotate && !c->form->notation->is_text)
        ph_fail(fault, PHIAL_ERR_INPUT, NONE, "only assembly can be annotated");
    if (options->dump && !options->dump_writer.write)
        ph_fail(fault, PHIAL_ERR_INPUT, NONE, "a dump needs a writer");
    if (options->unoptimised && options->aggressive)
        ph_fail(fault, PHIAL_ERR_INPUT, NONE, "code cannot be both unoptimised and aggressive");
    if ((unsigned)options->frame_pointer > PHIAL_OMIT_FRAME_POINTER)
        ph_fail(fault, PHIAL_ERR_INPUT, NONE, "there is no such choice of frame pointer");
}

static const char *native_cpu(const struct compilation *c)
{
    phial_context *context = c->context;
    if (!ph_host_target() || ph_host_target()->isa != c->target->isa)
        ph_fail(&context->fault, PHIAL_ERR_INPUT, NONE,
                "the cpu 'native' is this machine's, which is not one for '%s'", c->target->name);
    if (!context->host_cpu)
        context->host_cpu = ph_host_cpu_name();
    return context->host_cpu;
}

static unsigned features_of(const struct compilation *c, const char *name)
{
    const struct isa *isa = c->target->isa;
    if (strcmp(name, "baseline") == 0)
        return isa->features;
    if (strcmp(name, "no-vectors") == 0)
        return (isa->features & ~(HAS_VECTORS | HAS_WIDE_VECTORS)) | SPARES_VECTOR_REGISTERS;
    for (const struct cpu *cpu = isa->cpus; cpu && cpu->name; cpu++)
        if (strcmp(name, cpu->name) == 0)
            return isa->features | cpu->features;

    struct buffer levels = {.arena = &c->context->scratch};
    ph_put_format(&levels, "baseline");
    for (const struct cpu *cpu = isa->cpus; cpu && cpu->name; cpu++)
        ph_put_format(&levels, ", %s", cpu->name);
    ph_fail(&c->context->fault, PHIAL_ERR_INPUT, NONE,
            "there is no cpu '%.100s' for '%s'; there are %.*s, native and no-vectors", name,
            c->target->name, (int)buffer_size(&levels), levels.start);
}

static unsigned choose_features(const struct compilation *c)
{
    const char *name = c->options.cpu;
    if (name ? strcmp(name, "native") == 0 : c->form->in_memory)
        return features_of(c, native_cpu(c));
    if (!name)
        return c->target->isa->features;
    unsigned features = features_of(c, name);
    if (c->form->in_memory && features & ~(features_of(c, native_cpu(c)) | SPARES_VECTOR_REGISTERS))
        ph_fail(&c->context->fault, PHIAL_ERR_INPUT, NONE,
                "this machine cannot run code for the cpu '%s'", name);
    return features;
}

static unsigned choose_promises(struct fault *fault, const phial_options *options)
{
    unsigned promises = options->aggressive ? ALL_PROMISES : 0;
    if (options->assume)
        promises = ph_parse_promises(fault, options->assume, NONE);
    bool omits_frame_pointer = options->frame_pointer == PHIAL_FRAME_POINTER_BY_LEVEL
                                   ? options->aggressive
                                   : options->frame_pointer == PHIAL_OMIT_FRAME_POINTER;
    return omits_frame_pointer ? promises | PROMISE_NO_FRAME_WALKS : promises;
}

void ph_take_options(struct compilation *c, unsigned version, const phial_options *given)
{
    copy_options(c, version, given);
    c->target = choose_target(c->context, c->options.target);
    if (!c->form)
        c->form = c->target->object->format->file_form;
    check_options(c);
    c->features = choose_features(c);
    c->promises = choose_promises(&c->context->fault, &c->options);
}
