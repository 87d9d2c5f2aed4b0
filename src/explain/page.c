/* Writing the page: its fixed part, and then each function's data.
 *
 * A function is two JSON elements: a summary for the list, and the rest, which is not parsed until
 * the function is opened. That is the allocator's input and result as they are, with the ranges,
 * the loops, the phi classes and the allocator's record of lost registers. The script derives all
 * else, for the part that is in view. */
#include <phial/regalloc_explain.h>

#include "explain/assets.h"
#include "explain/facts.h"
#include "explain/json.h"
#include "explain/replay.h"
#include "regalloc/analysis/webs.h"
#include "regalloc/api.h"
#include "regalloc/extend/restate.h"
#include "regalloc/names.h"
#include "regalloc/overlap/overlap.h"
#include "regalloc/scan/losses.h"

struct page {
    phial_ra *ra;
    struct json json;
    const char *title;

    const phial_ra_func *func;
    const phial_ra_result *result;
    phial_ra_names names;
    phial_ra_listing listing;
    const phial_ra_range *ranges;
    uint32_t num_ranges;
    struct losses losses;
};

static void open_element(struct json *json, const char *role)
{
    put_text(&json->out, "<script type=\"application/json\" class=\"");
    put_text(&json->out, role);
    put_text(&json->out, "\">");
    json->follows = false;
    ph_json_open(json, NULL, '{');
}

static void close_element(struct json *json)
{
    put_text(&json->out, "}</script>\n");
}

static void write_beginning(void *argument)
{
    struct page *page = argument;
    struct json *json = &page->json;
    put_string(&json->out, ph_page_assets());
    open_element(json, "about");
    ph_json_text(json, "title", page->title);
    ph_json_open(json, "reasons", '[');
    for (unsigned reason = 0; reason < NUM_REASONS; reason++)
        ph_json_text(json, NULL, ph_reason_phrase((phial_ra_reason)reason));
    ph_json_close(json, ']');
    close_element(json);
    ph_buffer_flush(&json->out);
}

phial_status phial_ra_explain_begin(phial_ra *ra, const char *title, const phial_writer *writer)
{
    struct page page = {
        .ra = ra, .json.out = {.arena = &ra->scratch, .writer = writer}, .title = title};
    ph_arena_reset(&ra->scratch);
    return ph_attempt(&ra->fault, write_beginning, &page);
}

/* ---- Functions ------------------------------------------------------------------------------ */

/* printf would write a fraction as the client's locale does. */
static void write_hundredths(struct json *json, const char *key, double n)
{
    const double greatest = 1e17;
    ph_json_number(json, key, n > 0 ? (uint64_t)(MIN(n, greatest) * 100 + 0.5) : 0);
}

static void write_summary(struct page *page)
{
    struct json *json = &page->json;
    const phial_ra_stats *stats = &page->result->stats;
    open_element(json, "summary");
    ph_json_text(json, "name", page->names.function);
    ph_json_number(json, "allocator", stats->allocator);
    write_hundredths(json, "cost", stats->cost);
    write_hundredths(json, "weightedCost", stats->weighted_cost);
    ph_json_number(json, "insts", page->func->num_insts);
    ph_json_number(json, "moves", stats->moves);
    ph_json_number(json, "stores", stats->stores);
    ph_json_number(json, "reloads", stats->reloads);
    ph_json_number(json, "recomputations", stats->recomputations);
    ph_json_number(json, "frameSize", page->result->frame_size);
    close_element(json);
}

static void write_registers(struct json *json, const char *key, uint64_t mask)
{
    uint32_t regs[PHIAL_RA_MAX_REGS], count = 0;
    FOR_BITS (reg, mask)
        regs[count++] = reg;
    ph_json_column(json, key, column_of_words(regs, count));
}

static void write_units(struct json *json, const phial_ra_machine *machine, unsigned c)
{
    if (!machine->overlaps || !machine->overlaps[c].units)
        return;
    ph_json_number(json, "file", machine->overlaps[c].file);
    ph_json_open(json, "units", '[');
    for (unsigned reg = 0; reg < machine->classes[c].num_regs; reg++)
        write_registers(json, NULL, machine->overlaps[c].units[reg]);
    ph_json_close(json, ']');
}

/* `widened` has clobber sets that include all that overlaps them. */
static void write_class(struct page *page, const struct job *job, const phial_ra_func *widened,
                        unsigned c)
{
    struct json *json = &page->json;
    const phial_ra_func *func = page->func;
    const phial_ra_class *cls = &func->machine->classes[c];
    ph_json_open(json, NULL, '{');
    ph_json_text(json, "name", cls->name);
    ph_json_number(json, "saveCost", job->banks[c].save_cost);
    ph_json_open(json, "names", '[');
    for (unsigned reg = 0; reg < cls->num_regs; reg++) {
        struct short_name spare;
        ph_json_text(json, NULL, ph_ra_reg_name(func->machine, phial_ra_reg_loc(c, reg), &spare));
    }
    ph_json_close(json, ']');
    ph_json_column(json, "order", (struct column){cls->order, cls->num_order, 1, 1});
    write_registers(json, "calleeSaved", cls->callee_saved);
    write_registers(json, "saved", page->result->saved[c]);
    write_units(json, func->machine, c);
    ph_json_open(json, "clobbers", '[');
    for (uint32_t set = 1; set <= func->num_clobber_sets; set++)
        write_registers(json, NULL, clobbered_by(widened, &(phial_ra_inst){.clobbers = set}, c));
    ph_json_close(json, ']');
    ph_json_close(json, '}');
}

static void write_texts(struct page *page)
{
    struct json *json = &page->json;
    const phial_ra_func *func = page->func;
    ph_json_open(json, "texts", '{');
    ph_json_texts(json, "values", page->names.values, func->num_values);
    ph_json_texts(json, "blocks", page->names.blocks, func->num_blocks);
    ph_json_texts(json, "insts", page->listing.insts, func->num_insts);
    ph_json_texts(json, "edits", page->listing.edits, page->result->num_edits);
    ph_json_texts(json, "edgeEdits", page->listing.edge_edits, page->result->num_edge_edits);
    /* Only for the instructions that have no text. */
    ph_json_open(json, "mnemonics", '[');
    for (uint32_t i = 0; page->names.insts && i < func->num_insts; i++)
        if (!page->listing.insts || !page->listing.insts[i])
            ph_json_text(json, NULL, page->names.insts[i]);
    ph_json_close(json, ']');
    ph_json_close(json, '}');
}

/* ---- Tables: each is an object of columns --------------------------------------------------- */

struct named_column {
    const char *key;
    struct column column;
};

static void write_table(struct json *json, const char *key, const struct named_column *columns)
{
    ph_json_open(json, key, '{');
    for (; columns->key; columns++)
        ph_json_column(json, columns->key, columns->column);
    ph_json_close(json, '}');
}

#define WRITE_TABLE(json, key, ...)                                                                \
    write_table(json, key, (const struct named_column[]){__VA_ARGS__, {0}})

static void write_flow(struct json *json, const phial_ra_func *func, const struct job *job)
{
    const struct flow *flow = &job->flow;
    uint32_t num_blocks = func->num_blocks, num_edges = func->num_edges,
             num_loops = flow->num_loops;
    uint32_t *loops = NEW_ZEROED(job->arena, uint32_t, num_blocks);
    float *runs = NEW_ZEROED(job->arena, float, num_blocks);
    float *crossings = NEW_ZEROED(job->arena, float, num_edges);
    for (uint32_t rank = 0; rank < flow->num_reached; rank++) {
        uint32_t b = flow->order[rank];
        loops[b] = flow->loop_of[b];
        runs[b] = job->spans[b].frequency;
        for (uint32_t e = flow->first_succ[b]; e < flow->first_succ[b + 1]; e++)
            crossings[e] = edge_frequency(job, b, e);
    }
    WRITE_TABLE(json, "blocks", {"numInsts", COLUMN_OF(func->blocks, num_blocks, num_insts)},
                {"numParams", COLUMN_OF(func->blocks, num_blocks, num_params)},
                {"numEdges", COLUMN_OF(func->blocks, num_blocks, num_edges)},
                {"rank", column_of_words(flow->rank, num_blocks)},
                {"loop", column_of_words(loops, num_blocks)},
                {"frequency", column_of_words(runs, num_blocks)});
    WRITE_TABLE(json, "edges", {"target", COLUMN_OF(func->edges, num_edges, target)},
                {"firstArg", COLUMN_OF(func->edges, num_edges, first_arg)},
                {"frequency", column_of_words(crossings, num_edges)});
    WRITE_TABLE(json, "loops", {"header", COLUMN_OF(flow->loops, num_loops, header)},
                {"parent", COLUMN_OF(flow->loops, num_loops, parent)},
                {"depth", COLUMN_OF(flow->loops, num_loops, depth)},
                {"irreducible", COLUMN_OF(flow->loops, num_loops, irreducible)});
}

/* `webs` is by the values of the function's SSA form, where a first assignment keeps its number. */
static void write_code(struct json *json, const phial_ra_func *func, const phial_ra_loc *locs,
                       const uint32_t *webs)
{
    WRITE_TABLE(json, "insts",
                {"numOperands", COLUMN_OF(func->insts, func->num_insts, num_operands)},
                {"flags", COLUMN_OF(func->insts, func->num_insts, flags)},
                {"clobbers", COLUMN_OF(func->insts, func->num_insts, clobbers)});
    WRITE_TABLE(json, "operands", {"value", COLUMN_OF(func->operands, func->num_operands, value)},
                {"role", COLUMN_OF(func->operands, func->num_operands, role)},
                {"constraint", COLUMN_OF(func->operands, func->num_operands, constraint)},
                {"arg", COLUMN_OF(func->operands, func->num_operands, arg)},
                {"loc", column_of_words(locs, func->num_operands)});
    WRITE_TABLE(json, "values", {"cls", COLUMN_OF(func->values, func->num_values, cls)},
                {"flags", COLUMN_OF(func->values, func->num_values, flags)},
                {"web", column_of_words(webs, func->num_values)});
}

static void write_edits(struct json *json, const char *key, const phial_ra_edit *edits,
                        uint32_t count)
{
    WRITE_TABLE(json, key, {"from", COLUMN_OF(edits, count, from)},
                {"to", COLUMN_OF(edits, count, to)}, {"value", COLUMN_OF(edits, count, value)},
                {"inst", COLUMN_OF(edits, count, inst)}, {"kind", COLUMN_OF(edits, count, kind)},
                {"reason", COLUMN_OF(edits, count, reason)});
}

static void write_losses(struct json *json, const struct loss *losses, uint32_t count)
{
    WRITE_TABLE(json, "losses", {"value", COLUMN_OF(losses, count, value)},
                {"reg", COLUMN_OF(losses, count, reg)}, {"inst", COLUMN_OF(losses, count, inst)},
                {"edge", COLUMN_OF(losses, count, edge)},
                {"cause", COLUMN_OF(losses, count, cause)},
                {"isDirty", COLUMN_OF(losses, count, is_dirty)});
}

static void write_tables(struct page *page, const struct job *job, const uint32_t *webs)
{
    struct json *json = &page->json;
    const phial_ra_func *func = page->func;
    const phial_ra_result *result = page->result;
    ph_json_open(json, "tables", '{');
    write_flow(json, func, job);
    write_code(json, func, result->locs, webs);
    write_edits(json, "edits", result->edits, result->num_edits);
    write_edits(json, "edgeEdits", result->edge_edits, result->num_edge_edits);
    WRITE_TABLE(json, "splits", {"edge", COLUMN_OF(result->splits, result->num_splits, edge)},
                {"firstEdit", COLUMN_OF(result->splits, result->num_splits, first_edit)},
                {"numEdits", COLUMN_OF(result->splits, result->num_splits, num_edits)});
    write_losses(json, page->losses.list.at, page->losses.list.count);
    WRITE_TABLE(json, "ranges", {"value", COLUMN_OF(page->ranges, page->num_ranges, value)},
                {"loc", COLUMN_OF(page->ranges, page->num_ranges, loc)},
                {"first", COLUMN_OF(page->ranges, page->num_ranges, first_inst)},
                {"end", COLUMN_OF(page->ranges, page->num_ranges, end_inst)});
    ph_json_close(json, '}');
    ph_json_column(json, "params", column_of_words(func->params, func->num_params));
    ph_json_column(json, "args", column_of_words(func->args, func->num_args));
}

static void write_function(void *argument)
{
    struct page *page = argument;
    struct json *json = &page->json;
    struct job job;
    struct liveness live;
    uint32_t num_affinities;
    ph_job_start(&job, page->ra, page->func);
    struct job in_ssa_form = job;
    struct restatement restatement;
    if (job.func.flags & PHIAL_RA_EXTENDED) {
        ph_restate(&restatement, &job);
        ph_job_open(&in_ssa_form, page->ra, &restatement.func);
        ph_job_analyse(&in_ssa_form, NULL);
    }
    ph_find_liveness(&in_ssa_form, &live);
    const struct affinity *affinities = ph_phi_affinities(&live, &num_affinities);
    const uint32_t *webs = ph_join_webs(&live, NULL, affinities, num_affinities);
    if (!(job.func.flags & PHIAL_RA_EXTENDED) && !job.func.machine->overlaps && !job.func.sizes)
        page->losses = ph_replay_losses(&live, page->result);

    write_summary(page);
    open_element(json, "allocation");
    const phial_ra_func *widened = ph_widen_func(job.arena, page->func);
    ph_json_open(json, "classes", '[');
    for (unsigned c = 0; c < page->func->machine->num_classes; c++)
        write_class(page, &job, widened, c);
    ph_json_close(json, ']');
    if (page->func->sizes)
        ph_json_column(json, "sizes", COLUMN_OF(page->func->sizes, page->func->num_values, size));
    write_texts(page);
    write_tables(page, &job, webs);
    close_element(json);
    ph_buffer_flush(&json->out);
}

phial_status phial_ra_explain_v(unsigned version, phial_ra *ra, const phial_ra_func *func,
                                const phial_ra_result *result, const phial_ra_names *names,
                                const phial_ra_listing *listing, const phial_writer *writer)
{
    struct api_client client;
    if (!ph_meet_client(&client, ra, version))
        return PHIAL_ERR_INPUT;
    struct page page = {.ra = ra,
                        .json.out = {.arena = &ra->scratch, .writer = writer},
                        .func = ph_client_func(&client, func),
                        .result = ph_client_result(&client, result),
                        .names = names ? *names : (phial_ra_names){0},
                        .listing = listing ? *listing : (phial_ra_listing){0}};
    phial_status status = ph_ra_ranges(ra, page.func, page.result, &page.ranges, &page.num_ranges);
    return status == PHIAL_OK ? ph_attempt(&ra->fault, write_function, &page) : status;
}
