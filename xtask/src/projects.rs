//! The real CMake projects of the corpus, and how to configure each. Shared by `conform` and `bench`.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::world::{Side, World, repository};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Compiler {
    Gcc,
    Clang,
}

#[derive(Clone, Copy)]
pub(crate) struct Project {
    /// Under the corpus, or under `ROCM_SOURCE` after `rocm:`, or under the repository after `./`.
    pub source: &'static str,
    pub compiler: Compiler,
    /// Relative paths start at `ROCM_SOURCE`.
    pub options: &'static [&'static str],
}

const ROCM_CACHE: &str = "-Cclang/cmake/caches/ROCm.cmake";

pub(crate) const ROCM: Project = Project { source: "rocm:llvm", compiler: Compiler::Clang, options: &[ROCM_CACHE] };
pub(crate) const ROCM_WITH_TESTS: Project = Project { options: &["-DLLVM_INCLUDE_TESTS=ON", ROCM_CACHE], ..ROCM };
pub(crate) const LLVM_DEBUG: Project =
    Project { compiler: Compiler::Gcc, options: &["-DCMAKE_BUILD_TYPE=Debug", "-DBUILD_SHARED_LIBS=ON"], ..ROCM };
pub(crate) const RUNTIMES: Project = Project {
    source: "llvm-22/runtimes",
    compiler: Compiler::Clang,
    options: &[
        "-DCMAKE_BUILD_TYPE=Release",
        "-DLIBCXX_INCLUDE_TESTS=OFF",
        "-DLLVM_ENABLE_RUNTIMES=compiler-rt;libunwind;libcxx;libcxxabi;openmp",
    ],
};
pub(crate) const EXAMPLE: Project = plain("./examples/greet", &[]);
pub(crate) const DSP: Project = plain("./examples/dsp", &[]);
pub(crate) const CURL: Project = plain("projects/curl", &["-DCURL_USE_LIBPSL=OFF", "-DCURL_ENABLE_SSL=OFF"]);
pub(crate) const LIBARCHIVE: Project = plain("projects/libarchive", &[]);
pub(crate) const SDL: Project = plain("projects/libsdl2", &[]);

pub(crate) const OTHERS: &[Project] = &[
    plain("projects/catch2", &[]),
    CURL,
    plain("projects/fmtlib", &["-DFMT_TEST=OFF", "-DFMT_DOC=OFF"]),
    plain("projects/googletest", &["-Dgtest_build_tests=ON", "-Dgmock_build_tests=ON"]),
    plain("projects/lapack", &[]),
    LIBARCHIVE,
    plain("projects/libpng1.6", &[]),
    SDL,
    plain("projects/libuv1", &[]),
    plain("projects/protobuf", &["-Dprotobuf_BUILD_TESTS=OFF"]),
    plain("ggml", &[]),
    plain("ninja", &["-DBUILD_TESTING=OFF"]),
    plain("cmake", &["-DBUILD_TESTING=OFF", "-DCMAKE_USE_OPENSSL=OFF"]),
];

const fn plain(source: &'static str, options: &'static [&'static str]) -> Project {
    Project { source, compiler: Compiler::Gcc, options }
}

impl Project {
    fn source_dir(&self, world: &World) -> PathBuf {
        match (self.source.strip_prefix("rocm:"), self.source.strip_prefix("./")) {
            (Some(inside), _) => world.path("ROCM_SOURCE").join(inside),
            (_, Some(inside)) => repository().join(inside),
            _ => world.corpus.join(self.source),
        }
    }

    pub(crate) fn configure(&self, world: &World, side: Side, build: &Path) -> Command {
        let (cc, cxx) = match self.compiler {
            Compiler::Gcc => ("gcc".into(), "g++".into()),
            Compiler::Clang => (world.path("LLVM_BIN").join("clang"), world.path("LLVM_BIN").join("clang++")),
        };
        // Both sides search one PATH, or a project would find kiln's other links on only one of them.
        let mut command = world.command(Side::Peer, world.program(side, "cmake"));
        command.current_dir(world.path("ROCM_SOURCE")).env("CC", cc).env("CXX", cxx).env("SOURCE_DATE_EPOCH", "0");
        command.arg("-S").arg(self.source_dir(world)).arg("-B").arg(build).args(["-G", "Ninja"]).args(self.options);
        // FindPython starts the interpreter 16 times, so a version manager's wrapper would dominate a timing.
        command.args(["-DCMAKE_INSTALL_PREFIX=/opt/prefix", "-DPython3_EXECUTABLE=/usr/bin/python3"]);
        command
    }
}
