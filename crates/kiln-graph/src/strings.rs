//! A set of byte strings with dense numbers, in arrays that can be stored and mapped back as they are.

use std::borrow::Cow;
use std::ops::Range;

use bytemuck::{Pod, Zeroable};

/// An array that was either built here or mapped from a snapshot.
pub(crate) type Column<T> = Cow<'static, [T]>;

/// A run of some column.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub(crate) fn new(start: usize, end: usize) -> Span {
        Span { start: start as u32, end: end as u32 }
    }

    #[inline]
    pub(crate) fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Slot {
    hash: u32,
    /// One more than the string's number; 0 in an empty slot.
    entry: u32,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Strings {
    pub text: Column<u8>,
    pub spans: Column<Span>,
    /// Open addressing, a power of two long and at most half full.
    pub slots: Column<Slot>,
}

impl Strings {
    #[inline]
    pub(crate) fn get(&self, number: u32) -> &[u8] {
        &self.text[self.spans[number as usize].range()]
    }

    #[inline]
    pub(crate) fn find(&self, string: &[u8]) -> Option<u32> {
        self.probe(string, hash(string)).ok()
    }

    pub(crate) fn intern(&mut self, string: &[u8]) -> u32 {
        if self.spans.len() * 2 >= self.slots.len() {
            self.grow();
        }
        let hash = hash(string);
        self.probe(string, hash).unwrap_or_else(|vacant| {
            self.spans.to_mut().push(Span::new(self.text.len(), self.text.len() + string.len()));
            self.text.to_mut().extend_from_slice(string);
            self.slots.to_mut()[vacant] = Slot { hash, entry: self.spans.len() as u32 };
            self.spans.len() as u32 - 1
        })
    }

    /// The string's number, or else the slot where it belongs.
    #[inline]
    fn probe(&self, string: &[u8], hash: u32) -> Result<u32, usize> {
        let mask = self.slots.len().saturating_sub(1);
        let mut position = hash as usize & mask;
        while let Some(slot) = self.slots.get(position).filter(|slot| slot.entry != 0) {
            if slot.hash == hash && self.get(slot.entry - 1) == string {
                return Ok(slot.entry - 1);
            }
            position = (position + 1) & mask;
        }
        Err(position)
    }

    fn grow(&mut self) {
        let mut slots = vec![Slot::default(); (self.slots.len() * 2).max(64)];
        let mask = slots.len() - 1;
        for slot in self.slots.iter().filter(|slot| slot.entry != 0) {
            let mut position = slot.hash as usize & mask;
            while slots[position].entry != 0 {
                position = (position + 1) & mask;
            }
            slots[position] = *slot;
        }
        self.slots = slots.into();
    }
}

#[inline]
fn hash(string: &[u8]) -> u32 {
    rapidhash::v3::rapidhash_v3_nano_inline::<true, false>(string, &rapidhash::v3::DEFAULT_RAPID_SECRETS) as u32
}
