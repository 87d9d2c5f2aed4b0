//! Rust's `PHIAL_CALLER()`.
//!
//! Rust has no way to name a function's return address or its caller's frame pointer. So compiled code
//! calls a few instructions that move the integer arguments up two registers, put those two in the
//! first, which is how a `Frame` is passed, and jump to the body.

/// Defines a function for compiled code to call, whose body is given its caller's
/// [`Frame`](crate::maps::Frame): an allocator, a poll, or a guard's handler.
///
/// The frame is the first parameter, and compiled code does not pass it. Up to four more may follow.
/// They and the result are integers, floats or thin raw pointers. The function that is defined is
/// `unsafe extern "C"`, so a panic in it aborts the process. [`maps`](crate::maps) has an example.
///
/// The frame cannot be kept after the call:
///
/// ```compile_fail,E0308
/// phial::runtime_function! {
///     fn keep(caller: phial::maps::Frame<'static>) {}
/// }
/// ```
#[macro_export]
macro_rules! runtime_function {
    ($(
        $(#[$attribute:meta])*
        $visibility:vis fn $name:ident($caller:ident: $frame:ty $(, $param:ident: $type:ty)* $(,)?)
        $(-> $result:ty)? $body:block
    )*) => {$(
        $(#[$attribute])*
        #[unsafe(naked)]
        $visibility unsafe extern "C" fn $name($($param: $type),*) $(-> $result)? {
            $crate::__pass_caller!($name::body)
        }

        // A type of the same name, so that the body is in the client's scope but takes no name there.
        #[allow(non_camel_case_types)]
        enum $name {}

        impl $name {
            extern "C" fn body($caller: $frame $(, $param: $type)*) $(-> $result)? $body
        }

        const _: () = {
            const fn in_a_register<T: $crate::maps::Scalar>() {}
            $(in_a_register::<$type>();)*
            $(in_a_register::<$result>();)?
            let params: &[&str] = &[$(stringify!($param)),*];
            assert!(params.len() <= 4, "at most four parameters may follow the frame");
            let _: extern "C" fn($crate::maps::Frame<'_> $(, $type)*) $(-> $result)? = $name::body;
        };
    )*};
}

/// What is passed in one register.
pub trait Scalar: sealed::Sealed {}

impl<T: sealed::Sealed> Scalar for T {}

mod sealed {
    pub trait Sealed {}

    macro_rules! scalars {
        ($($type:ty)*) => { $(impl Sealed for $type {})* };
    }

    scalars!(i8 u8 i16 u16 i32 u32 i64 u64 isize usize f32 f64);

    impl<T> Sealed for *const T {}
    impl<T> Sealed for *mut T {}
}

#[doc(hidden)]
#[macro_export]
macro_rules! __pass_caller {
    ($body:path) => {
        ::core::cfg_select! {
            all(target_arch = "x86_64", unix) => {
                ::core::arch::naked_asm!(
                    "mov r9, rcx", "mov r8, rdx", "mov rcx, rsi", "mov rdx, rdi",
                    "mov rdi, [rsp]", "mov rsi, rbp", "jmp {}", sym $body,
                )
            }
            target_arch = "aarch64" => {
                ::core::arch::naked_asm!(
                    "mov x5, x3", "mov x4, x2", "mov x3, x1", "mov x2, x0",
                    "mov x0, x30", "mov x1, x29", "b {}", sym $body,
                )
            }
            target_arch = "riscv64" => {
                ::core::arch::naked_asm!(
                    "mv a5, a3", "mv a4, a2", "mv a3, a1", "mv a2, a0",
                    "mv a0, ra", "mv a1, s0", "tail {}", sym $body,
                )
            }
            _ => { compile_error!("runtime_function! does not know this machine's convention") }
        }
    };
}
