//! Compiles the C library: the allocator, and with the feature `backend`, all the rest.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

const ALLOCATOR: [&str; 3] = ["base", "graph", "regalloc"];

/// Folders that hold one system's sources.
const SYSTEMS: [&str; 4] = ["posix", "linux", "apple", "windows"];

/// CMake makes this function of the scripts of `--explain`, an option that the crate does not have.
const NO_PAGE: &str = "#include \"explain/assets.h\"
struct string ph_page_assets(void) { return STRING(\"\"); }
";

fn main() -> io::Result<()> {
    let (src, include) = (linked_folder("src")?, linked_folder("include")?);
    for input in [Path::new("c"), &src, &include] {
        println!("cargo::rerun-if-changed={}", input.display());
    }
    if cfg!(clippy) || env::var_os("DOCS_RS").is_some() {
        return Ok(()); // nothing will be linked
    }

    let mut sources = Vec::new();
    find_sources(&src, own_systems(), &mut sources)?;
    sources.sort();
    let (allocator, backend): (Vec<_>, Vec<_>) = sources
        .iter()
        .partition(|source| ALLOCATOR.iter().any(|folder| source.starts_with(src.join(folder))));

    let mut build = cc::Build::new();
    // As one unit, so that the C compiler can inline across files.
    let unit = allocator.iter().map(|source| format!("#include \"{}\"\n", source.display()));
    build.file(generate("allocator.c", &unit.collect::<String>())?);
    if cfg!(feature = "backend") {
        build.files(backend).file("c/maps.c").file(generate("page.c", NO_PAGE)?);
    }
    build.std("c11").includes([include, src]);
    // Else position-independent code may inline no function that other files can name.
    build.flag_if_supported("-fvisibility=hidden");
    if env::var("PROFILE").is_ok_and(|profile| profile == "release") {
        build.define("NDEBUG", None);
        build.flag_if_supported("-mstringop-strategy=libcall"); // CMakeLists.txt says why
    }
    build.compile("phial");
    if cfg!(feature = "backend") && own_systems() == ["windows"] {
        println!("cargo::rustc-link-lib=ntdll");
    }
    Ok(())
}

/// A folder in a package, and a link in a checkout. Where git cannot make links, as on Windows by
/// default, it writes a file that holds the path.
fn linked_folder(name: &str) -> io::Result<PathBuf> {
    let parent = env::current_dir()?.join("c");
    let path = parent.join(name);
    Ok(if path.is_file() { parent.join(fs::read_to_string(path)?) } else { path })
}

fn generate(name: &str, text: &str) -> io::Result<PathBuf> {
    let path = PathBuf::from(env::var_os("OUT_DIR").expect("set by Cargo")).join(name);
    fs::write(&path, text)?;
    Ok(path)
}

/// Those of the system that the crate is compiled for, the most particular last.
fn own_systems() -> &'static [&'static str] {
    let target = |key| env::var(format!("CARGO_CFG_TARGET_{key}")).unwrap_or_default();
    match target("OS").as_str() {
        "windows" => &["windows"],
        "linux" | "android" => &["posix", "linux"],
        _ if target("VENDOR") == "apple" => &["posix", "apple"],
        _ => &["posix"],
    }
}

/// As in cmake/hosts.cmake, a system's file replaces a less particular one of the same name.
fn find_sources(folder: &Path, systems: &[&str], sources: &mut Vec<PathBuf>) -> io::Result<()> {
    let own = systems.iter().map(|system| folder.join(system)).filter(|path| path.is_dir());
    let mut by_name = BTreeMap::new();
    for layer in [folder.to_owned()].into_iter().chain(own) {
        for entry in fs::read_dir(layer)? {
            let entry = entry?;
            let path = entry.path();
            if path.extension().is_some_and(|extension| extension == "c") {
                by_name.insert(entry.file_name(), path);
            } else if path.is_dir() && !SYSTEMS.iter().any(|system| path.ends_with(system)) {
                find_sources(&path, systems, sources)?;
            }
        }
    }
    sources.extend(by_name.into_values());
    Ok(())
}
