//! Describing a graph, and writing it as a Ninja manifest.

mod fragment;
mod replacement;
mod value;

use std::io::{self, BufWriter, Write};
use std::path::Path;

pub use fragment::{Fragment, RuleBuilder, StepBuilder};
use replacement::Replacement;
pub use value::{Shared, Text, Value};

/// Takes the fragments of [`Manifest::stream`].
pub type FragmentSink<'a> = dyn FnMut(&Fragment) -> io::Result<()> + Send + 'a;

/// The fragments of one manifest file, in order.
///
/// Rules and pools go before the steps that use them, and defaults after the steps that they name.
#[derive(Default)]
pub struct Manifest {
    fragments: Vec<Fragment>,
}

impl Manifest {
    pub fn push(&mut self, fragment: Fragment) {
        self.fragments.push(fragment);
    }

    /// The whole text. Fails if some name or value cannot be expressed in a manifest.
    pub fn text(&self) -> io::Result<Vec<u8>> {
        Ok(self.pieces()?.concat())
    }

    /// Replaces the file atomically. Fails like [`Manifest::text`], leaving the old file.
    pub fn write(&self, path: &Path) -> io::Result<()> {
        let pieces = self.pieces()?;
        kiln_os::atomic::write_with(path, 0o666, |file| {
            let mut file = BufWriter::with_capacity(1 << 18, file);
            pieces.iter().try_for_each(|piece| file.write_all(piece))?;
            file.flush()
        })
    }

    /// Replaces the file atomically with the fragments that `fill` hands over one by one, so that few are in memory.
    /// A file that already has this text is left untouched, which is quicker and keeps its snapshot true.
    pub fn stream(path: &Path, fill: impl FnOnce(&mut FragmentSink) -> io::Result<()>) -> io::Result<()> {
        let mut is_unchanged = false;
        let written = kiln_os::atomic::write_with(path, 0o666, |file| {
            let mut replacement = Replacement::new(path, file);
            fill(&mut |fragment| replacement.write(fragment.text()?))?;
            is_unchanged = !replacement.finish()?;
            // Failing is what makes the new file go and the old one stay.
            if is_unchanged { Err(io::ErrorKind::AlreadyExists.into()) } else { Ok(()) }
        });
        if is_unchanged { Ok(()) } else { written }
    }

    fn pieces(&self) -> io::Result<Vec<&[u8]>> {
        self.fragments.iter().map(Fragment::text).collect()
    }
}

impl Extend<Fragment> for Manifest {
    fn extend<T: IntoIterator<Item = Fragment>>(&mut self, fragments: T) {
        self.fragments.extend(fragments);
    }
}

impl FromIterator<Fragment> for Manifest {
    fn from_iter<T: IntoIterator<Item = Fragment>>(fragments: T) -> Manifest {
        Manifest { fragments: Vec::from_iter(fragments) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_and_shares() {
        let mut fragment = Fragment::default();
        fragment.rule("cc").bind("command", Text::new().literal("$cc ").raw("$flags -o ").variable("out"));
        let flags = fragment.share(" -DA=$");
        fragment.step("cc").bind("flags", flags).input("c:d.c").order_only(["x|y"]).output("a b.o");
        let expected = "rule cc\n  command = $$cc $flags -o ${out}\n_0 = $ -DA=$$\n\
            _bar = |\nbuild a$ b.o: cc c$:d.c || x${_bar}y\n  flags = ${_0}\n";
        assert_eq!(str::from_utf8(fragment.text().unwrap()).unwrap(), expected);
    }

    #[test]
    fn a_line_break_is_refused() {
        let mut fragment = Fragment::default();
        fragment.step("phony").output("a").bind("x", "one\ntwo");
        assert!(Manifest::from_iter([fragment]).text().unwrap_err().to_string().contains(r"one\ntwo"));
    }
}
