# Sorts `library_sources` into four lists, and puts it in their order.
#
# The kernel maps a program 64 KiB at a time, and those faults are much of a first compilation. So
# what most compilations run is kept together. Only speed depends on a file's list.

# Moves the sources that match any of the patterns from one list to another.
function(phial_take_sources from to)
  list(JOIN ARGN "|" pattern)
  set(taken ${${from}})
  list(FILTER taken INCLUDE REGEX "${pattern}")
  list(FILTER ${from} EXCLUDE REGEX "${pattern}")
  set(${to} ${taken} PARENT_SCOPE)
  set(${from} ${${from}} PARENT_SCOPE)
endfunction()

set(usual_sources ${library_sources})
# What only an option, the builder or an unusual construct calls for.
phial_take_sources(usual_sources rare_sources page_assets
    "^src/(build|explain|mach/show|driver/profile)/"
    "^src/regalloc/(check|color|extend|overlap|text|scan/aliased|builder|stack)"
    "^src/(ir/collector|ir/debug|mach/maps|il/print)"
    "/(atomics?|collectors|exceptions)[.]c$")
# What some clients run all the time, and others never.
phial_take_sources(usual_sources occasional_sources vector windows
    "^src/(obj/(coff|macho|dwarf)|target/(arm64|rv64)|regalloc/local)/")
phial_take_sources(occasional_sources scouting_sources "/loop/(vectorise|cost|remark)[.]c$" /straight/seeds)
list(PREPEND usual_sources ${scouting_sources}) # they run even where nothing is vectorised
phial_take_sources(usual_sources loader_sources "^src/obj/memory/")
set(library_sources ${rare_sources} ${occasional_sources} ${loader_sources} ${usual_sources})
