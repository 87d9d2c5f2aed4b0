# Sorts `library_sources` into four lists, and puts it in their order.
#
# The kernel maps a program 64 KiB at a time, and those faults are much of a first compilation. So
# what most compilations run is kept together. Only speed depends on a file's list.

# Moves the sources that match any of the patterns from one list to another.
function(phial_take_sources from to)
  set(taken ${${from}})
  foreach(pattern IN LISTS ARGN)
    list(FILTER ${from} EXCLUDE REGEX "${pattern}")
  endforeach()
  list(REMOVE_ITEM taken ${${from}})
  set(${to} ${taken} PARENT_SCOPE)
  set(${from} ${${from}} PARENT_SCOPE)
endfunction()

set(usual_sources ${library_sources})
# What only an option, the builder or an unusual construct calls for.
phial_take_sources(usual_sources rare_sources page_assets
    "^src/(build|explain|mach/show|driver/profile)/"
    "^src/regalloc/(check|color|extend|overlap|text|scan/aliased|builder|stack)"
    "^src/regalloc/(lower_phis|parallel_copy|draft|analysis/(demote|ssa_)|plan/cost)"
    "^src/(ir/collector|ir/debug|mach/maps|il/print|il/flaws|ir/verify|base/trie|graph/ssa_budget)"
    "^src/ir/front/(declare|funnel|indirect|landing|unassigned)"
    "^src/(mach/emit/(places|variables)|opt/calls/always|opt/scalar/(demote|promote_views))"
    "/(atomics?|collectors|exceptions)[.]c$")
# What some clients run all the time, and others never.
phial_take_sources(usual_sources occasional_sources vector windows
    "^src/(obj/(coff|macho|dwarf)|target/(arm64|rv64)|regalloc/local)/"
    "/(control|debug|lines|risc|cases|thread_local)[.]c$" "^src/(il|ir/fold|target/amd64)/arithmetic"
    "^src/opt/(cfg/trace|loop/version|scalar/(forward|interleave)|analysis/polling)")
phial_take_sources(occasional_sources scouting_sources "/loop/(vectorise|cost|remark)[.]c$" /straight/seeds)
list(PREPEND usual_sources ${scouting_sources}) # they run even where nothing is vectorised
phial_take_sources(usual_sources loader_sources "^src/obj/memory/")
set(library_sources ${rare_sources} ${occasional_sources} ${loader_sources} ${usual_sources})
