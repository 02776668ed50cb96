//! Lists: strings split at each `;` that is neither escaped nor inside square brackets.

use std::borrow::Cow;

use kiln_base::{ByteSlice, Str};

/// The items of a list, empty ones included. The empty string has none.
#[derive(Clone)]
pub struct Items<'a>(Option<&'a [u8]>);

impl<'a> Iterator for Items<'a> {
    type Item = Cow<'a, [u8]>;

    fn next(&mut self) -> Option<Cow<'a, [u8]>> {
        let text = self.0.take()?;
        let (mut end, mut depth, mut escaped) = (text.len(), 0_isize, false);
        for index in memchr::memchr3_iter(b';', b'[', b']', text) {
            match text[index] {
                b'[' => depth += 1,
                b']' => depth -= 1,
                b';' if index > 0 && text[index - 1] == b'\\' => escaped = true,
                b';' if depth == 0 => {
                    end = index;
                    self.0 = Some(&text[index + 1..]);
                    break;
                }
                _ => {}
            }
        }
        Some(if escaped { text[..end].replace("\\;", ";").into() } else { text[..end].into() })
    }
}

/// Every item, empty ones included, borrowed where possible.
pub fn all_items(list: &[u8]) -> Items<'_> {
    Items((!list.is_empty()).then_some(list))
}

/// The items that are not empty, as an unquoted argument gives them.
pub fn items(list: &[u8]) -> impl Iterator<Item = Cow<'_, [u8]>> + Clone {
    all_items(list).filter(|item| !item.is_empty())
}

/// Like [`all_items`], as strings that share the list's storage.
pub fn split_all(list: &Str) -> impl Iterator<Item = Str> + Clone {
    all_items(list).map(|item| list.share(&item))
}

/// Like [`items`], as strings that share the list's storage.
pub fn split(list: &Str) -> impl Iterator<Item = Str> + Clone {
    items(list).map(|item| list.share(&item))
}

pub fn join<T: AsRef<[u8]>>(items: impl IntoIterator<Item = T>) -> Str {
    kiln_base::join(items, ";")
}

/// [`join`] for a slice, which copies each byte once and a lone item not at all.
pub fn join_slice(items: &[Str]) -> Str {
    match items {
        [] => Str::EMPTY,
        [only] => only.clone(),
        _ => items.join(&b';').into(),
    }
}

/// Adds `item` to the end of `list`.
pub fn append(list: &mut Str, item: &[u8]) {
    if !list.is_empty() {
        list.push(";");
    }
    list.push(item);
}

/// Whether `item` is one of the list's items.
pub fn contains(list: &[u8], item: &[u8]) -> bool {
    // Most searches fail, and in a long list a substring search says so sooner than splitting does.
    (list.len() < 128 || item.contains(&b';') || list.contains_str(item))
        && all_items(list).any(|candidate| *candidate == *item)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn splits_as_cmake_does() {
        let cases: [(&str, &[&str]); 6] = [
            ("", &[]),
            ("a;;b;", &["a", "", "b", ""]),
            (r"a\;b;c", &["a;b", "c"]),
            ("a[;]b;c", &["a[;]b", "c"]),
            ("a];b", &["a];b"]),
            (r"a\\;b", &[r"a\;b"]),
        ];
        for (list, expected) in cases {
            assert_eq!(split_all(&list.into()).collect::<Vec<_>>(), expected, "{list}");
        }
    }
}
