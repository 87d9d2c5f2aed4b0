/* A first allocation: x86-64 code for `long f(long a) { return a + g(a); }`. */
#include <phial/machines.h>
#include <phial/regalloc_text.h>

#include <stdio.h>

enum { RAX = 0, RDI = 7 };

static bool write_file(void *file, const void *bytes, size_t size)
{
    return fwrite(bytes, 1, size, file) == size;
}

int main(void)
{
    const phial_ra_ready *x86 = phial_ra_find_machine("x86-64");
    phial_ra_builder *builder = phial_ra_builder_new(&x86->machine, NULL);
    phial_ra *ra = phial_ra_new(NULL);
    if (!builder || !ra)
        return 1;

    uint32_t a = phial_ra_add_value(builder, PHIAL_RA_INT_CLASS, 0);
    uint32_t g = phial_ra_add_value(builder, PHIAL_RA_INT_CLASS, 0);
    uint32_t sum = phial_ra_add_value(builder, PHIAL_RA_INT_CLASS, 0);
    phial_ra_operand entry[] = {phial_ra_fixed(phial_ra_def(a), RDI)};
    phial_ra_operand call[] = {phial_ra_fixed(phial_ra_def(g), RAX),
                               phial_ra_fixed(phial_ra_use(a), RDI)};
    phial_ra_operand add[] = {phial_ra_make_operand(sum, PHIAL_RA_DEF, PHIAL_RA_TIED, 1),
                              phial_ra_use(g), phial_ra_use(a)};
    phial_ra_operand ret[] = {phial_ra_fixed(phial_ra_use(sum), RAX)};
    phial_ra_add_block(builder, NULL, 0, 0);
    phial_ra_add_inst(builder, entry, 1, 0, NULL);
    phial_ra_add_inst(builder, call, 2, PHIAL_RA_CALL, x86->call_clobbers);
    phial_ra_add_inst(builder, add, 3, PHIAL_RA_COMMUTES, NULL);
    phial_ra_add_inst(builder, ret, 1, 0, NULL);

    /* A compiler would read result->locs and result->edits. Here they are printed, by name. */
    phial_ra_names names = {"f", (const char *[]){"a", "g", "sum"}, NULL,
                            (const char *[]){"entry", "call", "add", "ret"}};
    phial_ra_func func;
    const phial_ra_result *result;
    bool built = phial_ra_build(builder, &func) == PHIAL_OK;
    bool done =
        built && phial_ra_run(ra, &func, NULL, &result) == PHIAL_OK &&
        phial_ra_check(ra, &func, result) == PHIAL_OK &&
        phial_ra_dump(ra, &func, result, &names, &(phial_writer){write_file, stdout}) == PHIAL_OK;
    if (!done)
        fprintf(stderr, "no allocation: %s\n",
                built ? phial_ra_error(ra) : phial_ra_builder_error(builder));
    phial_ra_free(ra);
    phial_ra_builder_free(builder);
    return done ? 0 : 1;
}
