#include "opt/calls/shortcut.h"

#include "ir/build.h"
#include "ir/dbgloc.h"
#include "ir/edit.h"
#include "ir/values.h"

block_index ph_set_call_aside(struct func *f, ref call, ref condition)
{
    ref result = inst_at(f, call)->next;
    block_index head = inst_at(f, call)->block, join = ph_block_split(f, call);
    block_index slow = ph_block_ending(f, OP_JMP, 0);
    ref branch = build(builder_at_end(f, head), (struct inst){.op = OP_JNZ, .args = {condition}});
    share_dbgloc(f, branch, call);
    ph_edge_add(f, head, slow);
    ph_edge_add(f, head, join);
    ph_edge_add(f, slow, join);

    move_before(f, block_at(f, slow)->last, call);
    for (; inst_at(f, result)->op == OP_RESULT; result = inst_at(f, result)->next) {
        ref called = ph_clone(f, result), phi = ph_phi_new(f, join, inst_at(f, result)->type);
        ph_inst_insert(f, block_at(f, slow)->last, called);
        *phi_input(f, phi, 1) = called;
        become_copy(f, result, phi);
    }
    return slow;
}

block_index ph_add_shortcut(struct func *f, ref call, ref condition, ref value)
{
    block_index slow = ph_set_call_aside(f, call, condition);
    *phi_input(f, block_at(f, successor(f, slow, 0))->first, 0) = value;
    return slow;
}
