//! Describing tests without running them.

use std::collections::{BTreeMap, BTreeSet};

use kiln_base::{IndexSet, Str, cat};
use kiln_cmake_base::{list, truth};
use serde_json::{Value, json};

use crate::options::Options;
use crate::plan::Step;
use crate::report::Layout;
use crate::test::Test;

pub(crate) fn tests(plan: &[Step], options: &Options) -> Str {
    let (layout, mut text) = (Layout::new(plan, options), Str::EMPTY);
    for Step { test, .. } in plan {
        if options.is_verbose {
            text.push(details(test, options));
            if !test.labels().is_empty() {
                text.push(cat!("Labels: ", kiln_base::join(test.labels(), " "), "\n"));
            }
        }
        text.push(cat!(
            "  ",
            layout.title(test),
            test.name,
            if test.is_on("DISABLED") { " (Disabled)\n" } else { "\n" }
        ));
    }
    cat!(text, format!("\nTotal Tests: {}\n", plan.len()))
}

pub(crate) fn labels(plan: &[Step]) -> Str {
    let labels: BTreeSet<Str> = plan.iter().flat_map(|step| step.test.labels()).collect();
    if labels.is_empty() {
        "No Labels Exist\n".into()
    } else {
        cat!("All Labels:\n  ", kiln_base::join(labels, "\n  "), "\n")
    }
}

/// What `--verbose` says before a test runs.
pub(crate) fn details(test: &Test, options: &Options) -> Str {
    let (prefix, words) =
        (format!("{}: ", test.number), test.resolved_command(options).unwrap_or(test.command.clone()));
    let arguments = kiln_base::join(words[1..].iter().map(|word| cat!(" \"", word, "\"")), "");
    cat!("\n", prefix, "Test command: ", words[0], arguments, "\n", place(test, &prefix))
}

/// Its directory and variables, with `prefix` before each line.
pub(crate) fn place(test: &Test, prefix: &str) -> Str {
    let mut text = cat!(prefix, "Working Directory: ", test.working_directory(), "\n");
    for (property, heading) in [("ENVIRONMENT", "variables"), ("ENVIRONMENT_MODIFICATION", "variable modifications")] {
        let entries = test.list(property);
        if !entries.is_empty() {
            text.push(cat!(prefix, "Environment ", heading, ": \n"));
        }
        entries.iter().for_each(|entry| text.push(cat!(prefix, " ", entry, "\n")));
    }
    text
}

/// The model that editors read.
pub(crate) fn json(plan: &[Step], options: &Options) -> String {
    let mut graph = Backtraces::default();
    let describe = |step: &Step| {
        let (test, mut object) = (step.test, json!({}));
        let fields = [
            ("backtrace", graph.add(test).map(Value::from)),
            ("command", test.resolved_command(options).map(texts)),
            ("config", Some(options.configuration.to_string()).filter(|name| !name.is_empty()).map(Value::from)),
            ("name", Some(test.name.to_string().into())),
            ("properties", Some(properties(step, plan))),
        ];
        fields
            .into_iter()
            .filter_map(|(name, value)| Some((name, value?)))
            .for_each(|(name, value)| object[name] = value);
        object
    };
    let tests: Value = plan.iter().map(describe).collect();
    let version = json!({ "major": 1, "minor": 0 });
    format!(
        "{:#}\n",
        json!({ "backtraceGraph": graph.json(), "kind": "ctestInfo", "tests": tests, "version": version })
    )
}

fn texts(items: impl IntoIterator<Item = Str>) -> Value {
    items.into_iter().map(|item| item.to_string()).collect()
}

fn properties(step: &Step, plan: &[Step]) -> Value {
    let (test, mut all) = (step.test, BTreeMap::new());
    for (name, value) in test.properties.iter().filter(|(name, _)| !name.starts_with(b"_")) {
        let typed = match name.as_bytes() {
            b"LABELS" => texts(test.labels()),
            b"ATTACHED_FILES" | b"ATTACHED_FILES_ON_FAIL" => texts(list::split(value)),
            b"DISABLED" | b"PROCESSOR_AFFINITY" | b"RUN_SERIAL" | b"WILL_FAIL" => truth::is_on(value).into(),
            b"COST" | b"TIMEOUT" | b"TIMEOUT_SIGNAL_GRACE_PERIOD" => value.parse::<f64>().into(),
            b"PROCESSORS" | b"SKIP_RETURN_CODE" => value.parse::<i64>().into(),
            name if Test::is_list(name) => texts(list::split(value)),
            _ => value.to_string().into(),
        };
        all.extend((!typed.is_null() && typed != false).then(|| (name.to_string(), typed)));
    }
    let waits_for = step.after.iter().map(|&before| plan[before].test.name.clone());
    let depends: IndexSet<Str> = test.list("DEPENDS").into_iter().chain(waits_for).collect();
    all.extend((!depends.is_empty()).then(|| ("DEPENDS".into(), texts(depends))));
    all.insert("WORKING_DIRECTORY".into(), test.working_directory().to_string().into());
    all.into_iter().map(|(name, value)| json!({ "name": name, "value": value })).collect()
}

/// Where tests were declared, with what they share stored once.
#[derive(Default)]
struct Backtraces {
    commands: IndexSet<Str>,
    files: IndexSet<Str>,
    /// The values of [`Self::FIELDS`].
    nodes: IndexSet<[Option<usize>; 4]>,
}

impl Backtraces {
    const FIELDS: [&str; 4] = ["command", "file", "line", "parent"];

    fn add(&mut self, test: &Test) -> Option<usize> {
        let items: Vec<Str> = list::split_all(test.get("_BACKTRACE_TRIPLES")?).collect();
        items.as_chunks().0.iter().rev().fold(None, |parent, [file, line, command]| {
            let command = (!command.is_empty()).then(|| self.commands.insert_full(command.clone()).0);
            let (file, line) = (self.files.insert_full(file.clone()).0, line.parse().filter(|&line: &usize| line > 0));
            Some(self.nodes.insert_full([command, Some(file), line, parent]).0)
        })
    }

    fn json(self) -> Value {
        let node = |values: &[Option<usize>; 4]| {
            Value::from_iter(Self::FIELDS.into_iter().zip(*values).filter_map(|(name, value)| Some((name, value?))))
        };
        let nodes: Value = self.nodes.iter().map(node).collect();
        json!({ "commands": texts(self.commands), "files": texts(self.files), "nodes": nodes })
    }
}
