//! Policies: numbered changes of behaviour, each old, new or not yet chosen.

use std::fmt;

/// `Policy(77)` is CMP0077.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Policy(pub u16);

/// Each release that added policies, with its first one.
#[rustfmt::skip]
const RELEASES: &[([u32; 2], u16)] = &[
    ([3, 7], 66), ([3, 8], 67), ([3, 9], 68), ([3, 10], 70), ([3, 11], 72), ([3, 12], 73),
    ([3, 13], 76), ([3, 14], 82), ([3, 15], 89), ([3, 16], 95), ([3, 17], 98), ([3, 18], 103),
    ([3, 19], 109), ([3, 20], 115), ([3, 21], 121), ([3, 22], 127), ([3, 23], 129), ([3, 24], 130),
    ([3, 25], 140), ([3, 26], 143), ([3, 27], 144), ([3, 28], 152), ([3, 29], 156), ([3, 30], 162),
    ([3, 31], 171), ([4, 0], 181), ([4, 1], 186), ([4, 2], 198), ([4, 3], 205), ([4, 4], 211),
    ([4, 5], 220),
];

impl Policy {
    /// The policies before this one have lost their old behaviour.
    pub const FIRST_WITH_A_CHOICE: Policy = Policy(66);
    pub const LAST: Policy = Policy(226);

    pub fn parse(name: &[u8]) -> Option<Policy> {
        let digits = name.strip_prefix(b"CMP").filter(|digits| digits.len() == 4 && digits[0].is_ascii_digit())?;
        Some(Policy(str::from_utf8(digits).ok()?.parse().ok()?)).filter(|policy| *policy <= Policy::LAST)
    }

    /// The policies that can be old, and the release that introduced each.
    pub fn with_a_choice() -> impl Iterator<Item = (Policy, [u32; 2])> {
        let ends = RELEASES.iter().skip(1).map(|(_, first)| *first).chain([Policy::LAST.0 + 1]);
        RELEASES.iter().zip(ends).flat_map(|(&(release, first), end)| (first..end).map(move |n| (Policy(n), release)))
    }
}

impl fmt::Display for Policy {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "CMP{:04}", self.0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PolicyStatus {
    /// Behaves as old, and may warn.
    Unset,
    Old,
    New,
}

/// The status of every policy. Methods take a policy's number: `policies.is_new(77)`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Policies {
    old: [u64; 4],
    new: [u64; 4],
}

impl Policies {
    pub fn status(&self, number: u16) -> PolicyStatus {
        let (word, bit) = (usize::from(number / 64), 1 << (number % 64));
        if number < Policy::FIRST_WITH_A_CHOICE.0 || self.new[word] & bit != 0 {
            PolicyStatus::New
        } else if self.old[word] & bit != 0 {
            PolicyStatus::Old
        } else {
            PolicyStatus::Unset
        }
    }

    pub fn is_new(&self, number: u16) -> bool {
        self.status(number) == PolicyStatus::New
    }

    pub fn is_unset(&self, number: u16) -> bool {
        self.status(number) == PolicyStatus::Unset
    }

    pub fn set(&mut self, number: u16, status: PolicyStatus) {
        let (word, bit) = (usize::from(number / 64), 1 << (number % 64));
        self.old[word] = self.old[word] & !bit | if status == PolicyStatus::Old { bit } else { 0 };
        self.new[word] = self.new[word] & !bit | if status == PolicyStatus::New { bit } else { 0 };
    }
}
