//! Dotted version numbers.

use std::cmp::Ordering;

/// Takes the leading number, without its leading zeros, and one dot after it.
fn take_component<'a>(text: &mut &'a [u8]) -> &'a [u8] {
    let (digits, rest) = text.split_at(text.iter().take_while(|byte| byte.is_ascii_digit()).count());
    *text = rest.strip_prefix(b".").unwrap_or(rest);
    &digits[digits.iter().take_while(|&&digit| digit == b'0').count()..]
}

/// Compares component by component. A missing component is zero, and text that is no number ends a version.
pub fn compare(mut left: &[u8], mut right: &[u8]) -> Ordering {
    while [left, right].iter().any(|text| text.first().is_some_and(u8::is_ascii_digit)) {
        let (left, right) = (take_component(&mut left), take_component(&mut right));
        match (left.len(), left).cmp(&(right.len(), right)) {
            Ordering::Equal => {}
            unequal => return unequal,
        }
    }
    Ordering::Equal
}

/// The leading numeric components.
pub fn components(mut text: &[u8]) -> Vec<u32> {
    let mut numbers = Vec::new();
    while text.first().is_some_and(u8::is_ascii_digit) {
        let digits = take_component(&mut text).iter().map(|digit| u32::from(digit - b'0'));
        numbers.push(digits.fold(0_u32, |number, digit| number.saturating_mul(10).saturating_add(digit)));
    }
    numbers
}
