/* Runs a script of calls, lists, dictionaries and strings. The one-file build has no header. */
#include "driver.h"

struct Jim_Interp *Jim_CreateInterp(void);
void Jim_RegisterCoreCommands(struct Jim_Interp *interpreter);
int Jim_Eval(struct Jim_Interp *interpreter, const char *script);
void Jim_FreeInterp(struct Jim_Interp *interpreter);

static const char script[] =
    "proc fib {n} { if {$n < 2} {return $n}; expr {[fib [expr {$n - 1}]] + [fib [expr {$n - 2}]]} "
    "}\n"
    "for {set i 0} {$i < 12000} {incr i} {\n"
    "  set word w[expr {$i * $i % 1009}]\n"
    "  lappend words [string map {1 one 2 two} $word]\n"
    "  incr counts($word)\n"
    "}\n"
    "puts \"[fib 20] [dict size $counts] $counts(w4) [lrange [lsort -unique $words] 100 120]\"\n";

void run_round(void)
{
    struct Jim_Interp *interpreter = Jim_CreateInterp();
    Jim_RegisterCoreCommands(interpreter);
    REQUIRE(Jim_Eval(interpreter, script) == 0);
    Jim_FreeInterp(interpreter);
}
