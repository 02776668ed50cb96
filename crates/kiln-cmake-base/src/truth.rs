//! The constants that mean true and false. A string can be neither.

use kiln_base::Str;

fn is_one_of(value: &[u8], words: &[&str]) -> bool {
    words.iter().any(|word| value.eq_ignore_ascii_case(word.as_bytes()))
}

/// `1`, `ON`, `YES`, `TRUE` or `Y`, in any case.
pub fn is_on(value: &[u8]) -> bool {
    value.len() <= 4 && is_one_of(value, &["1", "ON", "YES", "TRUE", "Y"])
}

/// Empty, `0`, `OFF`, `NO`, `FALSE`, `N` or `IGNORE` in any case, or a value that was not found.
pub fn is_off(value: &[u8]) -> bool {
    (value.len() <= 6 && is_one_of(value, &["", "0", "OFF", "NO", "FALSE", "N", "IGNORE"])) || is_not_found(value)
}

pub fn is_not_found(value: &[u8]) -> bool {
    value == b"NOTFOUND" || value.ends_with(b"-NOTFOUND")
}

/// `TRUE` or `FALSE`.
pub fn word(value: bool) -> Str {
    Str::from_static(if value { "TRUE" } else { "FALSE" })
}

/// `1` or `0`.
pub fn digit(value: bool) -> Str {
    Str::from_static(if value { "1" } else { "0" })
}
