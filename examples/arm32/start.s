@ What runtime.c cannot say in C, for Linux on ARM32.

	.global _start, new_node, write_out, quit, all_maps

	.type _start, %function
_start:
	bl program
	bl report
	mov r0, #0
	.type quit, %function
quit:				@ (status)
	mov r7, #1
	svc #0

	.type write_out, %function
write_out:			@ (bytes, count)
	push {r7, lr}
	mov r2, r1
	mov r1, r0
	mov r0, #1
	mov r7, #4
	svc #0
	pop {r7, pc}

@ Returns a node in r0. The other registers wait just below the caller's frame, where the collector
@ can change those that are roots.
	.type new_node, %function
new_node:
	push {r0-r12, lr}
	add r0, sp, #56
	mov r1, lr
	bl allocate
	str r0, [sp]
	pop {r0-r12, pc}

@ The linker gathers the section stack_maps, and defines these two names.
	.section .rodata
	.balign 4
all_maps:
	.word __start_stack_maps, __stop_stack_maps
