//! GN projects to run on. Shared by `conform` and `bench`.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use crate::process::CommandExt;
use crate::world::{Side, World};

/// Where LLVM keeps its GN files.
pub(crate) const GN_FILES: &str = "llvm/utils/gn";
pub(crate) const ALL_TARGETS: &str = r#"llvm_targets_to_build="all""#;
pub(crate) const NVPTX_AND_X86: &str = r#"llvm_targets_to_build=["NVPTX","X86"]"#;

/// An LLVM tree whose GN files are a copy and whose sources are links, so that it can be edited and built in.
pub(crate) struct Llvm<'a> {
    world: &'a World,
    pub root: PathBuf,
}

impl<'a> Llvm<'a> {
    /// Makes the tree in `root`, unless it is there already.
    pub(crate) fn mirror(world: &'a World, source: &Path, root: PathBuf) -> Result<Llvm<'a>> {
        if !root.join(GN_FILES).exists() {
            let mut directory = PathBuf::new();
            for own in Path::new(GN_FILES) {
                fs_err::create_dir_all(root.join(&directory))?;
                for entry in fs_err::read_dir(source.join(&directory))? {
                    let name = entry?.file_name();
                    if name != own && name != "out" {
                        std::os::unix::fs::symlink(
                            source.join(&directory).join(&name),
                            root.join(&directory).join(&name),
                        )?;
                    }
                }
                directory.push(own);
            }
            Command::new("cp").arg("-R").args([source.join(GN_FILES), root.join(GN_FILES)]).run()?;
        }
        Ok(Llvm { world, root })
    }

    pub(crate) fn out(&self, side: Side) -> PathBuf {
        self.root.join("out").join(side.name())
    }

    /// A command of `side`'s gn on a build directory.
    pub(crate) fn gn(&self, side: Side, command: &str, out: &Path) -> Command {
        let mut gn = self.world.tool(side, "gn");
        gn.current_dir(&self.root).arg("--root=.").arg(format!("--dotfile={GN_FILES}/.gn")).arg(command).arg(out);
        gn
    }

    pub(crate) fn generate(&self, side: Side, arguments: &str) -> Command {
        let mut gn = self.gn(side, "gen", &self.out(side));
        gn.arg(format!("--args={arguments}"));
        gn
    }
}

/// Every `.gn` and `.gni` file under a directory.
pub(crate) fn gn_files(directory: &Path) -> Result<Vec<PathBuf>> {
    let found = Command::new("find")
        .arg(directory)
        .args(["-type", "f", "(", "-name", "*.gn", "-o", "-name", "*.gni", ")"])
        .read()?;
    let mut files: Vec<PathBuf> = found.lines().map(Into::into).collect();
    files.sort();
    Ok(files)
}

const TOOLCHAIN: &str = r#"toolchain("gcc") {
  tool("cxx") {
    depfile = "{{output}}.d"
    command = "g++ -MMD -MF $depfile {{defines}} {{include_dirs}} {{cflags}} {{cflags_cc}} -c {{source}} -o {{output}}"
    depsformat = "gcc"
    outputs = [ "{{source_out_dir}}/{{label_name}}.{{source_name_part}}.o" ]
  }
  tool("alink") {
    command = "ar rcs {{output}} {{inputs}}"
    outputs = [ "{{target_out_dir}}/lib{{target_output_name}}.a" ]
  }
  tool("link") {
    command = "g++ {{ldflags}} -o {{output}} {{inputs}} {{libs}}"
    outputs = [ "{{target_out_dir}}/{{target_output_name}}" ]
  }
  tool("stamp") {
    command = "touch {{output}}"
  }
}
config("defaults") {
  cflags = [ "-O2", "-Wall", "-Wextra", "-fPIC" ]
  include_dirs = [ "//", root_gen_dir ]
}
"#;

const BUILD_CONFIG: &str = r#"set_default_toolchain("//build:gcc")
template("component") {
  target(invoker.kind, target_name) {
    forward_variables_from(invoker, "*", [ "kind" ])
    configs = [ "//build:defaults" ]
  }
}
"#;

/// Writes a project of ten targets to a module: a generated header, eight libraries and a test.
/// Each module uses two earlier ones, so the number of libraries that a target inherits grows with the project.
pub(crate) fn write_synthetic(root: &Path, modules: usize) -> Result<()> {
    let directory = |module: usize| format!("area{}/module{module}", module / 50);
    let write = |name: &str, text: &str| {
        fs_err::create_dir_all(root.join(name).parent().unwrap_or(root))?;
        fs_err::write(root.join(name), text)
    };
    for module in 0..modules {
        let mut text = format!(
            "config(\"config\") {{\n  include_dirs = [ \"include\" ]\n  defines = [ \"MODULE{module}\" ]\n}}\n"
        );
        text += "action(\"header\") {\n  script = \"//generate.py\"\n  outputs = [ \"$target_gen_dir/module.h\" ]\n";
        text += "  args = rebase_path(outputs, root_build_dir)\n}\n";
        for library in 0..8_usize {
            let mut deps: Vec<String> =
                (library.saturating_sub(2)..library).map(|earlier| format!(":lib{earlier}")).collect();
            if library == 0 {
                deps.push(":header".into());
                deps.extend(
                    [module / 8, module / 50]
                        .iter()
                        .filter(|_| module > 0)
                        .map(|&used| format!("//{}:lib7", directory(used))),
                );
            }
            let sources: Vec<String> = (0..5).map(|source| format!("part{library}_{source}.cc")).collect();
            writeln!(
                text,
                "component(\"lib{library}\") {{\n  kind = \"static_library\"\n  public_configs = [ \":config\" ]"
            )?;
            writeln!(text, "  sources = {sources:?}\n  deps = {deps:?}\n}}")?;
        }
        text +=
            "component(\"test\") {\n  kind = \"executable\"\n  sources = [ \"test.cc\" ]\n  deps = [ \":lib7\" ]\n}\n";
        write(&format!("{}/BUILD.gn", directory(module)), &text)?;
    }
    let tests: Vec<String> = (0..modules).map(|module| format!("//{}:test", directory(module))).collect();
    write("BUILD.gn", &format!("group(\"tests\") {{\n  deps = {tests:?}\n}}\n"))?;
    write("build/BUILD.gn", TOOLCHAIN)?;
    write("build/BUILDCONFIG.gn", BUILD_CONFIG)?;
    Ok(write(".gn", "buildconfig = \"//build/BUILDCONFIG.gn\"\n")?)
}
