//! The text that a compiler's placeholders stand for.

use kiln_base::{Str, cat};
use kiln_gn_model::{Build, Flag, Placeholder, Precompiled, PrecompiledStyle, Target, Tree, without_slash};

/// Words for the shell, with a backslash before each special character.
#[derive(Default)]
pub(super) struct Words(pub Vec<u8>);

const IS_PLAIN: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte: u8 = 0;
    while byte < 128 {
        table[byte as usize] = byte.is_ascii_alphanumeric() || matches!(byte, b'+'..=b'/' | b':' | b'=' | b'@' | b'_');
        byte += 1;
    }
    table
};

impl Words {
    /// Starts a new word with text that is already fit for the shell.
    pub(super) fn start(&mut self, prefix: impl AsRef<[u8]>) -> &mut Self {
        self.0.extend((!self.0.is_empty()).then_some(b' '));
        self.0.extend_from_slice(prefix.as_ref());
        self
    }

    pub(super) fn escape(&mut self, mut text: &[u8]) -> &mut Self {
        while let Some(special) = text.iter().position(|&byte| !IS_PLAIN[usize::from(byte)]) {
            self.0.extend_from_slice(&text[..special]);
            self.0.extend([b'\\', text[special]]);
            text = &text[special + 1..];
        }
        self.0.extend_from_slice(text);
        self
    }

    pub(super) fn add<T: AsRef<[u8]>>(&mut self, prefix: impl AsRef<[u8]>, words: impl IntoIterator<Item = T>) {
        for word in words {
            self.start(&prefix).escape(word.as_ref());
        }
    }
}

pub(super) fn directory(build: &Build, directory: &[u8]) -> Str {
    without_slash(&build.layout.in_build(directory))
}

/// The values of a flag of the target and its configs, as words.
pub(super) fn plain(build: &Build, target: &Target, placeholder: Placeholder) -> Words {
    let mut words = Words::default();
    let Some(flag) = placeholder.flag() else { return words };
    let values = build.values(target, flag);
    match flag {
        Flag::Defines => words.add("-D", values),
        Flag::IncludeDirs => words.add("-I", values.map(|value| directory(build, value))),
        Flag::FrameworkDirs => words.add("-F", values.map(|value| directory(build, value))),
        _ => words.add("", values),
    }
    words
}

/// What a placeholder stands for when a source is compiled, given the target's precompiled headers.
pub(super) fn compiling(
    build: &Build,
    target: &Target,
    placeholder: Placeholder,
    precompiled: &[Precompiled],
) -> Vec<u8> {
    let mut words = plain(build, target, placeholder);
    let Some(precompiled) = precompiled.iter().find(|header| header.tool.kind.language_flags() == Some(placeholder))
    else {
        return words.0;
    };
    if precompiled.tool.precompiled_style == PrecompiledStyle::Gcc {
        words.start("-include ").escape(precompiled.output.strip_suffix(b".gch").unwrap_or(&precompiled.output));
        return words.0;
    }
    let label = &target.label;
    let directory = build.layout.mirror(label.toolchain, Tree::Objects, &label.directory());
    let mut first = Words::default();
    first.start("/Fp").escape(&cat!(
        directory,
        "/",
        label.name(),
        "_",
        precompiled.tool.kind.language_suffix(),
        ".pch"
    ));
    first.start("/Yu").escape(precompiled.header).start(words.0);
    first.0
}
