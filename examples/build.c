/* Builds `int sum(int *at, int *end)` by calls, compiles it into memory and runs it. */
#include <stdio.h>

#include <phial/build.h>

int main(void)
{
    phial_builder *b = phial_builder_new(NULL);
    phial_begin_function(b, "sum", PHIAL_EXPORT, PHIAL_I32, PHIAL_TYPES(PHIAL_PTR, PHIAL_PTR));
    phial_block test = phial_new_block(b), body = phial_new_block(b), done = phial_new_block(b);
    phial_variable at = phial_new_variable(b, PHIAL_PTR, "at");
    phial_variable total = phial_new_variable(b, PHIAL_I32, "total");
    phial_set(b, at, phial_param(b, 0));
    phial_set(b, total, phial_i32(b, 0));
    phial_jump(b, test);
    phial_enter(b, test);
    phial_branch(b, phial_compare(b, PHIAL_ULT, phial_get(b, at), phial_param(b, 1)), body, done);
    phial_enter(b, body);
    phial_value item = phial_load_at(b, PHIAL_I32, phial_get(b, at), 0);
    phial_set(b, total, phial_add(b, phial_get(b, total), item));
    phial_set(b, at, phial_add(b, phial_get(b, at), phial_i64(b, sizeof(int))));
    phial_jump(b, test);
    phial_enter(b, done);
    phial_return(b, phial_get(b, total));
    phial_end_function(b);

    phial_context *context = phial_new(NULL);
    phial_code *code = NULL;
    int array[] = {1, 2, 3, 4}, sum = 0;
    if (context && phial_builder_load(context, b, NULL, NULL, &code) == PHIAL_OK)
        sum = ((int (*)(int *, int *))phial_code_function(code, "sum"))(array, array + 4);
    printf("%s%d\n", context ? phial_error(context) : "", sum); /* any mistake above shows here */
    phial_code_free(code);
    phial_free(context);
    phial_builder_free(b);
    return sum != 10;
}
