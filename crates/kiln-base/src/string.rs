//! The shared byte string that holds users' text.

use std::borrow::Borrow;
use std::ffi::{OsStr, OsString};
use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::{Deref, RangeBounds};
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use hipstr::HipByt;

/// Bytes in no particular encoding, cheap to clone and to slice.
///
/// Short strings are stored inline. Longer ones are shared, and grow in place while they have one owner.
/// `Display` replaces invalid UTF-8, so it is for messages; build data with [`cat!`](crate::cat).
#[derive(Clone, Default)]
pub struct Str(HipByt<'static>);

impl Str {
    pub const EMPTY: Str = Str(HipByt::new());

    pub const fn from_static(text: &'static str) -> Str {
        Str::from_static_bytes(text.as_bytes())
    }

    #[inline]
    pub const fn from_static_bytes(bytes: &'static [u8]) -> Str {
        Str(HipByt::borrowed(bytes))
    }

    /// The decimal form of a number, or any other `Display` text.
    pub fn display(value: impl fmt::Display) -> Str {
        value.to_string().into()
    }

    pub fn concat(parts: &[&[u8]]) -> Str {
        Str(HipByt::concat_slices(parts))
    }

    #[inline]
    pub fn as_bytes(&self) -> &[u8] {
        self.0.as_slice()
    }

    #[inline]
    pub fn push(&mut self, tail: impl AsRef<[u8]>) {
        self.0.push_slice(tail.as_ref());
    }

    /// A part of this string that shares its storage.
    #[inline]
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Str {
        Str(self.0.slice(range))
    }

    /// `part` as a `Str`, sharing this string's storage when it points into it.
    #[inline]
    pub fn share(&self, part: &[u8]) -> Str {
        self.0.try_slice_ref(part).map_or_else(|| part.into(), Str)
    }

    pub fn to_upper(&self) -> Str {
        Str(self.0.to_ascii_uppercase())
    }

    pub fn to_lower(&self) -> Str {
        Str(self.0.to_ascii_lowercase())
    }

    pub fn as_path(&self) -> &Path {
        crate::path::from_bytes(self)
    }

    /// The whole string read as a number.
    pub fn parse<T: std::str::FromStr>(&self) -> Option<T> {
        str::from_utf8(self).ok()?.parse().ok()
    }
}

/// Concatenates any mix of strings and byte strings into a [`Str`].
#[macro_export]
macro_rules! cat {
    ($($part:expr),+ $(,)?) => {
        $crate::Str::concat(&[$(::std::convert::AsRef::<[u8]>::as_ref(&$part)),+])
    };
}

/// The items with `separator` between each two.
pub fn join<T: AsRef<[u8]>>(items: impl IntoIterator<Item = T>, separator: impl AsRef<[u8]>) -> Str {
    bstr::join(separator, items).into()
}

/// The text without a leading UTF-8 byte order mark.
pub fn strip_bom(text: &[u8]) -> &[u8] {
    text.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(text)
}

impl Deref for Str {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        self.as_bytes()
    }
}

impl AsRef<[u8]> for Str {
    #[inline]
    fn as_ref(&self) -> &[u8] {
        self
    }
}

impl Borrow<[u8]> for Str {
    #[inline]
    fn borrow(&self) -> &[u8] {
        self
    }
}

impl Hash for Str {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.as_bytes().hash(state);
    }
}

impl<T: AsRef<[u8]> + ?Sized> PartialEq<T> for Str {
    #[inline]
    fn eq(&self, other: &T) -> bool {
        self.as_bytes() == other.as_ref()
    }
}

impl Eq for Str {}

impl PartialOrd for Str {
    fn partial_cmp(&self, other: &Str) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Str {
    fn cmp(&self, other: &Str) -> std::cmp::Ordering {
        self.as_bytes().cmp(other)
    }
}

impl fmt::Display for Str {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self.as_bstr(), formatter)
    }
}

impl fmt::Debug for Str {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        fmt::Debug::fmt(self.as_bstr(), formatter)
    }
}

macro_rules! conversions {
    ($($source:ty => |$value:ident| $convert:expr;)+) => {$(
        impl From<$source> for Str {
            #[inline]
            fn from($value: $source) -> Str {
                $convert
            }
        }
    )+};
}

conversions! {
    &[u8] => |bytes| Str(bytes.into());
    Vec<u8> => |bytes| Str(bytes.into());
    &Str => |text| text.clone();
    &str => |text| text.as_bytes().into();
    String => |text| text.into_bytes().into();
    &OsStr => |text| text.as_encoded_bytes().into();
    OsString => |text| text.into_encoded_bytes().into();
    &Path => |path| path.as_os_str().into();
    PathBuf => |path| path.into_os_string().into();
}
