//! Compiles `src/shim.rs` into the shared library that the crate embeds, so that kiln stays one file.

use std::env;
use std::path::Path;
use std::process::Command;

fn main() {
    println!("cargo::rerun-if-changed=src/shim.rs");
    println!("cargo::rerun-if-changed=src/protocol.rs");
    let variable = |name| env::var(name).expect("Cargo sets this for build scripts");
    let (target, library) = (variable("TARGET"), Path::new(&variable("OUT_DIR")).join("shim.so"));
    if !matches!(&*target, "x86_64-unknown-linux-gnu" | "aarch64-unknown-linux-gnu") {
        // Without a shim every program is started normally.
        return std::fs::write(library, "").expect("OUT_DIR is writable");
    }
    let mut rustc = Command::new(variable("RUSTC"));
    rustc.args(["src/shim.rs", "--edition=2024", "--crate-type=cdylib", "--target", &target, "-o"]).arg(library);
    rustc.args(["-Copt-level=2", "-Cpanic=abort", "-Clto", "-Cstrip=symbols", "-Clink-arg=-Wl,-z,initfirst"]);
    rustc.args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    assert!(rustc.status().expect("rustc runs").success(), "cannot compile the fork server's shim");
}
