//! Cranelift's JIT behind the C interfaces of `bench/jit_program.h` and `bench/kernels/kernel.h`.

mod kernel;
mod program;

use std::io;

use cranelift_codegen::Context;
use cranelift_codegen::ir::{AbiParam, types::I64};
use cranelift_codegen::isa::OwnedTargetIsa;
use cranelift_codegen::settings::{self, Configurable};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use cranelift_jit::{BranchProtection, JITBuilder, JITMemoryKind, JITMemoryProvider, JITModule};
use cranelift_module::{FuncId, Module, ModuleResult, default_libcall_names};

unsafe extern "C" {
    /// See `bench/peers/buffer.h`.
    safe fn map_code_buffer() -> *mut u8;
}

/// The next free address in the code buffer, which is far larger than any one function.
struct Buffer(usize);

impl JITMemoryProvider for Buffer {
    fn allocate(&mut self, size: usize, align: u64, _: JITMemoryKind) -> io::Result<*mut u8> {
        let start = self.0.next_multiple_of(align as usize);
        self.0 = start + size;
        Ok(start as *mut u8)
    }

    unsafe fn free_memory(&mut self) {}

    fn finalize(&mut self, _: BranchProtection) -> ModuleResult<()> {
        Ok(())
    }
}

/// All that can stay warm between functions. Only a whole module can be freed, so each has its own.
pub struct Compiler {
    isa: OwnedTargetIsa,
    context: Context,
    builder_context: FunctionBuilderContext,
    buffer: usize,
    module: Option<JITModule>,
}

impl Compiler {
    fn new(level: i32) -> Self {
        let mut flags = settings::builder();
        let opt_level = if level == 0 { "none" } else { "speed" };
        for (name, value) in [("opt_level", opt_level), ("enable_verifier", "false")] {
            flags.set(name, value).expect("a known setting");
        }
        let host = cranelift_native::builder().expect("a supported host");
        Self {
            isa: host.finish(settings::Flags::new(flags)).expect("valid settings"),
            context: Context::new(),
            builder_context: FunctionBuilderContext::new(),
            buffer: map_code_buffer() as usize,
            module: None,
        }
    }

    /// Compiles an `int64_t f(int64_t, int64_t)`. `build` starts in its entry block.
    fn compile(
        &mut self,
        build: impl FnOnce(&mut FunctionBuilder, &mut JITModule, FuncId),
    ) -> *const u8 {
        let mut jit = JITBuilder::with_isa(self.isa.clone(), default_libcall_names());
        jit.memory_provider(Box::new(Buffer(self.buffer)));
        let module = self.module.insert(JITModule::new(jit));
        module.clear_context(&mut self.context);
        let signature = &mut self.context.func.signature;
        signature.params.extend([AbiParam::new(I64); 2]);
        signature.returns.push(AbiParam::new(I64));
        let id = module.declare_anonymous_function(signature).expect("a new function");

        let mut b = FunctionBuilder::new(&mut self.context.func, &mut self.builder_context);
        let entry = b.create_block();
        b.append_block_params_for_function_params(entry);
        b.switch_to_block(entry);
        build(&mut b, module, id);
        b.seal_all_blocks();
        b.finalize(self.isa.frontend_config());

        module.define_function(id, &mut self.context).expect("a valid function");
        module.finalize_definitions().expect("no imports");
        module.get_finalized_function(id)
    }
}

#[unsafe(no_mangle)]
extern "C" fn cranelift_open(level: i32) -> Box<Compiler> {
    Box::new(Compiler::new(level))
}

#[unsafe(no_mangle)]
extern "C" fn cranelift_compile(compiler: &mut Compiler, program: &program::Program) -> *const u8 {
    compiler.compile(|b, _, _| program.build(b))
}

#[unsafe(no_mangle)]
extern "C" fn cranelift_free_code(compiler: &mut Compiler) {
    compiler.module = None;
}

#[unsafe(no_mangle)]
extern "C" fn cranelift_close(_: Box<Compiler>) {}

#[unsafe(no_mangle)]
extern "C" fn compile_kernel(kernel: &kernel::Kernel, level: i32) -> *const u8 {
    let compiler = Box::leak(cranelift_open(level));
    compiler.compile(|b, module, id| {
        let own = module.declare_func_in_func(id, b.func);
        kernel.build(b, own);
    })
}
