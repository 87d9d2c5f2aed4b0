//! The crate builds outside the checkout: from its package, and as a git dependency that is vendored.
//!
//! Both copies must have every C file of the library. Their clients use only the allocator, unless
//! `PHIAL_TEST_BACKEND` is set, since the back end takes long to compile.

use std::path::{Path, PathBuf};
use std::process::{self, Command};
use std::{env, fs};

const CRATE: &str = env!("CARGO_MANIFEST_DIR");
const PACKAGE: &str = concat!("phial-", env!("CARGO_PKG_VERSION"));

const ALLOCATOR_CLIENT: &str = r#"fn main() {
    let machine = phial::Machine::new(vec![phial::Class::new(vec![0], 8)], vec![]);
    let mut func = phial::Function::default();
    func.add_block(&[]);
    func.add_inst(&[], 0, &[]);
    phial::Context::new().run(&machine, &func, Default::default()).unwrap().check().unwrap();
}"#;

struct Scratch(PathBuf);

impl Drop for Scratch {
    fn drop(&mut self) {
        fs::remove_dir_all(&self.0).ok();
    }
}

impl Scratch {
    fn cargo(&self, folder: &Path) -> Command {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.current_dir(folder).env("CARGO_TARGET_DIR", self.0.join("target"));
        cargo.env("CARGO_PROFILE_DEV_DEBUG", "false").env("CARGO_INCREMENTAL", "0");
        cargo
    }

    /// A program that gets the crate from `source`, and the rest at the versions that it locks.
    fn client(&self, name: &str, source: &str) -> PathBuf {
        let (features, main) = match env::var_os("PHIAL_TEST_BACKEND") {
            Some(_) => ("'backend'", include_str!("../examples/lazy.rs")),
            None => ("", ALLOCATOR_CLIENT),
        };
        let manifest = format!(
            "package = {{ name = 'client', edition = '2024' }}\n\
             dependencies.phial = {{ {source}, default-features = false, features = [{features}] }}\n"
        );
        let folder = self.0.join(name);
        write(&folder.join("Cargo.toml"), &manifest);
        write(&folder.join("src/main.rs"), main);
        fs::copy(Path::new(CRATE).join("Cargo.lock"), folder.join("Cargo.lock")).unwrap();
        folder
    }
}

fn write(path: &Path, text: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

/// Returns what it prints.
fn run(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}\n{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn assert_has_the_c_of(original: &Path, copy: &Path) {
    for entry in fs::read_dir(original).unwrap() {
        let path = entry.unwrap().path();
        let twin = copy.join(path.file_name().unwrap());
        if path.ends_with("explain/page") {
            assert!(!twin.exists(), "the scripts of the page are not needed");
        } else if path.is_dir() {
            assert_has_the_c_of(&path, &twin);
        } else {
            assert!(fs::read(&twin).ok() == fs::read(&path).ok(), "{twin:?} is missing or differs");
        }
    }
}

fn build_from_the_package(scratch: &Scratch) {
    run(scratch.cargo(CRATE.as_ref()).args(["package", "-pphial", "--no-verify", "--allow-dirty"]));
    let archive = format!("target/package/{PACKAGE}.crate");
    run(Command::new("tar").current_dir(&scratch.0).args(["xf", &archive]));
    assert_has_the_c_of(&Path::new(CRATE).join("c"), &scratch.0.join(PACKAGE).join("c"));

    // Both clients take the other crates from here, so that those are compiled once.
    let client = scratch.client("of-package", &format!("path = '../{PACKAGE}'"));
    let config = run(scratch.cargo(&client).arg("vendor").arg(scratch.0.join("vendor")));
    write(&scratch.0.join(".cargo/config.toml"), &config);
    run(scratch.cargo(&client).args(["run", "--offline"]));
}

fn build_from_git(scratch: &Scratch) {
    let (repository, home) = (scratch.0.join("repository"), scratch.0.join("home"));
    let git = |args: &str| {
        let mut git = Command::new("git");
        git.args(["-c", "user.name=test", "-c", "user.email=test", "-c", "commit.gpgsign=false"]);
        git.env("GIT_DIR", &repository).env("GIT_WORK_TREE", ".").env_remove("GIT_INDEX_FILE");
        run(git.current_dir(Path::new(CRATE).join("../..")).args(args.split(' ')));
    };
    git("init");
    git("add LICENSE bindings include src");
    git("commit --no-verify -m test");

    // A home of its own takes the clone, which is gone before the client is built.
    let url = format!("file://{}", repository.display());
    let client = scratch.client("of-git", &format!("git = '{url}'"));
    run(scratch
        .cargo(&client)
        .env("CARGO_HOME", &home)
        .args(["vendor", "--respect-source-config"]));
    for folder in [&repository, &home] {
        fs::remove_dir_all(folder).unwrap();
    }
    assert_has_the_c_of(&Path::new(CRATE).join("c"), &client.join("vendor/phial/c"));
    let config = format!(
        "source.git = {{ git = '{url}', replace-with = 'own' }}\nsource.own.directory = 'vendor'\n"
    );
    write(&client.join(".cargo/config.toml"), &config);
    run(scratch.cargo(&client).env("CARGO_HOME", &home).args(["run", "--frozen"]));
}

#[test]
fn clients_build_outside_the_checkout() {
    let scratch = Scratch(env::temp_dir().join(format!("phial-package-{}", process::id())));
    build_from_the_package(&scratch);
    build_from_git(&scratch);
}
