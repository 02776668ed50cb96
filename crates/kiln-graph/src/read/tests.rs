use std::path::Path;

use kiln_base::{Str, path};
use proptest::prelude::*;

use super::{depfile, dyndep};
use crate::{Fragment, Graph, Key, Manifest};

#[test]
fn depfiles_as_compilers_write_them() {
    let cases: [(&str, &[&str], &[&str]); 7] = [
        ("a.o: a.c \\\n ./b.h\\\r\n c.h\n", &["a.o"], &["a.c", "b.h", "c.h"]),
        ("a.o b.o : x x\nx:\n", &["a.o", "b.o"], &["x"]),
        (r"a\ b.o: c\#d e$$f g\\\ h i\\ j", &["a b.o"], &["c#d", "e$f", r"g\ h", r"i\\", "j"]),
        (r"c\:/a.o: c:\b.h", &["c:/a.o"], &[r"c:\b.h"]),
        ("a: x\r\na: y\n", &["a"], &["x", "y"]),
        ("a:", &["a"], &[]),
        ("\n", &[], &[]),
    ];
    for (text, outputs, inputs) in cases {
        let depfile = depfile::parse(text.as_bytes()).unwrap();
        assert_eq!(depfile.outputs, outputs, "{text}");
        assert_eq!(depfile.inputs, inputs, "{text}");
    }
    assert!(depfile::parse(b"a b\n").is_err());
    assert!(depfile::parse(b"a: b\nb: c\n").is_err());
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), cases: 2000, ..Default::default() })]

    #[test]
    fn what_is_written_is_read(output in "o[ab $:|#./é{}]{0,8}", input in "i[ab $:|@./]{0,8}", value in "[a $:|#{}\t]{0,8}") {
        let mut fragment = Fragment::default();
        fragment.rule("r").bind("command", "c");
        let shared = fragment.share(&value);
        fragment.step("r").output(&output).implicit([&input, &input]).bind("command", &value).bind("depfile", shared);
        let graph = Graph::parse(Path::new(""), &Manifest::from_iter([fragment]).text().unwrap()).unwrap();
        let step = graph.steps().next().unwrap();
        let paths = Vec::from_iter([step.all_outputs(), step.implicit_inputs()].concat().iter().map(|&file| Str::from(graph.path(file))));
        prop_assert_eq!(paths, [&output, &input, &input].map(|path| path::normalize(path.as_bytes())));
        prop_assert_eq!([step.text(Key::Command), step.text(Key::Depfile)], [value.as_bytes(); 2]);
    }

    #[test]
    fn any_text_is_read_or_refused_with_its_line(
        text in "(build a|: r| b|: phony a|\\||@|\\$|\\$\\{|x|\\}|\n|\n|\r|\0|\t|#|\\\\|é|\n  x = |\n  pool = |\n  command = \\$command|default |pool ){0,14}\n?"
    ) {
        match Graph::parse(Path::new(""), format!("rule r\n  command = $in $x\n{text}").as_bytes()) {
            Ok(graph) => graph.steps().for_each(|step| drop(step.text(Key::Command))),
            Err(error) => prop_assert!(error.to_string().starts_with("build.ninja:")),
        }
        if let Err(error) = dyndep::parse(b"dd", format!("ninja_dyndep_version = 1\n{text}").as_bytes()) {
            prop_assert!(error.to_string().starts_with("dd:"));
        }
        if let Ok(depfile) = depfile::parse(text.as_bytes()) {
            prop_assert!(depfile.inputs.iter().all(|input| !input.is_empty() && !input.contains(&b'\n')));
        }
    }
}
