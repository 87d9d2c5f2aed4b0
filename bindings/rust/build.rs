//! Compiles the C library: the allocator, and with the feature `backend`, all the rest.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

const ALLOCATOR: [&str; 3] = ["base", "graph", "regalloc"];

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
    find_sources(&src, &mut sources)?;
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

fn find_sources(folder: &Path, sources: &mut Vec<PathBuf>) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            find_sources(&path, sources)?;
        } else if path.extension().is_some_and(|extension| extension == "c") {
            sources.push(path);
        }
    }
    Ok(())
}
