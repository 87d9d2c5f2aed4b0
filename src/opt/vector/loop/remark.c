/* What --annotate says of a loop. */
#include "base/buffer.h"
#include "opt/vector/loop/plan.h"

void ph_remark(const struct plan *plan, block_index block, const char *verdict,
               const struct vector_loop *shape)
{
    if (!plan->context->remarks)
        return;
    struct buffer text = {.arena = plan->f->arena};
    ph_put_format(&text, "loop: %s%s", verdict, plan->refusal ? plan->refusal : "");
    if (shape)
        ph_put_format(&text, ": %u iterations at a time, in vectors of %u bytes",
                      (unsigned)shape->lanes * shape->copies, (unsigned)shape->size);
    struct remark remark = {block, {text.start, (uint32_t)buffer_size(&text)}};
    VEC_PUSH(plan->f->arena, plan->context->remarks->list, remark);
}
