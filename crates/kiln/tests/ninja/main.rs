//! `kiln ninja` on its command line.

#[path = "../support/mod.rs"]
mod support;

use support::Sandbox;

#[test]
fn cases() {
    support::run_cases("ninja/cases");
}

#[test]
fn a_chain_of_any_length_needs_no_stack() {
    let sandbox = Sandbox::new("");
    let chain = String::from_iter((0..50_000).map(|step| format!("build s{}: phony s{step}\n", step + 1)));
    sandbox.write("build.ninja", format!("rule touch\n  command = touch $out\n  restat = 1\nbuild s0: touch\n{chain}"));
    assert_eq!(
        sandbox.succeed("ninja && ninja -t commands && ninja"),
        "[1/1] touch s0\ntouch s0\nninja: no work to do.\n"
    );
}

#[test]
fn manifests_as_editors_save_them() {
    let sandbox = Sandbox::new("");
    sandbox.write(
        "build.ninja",
        b"\xef\xbb\xbf# caf\xe9\r\nrule r\r\n  command = touch $\r\n    $out\r\n\r\nbuild a$ \xe9: r\r\n",
    );
    assert_eq!(sandbox.succeed("ninja && ninja"), "[1/1] touch 'a \\xe9'\nninja: no work to do.\n");
}
