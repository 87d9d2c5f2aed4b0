"""Each way of getting phial into another project. Run with the build folder as the argument."""

import shlex
import shutil
import sys
import tempfile
import unittest
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "scripts"))

from harness.inputs import ROOT
from harness.process import expect_output, run
from harness.verdict import run_unit_tests

BUILD = Path(sys.argv.pop(1)).resolve()
CLIENT = ROOT / "tests" / "package"


class Package(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def build_cmake_client(self, *definitions):
        """Returns the client, linked with each library."""
        source, build = shutil.copytree(CLIENT, self.folder / "client"), self.folder / "build"
        run(["cmake", "-S", source, "-B", build, *definitions])
        run(["cmake", "--build", build, "--parallel", "2"])
        return build / "with-phial", build / "with-shared"

    def check_cmake_client(self, definition):
        for program in self.build_cmake_client(definition):
            expect_output([program], "42\n")

    def check_prefix(self, prefix):
        primes = "2 3 5 7 11 13 17 19 23 29 31 37 41 43 47 \n"
        expect_output([prefix / "bin/phial", "--run", ROOT / "examples/primes.ssa"], primes)
        commands = {main.parent.name for main in (ROOT / "cmd").glob("*/main.c")}
        self.assertEqual({path.name for path in (prefix / "bin").iterdir()}, commands)
        for name in commands:
            self.assertTrue((prefix / f"share/man/man1/{name}.1").exists())
            headers = run(["readelf", "--program-headers", prefix / "bin" / name])
            self.assertRegex(headers, "(?s)file type is DYN.*INTERP")
        (description,) = prefix.glob("**/pkgconfig/phial.pc")
        shared = ["c++", "-x", "c++", f"-Wl,-rpath,{description.parents[1]}"], []
        for compiler, linkage in (shared, (["cc", "-static"], ["--static"])):
            flags = shlex.split(run(["pkg-config", "--cflags", "--libs", *linkage, description]))
            run([*compiler, "-o", self.folder / "program", CLIENT / "client.c", *flags])
            expect_output([self.folder / "program"], "42\n")
        self.check_cmake_client(f"-DCMAKE_PREFIX_PATH={prefix}")

    def test_install(self):
        run(["cmake", "--install", BUILD, "--prefix", self.folder / "prefix"])
        self.check_prefix(self.folder / "prefix")

    def test_make_serves_a_packager(self):
        stage, build = self.folder / "a stage", self.folder / "build"
        make = ["env", "-u", "MAKEFLAGS", "make", "-C", ROOT, f"BUILD={build}", f"DESTDIR={stage}"]
        make += ["CMAKE_FLAGS=-DPHIAL_ALLOCATOR_ONLY=ON"]
        run([*make, "installed", "CPPFLAGS=-DFROM_CPP", "CFLAGS=-O0", "LDFLAGS=-Wl,-z,nodelete"])
        for prefix in "/opt/first", "/opt/second":
            run([*make, "install", f"PREFIX={prefix}"])
        commands = (build / "compile_commands.json").read_text()
        self.assertIn("-DFROM_CPP -O0 ", commands)
        self.assertNotIn("-O2", commands)
        (library,) = stage.glob("opt/first/**/libphial.so")
        self.assertIn("NODELETE", run(["readelf", "--dynamic", library]))

        foreign = stage / "opt/first/include/other.h"
        foreign.touch()
        run([*make, "uninstall", "PREFIX=/opt/first"])
        left = [path for path in stage.glob("opt/first/**/*") if not path.is_dir()]
        self.assertEqual(left, [foreign])
        self.assertEqual(list(stage.glob("opt/first/**/phial")), [])
        self.assertTrue((stage / "opt/second/include/phial/regalloc.h").exists())

    def test_archive(self):
        run(["cpack", "--config", BUILD / "CPackConfig.cmake", "-B", self.folder / "packed"])
        (archive,) = (self.folder / "packed").glob("*.tar.gz")
        shutil.unpack_archive(archive, self.folder / "unpacked")
        (prefix,) = (self.folder / "unpacked").iterdir()
        self.check_prefix(prefix)

    def repository_url(self):
        """The repository is made here, so that it holds the sources as they are now."""
        repository = self.folder / "phial.git"
        run(["git", "init", "--bare", "--initial-branch=main", repository])
        git = ["git", f"--git-dir={repository}", f"--work-tree={ROOT}"]
        git += ["-c", "user.name=test", "-c", "user.email=", "-c", "commit.gpgSign=false"]
        run([*git, "add", "."], cwd=ROOT)
        run([*git, "commit", "--no-verify", "--message=Copy the sources"], cwd=ROOT)
        return repository.as_uri()

    def test_fetch_content(self):
        self.check_cmake_client(f"-DURL={self.repository_url()}")

    def test_fetch_only_the_allocator(self):
        options = "-DPHIAL_ALLOCATOR_ONLY=ON", f"-DSOURCE={ROOT}/examples/first.c"
        for program in self.build_cmake_client(f"-DURL={self.repository_url()}", *options):
            self.assertIn("%sum", run([program]))
        (library,) = self.folder.glob("build/**/libphial.a")
        self.assertNotIn("phial_compile", run(["nm", library]))


run_unit_tests()
