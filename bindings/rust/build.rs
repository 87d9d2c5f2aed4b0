//! Compiles the C allocator from the checkout that this crate is part of.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

const FOLDERS: [&str; 3] = ["src/base", "src/graph", "src/regalloc"];

fn main() -> io::Result<()> {
    let root = env::current_dir()?.join("../..");
    let mut sources = Vec::new();
    for folder in FOLDERS {
        println!("cargo::rerun-if-changed=../../{folder}");
        find_sources(&root.join(folder), &mut sources)?;
    }
    println!("cargo::rerun-if-changed=../../include");
    sources.sort();

    // As one unit, so that the C compiler can inline across files.
    let unit = PathBuf::from(env::var_os("OUT_DIR").expect("set by Cargo")).join("phial.c");
    let include = |source: &PathBuf| format!("#include \"{}\"\n", source.display());
    fs::write(&unit, sources.iter().map(include).collect::<String>())?;

    let mut build = cc::Build::new();
    build.file(unit).std("c11");
    // Else position-independent code may inline no function that other files can name.
    build.flag_if_supported("-fvisibility=hidden");
    build.includes([root.join("include"), root.join("src")]);
    if env::var("PROFILE").is_ok_and(|profile| profile == "release") {
        build.define("NDEBUG", None);
    }
    build.compile("phial");
    Ok(())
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
