//! A run of statements that one thread writes, such as the steps of one target.

use std::io;

use super::{Shared, Text, Value};

/// The parts of a step, which may be given in any order and are written in this one.
#[derive(Clone, Copy)]
enum Part {
    Outputs,
    ImplicitOutputs,
    Inputs,
    Implicit,
    OrderOnly,
    Validations,
    Bindings,
}

#[derive(Default)]
pub struct Fragment {
    text: Text,
    shared: u32,
    /// The step under construction, by [`Part`].
    parts: [Text; 7],
}

impl Fragment {
    pub fn comment(&mut self, comment: impl AsRef<[u8]>) {
        for line in comment.as_ref().split(|byte| matches!(byte, b'\n' | b'\r' | 0)) {
            [&b"# "[..], line, b"\n"].iter().for_each(|piece| self.text.put(piece));
        }
    }

    /// Sets a top-level variable. Rules see the last value that a file gives it.
    pub fn variable(&mut self, name: impl AsRef<[u8]>, value: impl Value) {
        self.text.put_binding(name.as_ref(), value);
    }

    /// Writes a value once, for any number of this fragment's later steps to bind. Rules must not use the result.
    pub fn share(&mut self, value: impl Value) -> Shared {
        // A step's bindings are evaluated where they stand, so the next fragment can use the same names again.
        self.text.put(b"_");
        self.text.put_binding(itoa::Buffer::new().format(self.shared).as_bytes(), value);
        self.shared += 1;
        Shared(self.shared - 1)
    }

    pub fn pool(&mut self, name: impl AsRef<[u8]>, depth: u32) {
        self.declare(b"pool ", name.as_ref()).bind("depth", itoa::Buffer::new().format(depth));
    }

    /// Starts a rule. Its name may hold letters, digits, `_`, `-` and `.`.
    pub fn rule(&mut self, name: impl AsRef<[u8]>) -> RuleBuilder<'_> {
        self.declare(b"rule ", name.as_ref())
    }

    /// Starts a step, which is complete when the builder is dropped. The rule `phony` is always there.
    pub fn step<'a>(&'a mut self, rule: &'a (impl AsRef<[u8]> + ?Sized)) -> StepBuilder<'a> {
        StepBuilder { fragment: self, rule: rule.as_ref(), has_bar: false }
    }

    /// Adds to the targets that are built when none is named.
    pub fn default_target(&mut self, path: impl AsRef<[u8]>) {
        self.path_statement(b"default", path.as_ref());
    }

    /// Reads another file in this file's scope.
    pub fn include(&mut self, path: impl AsRef<[u8]>) {
        self.path_statement(b"include", path.as_ref());
    }

    /// Reads another file in a scope of its own.
    pub fn subninja(&mut self, path: impl AsRef<[u8]>) {
        self.path_statement(b"subninja", path.as_ref());
    }

    pub(super) fn text(&self) -> io::Result<&[u8]> {
        match &self.text.refused {
            None => Ok(&self.text.escaped),
            Some(text) => {
                Err(io::Error::other(format!("a Ninja manifest cannot hold a line break or NUL, as in {text:?}")))
            }
        }
    }

    fn declare(&mut self, keyword: &[u8], name: &[u8]) -> RuleBuilder<'_> {
        [keyword, name, b"\n"].iter().for_each(|piece| self.text.put(piece));
        RuleBuilder(&mut self.text)
    }

    fn path_statement(&mut self, keyword: &[u8], path: &[u8]) {
        if path.contains(&b'|') {
            self.text.put(BAR);
        }
        self.text.put(keyword);
        put_path(&mut self.text, path);
        self.text.put(b"\n");
    }
}

/// There is no escape for `|` in a path, but a variable can supply one.
const BAR: &[u8] = b"_bar = |\n";

/// Appends a space and the path. Says whether it needs [`BAR`].
fn put_path(text: &mut Text, path: &[u8]) -> bool {
    text.put(b" ");
    // No early exit, so that the loop is vectorised.
    if !path.iter().fold(false, |found, &byte| found | (byte <= b'$') | (byte == b':') | (byte == b'|')) {
        text.put(path);
        return false;
    }
    text.refuse_line_breaks(path);
    for &byte in path {
        match byte {
            b'|' => text.put(b"${_bar}"),
            b'$' | b' ' | b':' => text.put(&[b'$', byte]),
            _ => text.put(&[byte]),
        }
    }
    path.contains(&b'|')
}

pub struct RuleBuilder<'a>(&'a mut Text);

impl RuleBuilder<'_> {
    pub fn bind(&mut self, name: impl AsRef<[u8]>, value: impl Value) -> &mut Self {
        self.0.put(b"  ");
        self.0.put_binding(name.as_ref(), value);
        self
    }
}

/// Takes a step's literal paths and its bindings, in any order and any number of calls.
pub struct StepBuilder<'a> {
    fragment: &'a mut Fragment,
    rule: &'a [u8],
    has_bar: bool,
}

impl StepBuilder<'_> {
    pub fn output(&mut self, path: impl AsRef<[u8]>) -> &mut Self {
        self.outputs([path])
    }

    pub fn input(&mut self, path: impl AsRef<[u8]>) -> &mut Self {
        self.inputs([path])
    }

    /// The paths of `$out`.
    pub fn outputs(&mut self, paths: impl IntoIterator<Item: AsRef<[u8]>>) -> &mut Self {
        self.add(Part::Outputs, paths)
    }

    pub fn implicit_outputs(&mut self, paths: impl IntoIterator<Item: AsRef<[u8]>>) -> &mut Self {
        self.add(Part::ImplicitOutputs, paths)
    }

    /// The paths of `$in`.
    pub fn inputs(&mut self, paths: impl IntoIterator<Item: AsRef<[u8]>>) -> &mut Self {
        self.add(Part::Inputs, paths)
    }

    pub fn implicit(&mut self, paths: impl IntoIterator<Item: AsRef<[u8]>>) -> &mut Self {
        self.add(Part::Implicit, paths)
    }

    pub fn order_only(&mut self, paths: impl IntoIterator<Item: AsRef<[u8]>>) -> &mut Self {
        self.add(Part::OrderOnly, paths)
    }

    pub fn validations(&mut self, paths: impl IntoIterator<Item: AsRef<[u8]>>) -> &mut Self {
        self.add(Part::Validations, paths)
    }

    /// Variables in the value are the file's: not `$in`, `$out` nor the step's other bindings.
    pub fn bind(&mut self, name: impl AsRef<[u8]>, value: impl Value) -> &mut Self {
        RuleBuilder(&mut self.fragment.parts[Part::Bindings as usize]).bind(name, value);
        self
    }

    fn add(&mut self, part: Part, paths: impl IntoIterator<Item: AsRef<[u8]>>) -> &mut Self {
        for path in paths {
            self.has_bar |= put_path(&mut self.fragment.parts[part as usize], path.as_ref());
        }
        self
    }
}

impl Drop for StepBuilder<'_> {
    fn drop(&mut self) {
        let Fragment { text, parts, .. } = &mut *self.fragment;
        if self.has_bar {
            text.put(BAR);
        }
        text.put(b"build");
        for (index, (part, mark)) in parts.iter_mut().zip(["", " |", "", " |", " ||", " |@", ""]).enumerate() {
            if index == Part::Inputs as usize {
                text.put(b": ");
                text.put(self.rule);
            } else if index == Part::Bindings as usize {
                text.put(b"\n");
            }
            if !part.is_empty() {
                text.put(mark.as_bytes());
                text.push(&*part);
                part.escaped.clear();
            }
        }
    }
}
