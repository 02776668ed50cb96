//! The right-hand side of a binding.

use kiln_base::Str;

/// What can be bound to a name. Any string or byte string is literal text; see also [`Text`] and [`Shared`].
pub trait Value {
    fn append_to(&self, text: &mut Text);
}

/// A value put together from literal text, variables and raw manifest text.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Text {
    pub(super) escaped: Vec<u8>,
    /// The first piece that no manifest can express.
    pub(super) refused: Option<Str>,
}

/// A value that [`Fragment::share`](crate::Fragment::share) has written once. It holds only in that fragment.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Shared(pub(super) u32);

impl Text {
    pub fn new() -> Text {
        Text::default()
    }

    pub fn is_empty(&self) -> bool {
        self.escaped.is_empty()
    }

    /// Appends text that stands for itself, or any other value.
    pub fn literal(mut self, value: impl Value) -> Text {
        self.push(value);
        self
    }

    /// Appends manifest text, in which `$name` and `$$` keep their meaning.
    pub fn raw(mut self, text: impl AsRef<[u8]>) -> Text {
        self.push_raw(text);
        self
    }

    /// Appends a reference to a variable.
    pub fn variable(mut self, name: impl AsRef<[u8]>) -> Text {
        self.push_variable(name);
        self
    }

    pub fn push(&mut self, value: impl Value) {
        value.append_to(self);
    }

    pub fn push_raw(&mut self, text: impl AsRef<[u8]>) {
        self.refuse_line_breaks(text.as_ref());
        self.put(text.as_ref());
    }

    pub fn push_variable(&mut self, name: impl AsRef<[u8]>) {
        self.put(b"${");
        self.put(name.as_ref());
        self.put(b"}");
    }

    #[inline]
    pub(super) fn put(&mut self, bytes: &[u8]) {
        self.escaped.extend_from_slice(bytes);
    }

    pub(super) fn refuse_line_breaks(&mut self, text: &[u8]) {
        if memchr::memchr3(b'\n', b'\r', 0, text).is_some() {
            self.refused.get_or_insert_with(|| text.into());
        }
    }

    /// Appends `name = value` and a newline.
    pub(super) fn put_binding(&mut self, name: &[u8], value: impl Value) {
        self.put(name);
        self.put(b" = ");
        let start = self.escaped.len();
        self.push(value);
        if self.escaped.get(start) == Some(&b' ') {
            self.escaped.insert(start, b'$');
        }
        self.put(b"\n");
    }
}

impl<T: AsRef<[u8]>> Value for T {
    fn append_to(&self, text: &mut Text) {
        let mut rest = self.as_ref();
        text.refuse_line_breaks(rest);
        while let Some(dollar) = memchr::memchr(b'$', rest) {
            text.put(&rest[..=dollar]);
            text.put(b"$");
            rest = &rest[dollar + 1..];
        }
        text.put(rest);
    }
}

impl Value for &Text {
    fn append_to(&self, text: &mut Text) {
        text.put(&self.escaped);
        if text.refused.is_none() {
            text.refused.clone_from(&self.refused);
        }
    }
}

impl Value for Text {
    fn append_to(&self, text: &mut Text) {
        text.push(self);
    }
}

impl Value for Shared {
    fn append_to(&self, text: &mut Text) {
        text.put(b"${_");
        text.put(itoa::Buffer::new().format(self.0).as_bytes());
        text.put(b"}");
    }
}
