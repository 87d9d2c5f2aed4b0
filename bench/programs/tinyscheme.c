/* Runs a script of calls and lists. */
#include "driver.h"

#include <scheme.h>

static const char script[] =
    "(define (fib n) (if (< n 2) n (+ (fib (- n 1)) (fib (- n 2)))))"
    "(define (numbers n) (if (= n 0) '() (cons (modulo (* n n 31) 257) (numbers (- n 1)))))"
    "(define (insert x l)"
    "  (cond ((null? l) (cons x l)) ((< x (car l)) (cons x l))"
    "        (else (cons (car l) (insert x (cdr l))))))"
    "(define (sort l) (if (null? l) l (let ((rest (sort (cdr l)))) (insert (car l) rest))))"
    "(display (cons (fib 18) (sort (numbers 150))))";

void run_round(void)
{
    scheme *interpreter = scheme_init_new();
    scheme_set_output_port_file(interpreter, stdout);
    scheme_load_string(interpreter, script);
    scheme_deinit(interpreter);
    free(interpreter);
}
