use std::ffi::{CStr, c_char};
use std::io::{self, Write};
use std::panic::{self, AssertUnwindSafe};
use std::sync::Mutex;

use phial::Allocator;
use phial::backend::{self, Code, Context, Error, Format, Level, Options, Source};
use phial::build::{Builder, Flags, Type};

use crate::{call, constant};

const CALLER: &str = "export function w $f() {\n@start\n %x =w call $g()\n ret %x\n}\n";

fn assembly<'a>(input: impl Into<backend::Input<'a>>, options: &Options) -> Result<String, Error> {
    let mut text = Vec::new();
    Context::new().compile(input, options, Format::Assembly, &mut text)?;
    Ok(String::from_utf8(text).unwrap())
}

#[test]
fn printed_il_compiles_as_its_builder_does_on_every_target() {
    let mut b = Builder::new();
    b.begin_function("f", Flags::EXPORT, Type::I64, &[Type::I64]);
    b.ret(b.popcnt(b.param(0)));
    b.end_function();
    let mut il = Vec::new();
    Context::new().print(&mut b, &mut il).unwrap();
    let sources = [Source { name: "printed.ssa", text: &il }];

    assert!(backend::targets().any(|target| Some(target) == backend::host_target()));
    for target in backend::targets() {
        let options = Options { target: Some(target), ..Options::default() };
        assert_eq!(assembly(&mut b, &options).unwrap(), assembly(&sources[..], &options).unwrap());
    }
}

#[test]
fn errors_and_warnings_name_their_source() {
    let text =
        b"export function w $f() {\n@start\n jmp @end\n@dead\n %x =w copy 1\n@end\n ret %x\n}\n";
    let mut sources =
        [Source { name: "first.ssa", text }, Source { name: "second.ssa", text: b"?" }];
    let mut context = Context::new();
    let error = context.link(&sources[..], &Options::default()).unwrap_err();
    assert!(error.to_string().starts_with("second.ssa:1:1: error"), "{error}");
    context.link(&sources[..1], &Options::default()).unwrap();
    assert!(context.warnings().starts_with("first.ssa:"), "{}", context.warnings());
    sources[0].name = "\0";
    assert!(matches!(context.link(&sources[..1], &Options::default()), Err(Error::Input(_))));
}

#[test]
fn each_string_of_the_options_reaches_its_field() {
    let none = Options::default();
    for (options, says) in [
        (Options { target: Some("z80"), ..none }, "target 'z80'"),
        (Options { cpu: Some("z80"), ..none }, "cpu 'z80'"),
        (Options { dump: Some("nap"), ..none }, "step"),
        (Options { assume: Some("luck"), ..none }, "promise"),
        (Options { disable: Some("nap"), ..none }, "nap"),
        (Options { profile: Some(b"junk"), ..none }, "profile"),
        (Options { debug_dir: Some("\0"), ..none }, "NUL"),
    ] {
        let message = assembly(CALLER, &options).unwrap_err().to_string();
        assert!(message.contains(says), "{message}");
    }
}

#[test]
fn statistics_and_dumps() {
    let mut context = Context::new();
    let quick = Options { level: Level::Unoptimised, stats: true, ..Options::default() };
    for (allocator, local) in [(None, true), (Some(Allocator::Scan), false)] {
        let options = Options { allocator, dump: Some("all"), ..quick };
        context.compile(CALLER, &options, Format::Object, io::sink()).unwrap();
        let stats = context.stats().unwrap();
        assert_eq!((stats.functions[0].name.as_str(), stats.functions[0].local), ("f", local));
        assert!(stats.steps.iter().any(|(name, _)| backend::steps().any(|step| step == name)));
        assert!(context.dump().contains("$f"));
    }
    let disable = backend::passes().next();
    context
        .compile(CALLER, &Options { disable, ..Options::default() }, Format::Object, io::sink())
        .unwrap();
    assert!(context.stats().is_none() && context.dump().is_empty());
}

#[test]
fn a_profile_goes_back_into_the_compiler() {
    let (mut context, il) = (Context::new(), constant("f", 1));
    let code = context
        .link(il.as_str(), &Options { profile_generate: true, ..Options::default() })
        .unwrap();
    for _ in 0..3 {
        call!(code, "f" as fn() -> i32);
    }
    let (mut profile, mut perf_map) = (Vec::new(), Vec::new());
    // SAFETY: the module defines only `f`.
    unsafe { context.write_profile(&code, &mut profile) }.unwrap();
    context
        .link(il.as_str(), &Options { profile: Some(&profile), stats: true, ..Options::default() })
        .unwrap();
    assert_eq!(context.stats().unwrap().functions[0].executed.unwrap().calls, 3.0);

    context.write_perf_map(&code, &mut perf_map).unwrap();
    let address = code.function::<fn()>("f").unwrap().address().addr();
    assert!(String::from_utf8(perf_map).unwrap().contains(&format!("{address:x} ")));
}

struct Failing(fn() -> io::Error);

impl Write for Failing {
    fn write(&mut self, _: &[u8]) -> io::Result<usize> {
        Err(self.0())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[test]
fn a_writers_error_or_panic_comes_back_from_any_thread() {
    let il: String = (0..50).map(|n| constant(&format!("f{n}"), n)).collect();
    let mut context = Context::new();
    for threads in [1, 4] {
        let options = Options { threads, ..Options::default() };
        let mut compile = |writer| context.compile(il.as_str(), &options, Format::Assembly, writer);
        let full = compile(Failing(|| io::ErrorKind::StorageFull.into()));
        assert!(matches!(full, Err(Error::Output(e)) if e.kind() == io::ErrorKind::StorageFull));
        let panic = panic::catch_unwind(AssertUnwindSafe(|| {
            compile(Failing(|| panic::resume_unwind(Box::new(7))))
        }));
        assert_eq!(panic.unwrap_err().downcast_ref(), Some(&7));
    }
    assert_eq!(
        call!(context.link(il.as_str(), &Options::default()).unwrap(), "f9" as fn() -> i32),
        9
    );
}

#[test]
fn a_resolver_may_fail_panic_or_compile() {
    let (mut context, options) = (Context::new(), Options::default());
    let error = context.link_with(CALLER, &options, |_| None).unwrap_err();
    assert!(error.to_string().contains("$g"));
    let link = || context.link_with(CALLER, &options, |_| panic::resume_unwind(Box::new(7)));
    assert_eq!(panic::catch_unwind(AssertUnwindSafe(link)).unwrap_err().downcast_ref(), Some(&7));

    let mut callee: Option<Code> = None;
    let code = context.link_with(CALLER, &options, |name| {
        let code = Context::new().link(constant(name, 5).as_str(), &options).ok()?;
        Some(callee.insert(code).function::<fn()>(name)?.address())
    });
    drop(context);
    assert_eq!(call!(code.unwrap(), "f" as fn() -> i32), 5);
}

#[test]
fn constructors_and_destructors_run_only_once_started() {
    static LOG: Mutex<Vec<String>> = Mutex::new(Vec::new());
    unsafe extern "C" fn first(argc: i32, argv: *const *const c_char, envp: *const *const c_char) {
        // SAFETY: each list has a string.
        let (arg, variable) = unsafe { (CStr::from_ptr(*argv), CStr::from_ptr(*envp)) };
        LOG.lock().unwrap().push(format!("{argc} {arg:?} {variable:?}"));
    }
    extern "C" fn last() {
        LOG.lock().unwrap().push("last".into());
    }
    let il = "section \".init_array\" data $a = { l $first }\n\
              section \".fini_array\" data $b = { l $last }\n";
    let resolve = |name: &str| Some(if name == "first" { first as _ } else { last as _ });
    let link = || Context::new().link_with(il, &Options::default(), resolve).unwrap();

    link().stop();
    assert!(LOG.lock().unwrap().is_empty());
    let mut code = link();
    // SAFETY: they are the two above.
    unsafe { code.start(&[c"name"], &[c"A=1"]) };
    drop(code);
    assert_eq!(*LOG.lock().unwrap(), [r#"1 "name" "A=1""#, "last"]);
}
