/* A client of both halves of the library, in the part of C that is also C++. */
#include <stdio.h>

#include <phial/phial.h>
#include <phial/regalloc.h>

int main(void)
{
    static const char il[] = "export function w $answer() {\n@start\nret 42\n}\n";
    phial_source source = {"client", il, sizeof il - 1};
    phial_context *context = phial_new(NULL);
    phial_code *code;
    if (!context || phial_load(context, &source, 1, NULL, NULL, &code) != PHIAL_OK)
        return 1;
    printf("%d\n", ((int (*)(void))phial_code_function(code, "answer"))());
    phial_code_free(code);
    phial_free(context);
    phial_ra_free(phial_ra_new(NULL));
    return 0;
}
