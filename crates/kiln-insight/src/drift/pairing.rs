//! Finds each unit's counterpart in the other build.

use std::collections::BTreeMap;

use kiln_base::HashMap;

use super::side::Side;

pub(super) struct Pairing {
    /// For each of CMake's units.
    pub in_gn: Vec<Option<usize>>,
    /// For each of GN's units.
    pub in_cmake: Vec<Option<usize>>,
}

impl Pairing {
    /// Units with one name and some common source are paired first, then those that share most of their sources.
    pub(super) fn new(cmake: &Side, gn: &Side) -> Pairing {
        let mut compilers: HashMap<&[u8], Vec<usize>> = HashMap::default();
        let mut named: HashMap<&[u8], Vec<usize>> = HashMap::default();
        for (number, unit) in gn.units.iter().enumerate() {
            unit.sources.iter().for_each(|source| compilers.entry(source).or_default().push(number));
            named.entry(unit.stem()).or_default().push(number);
        }
        let mut candidates = Vec::new();
        for (number, unit) in cmake.units.iter().enumerate() {
            let mut shared: BTreeMap<usize, usize> =
                named.get(unit.stem()).into_iter().flatten().map(|&other| (other, 0)).collect();
            for &other in unit.sources.iter().filter_map(|source| compilers.get(&source[..])).flatten() {
                *shared.entry(other).or_default() += 1;
            }
            for (other, count) in shared.into_iter().filter(|&(other, _)| gn.units[other].is_program == unit.is_program)
            {
                let has_its_name = gn.units[other].stem() == unit.stem();
                if has_its_name || 2 * count > unit.sources.len().max(gn.units[other].sources.len()) {
                    candidates.push((std::cmp::Reverse((has_its_name && count > 0, count)), number, other));
                }
            }
        }
        candidates.sort();
        let mut pairing = Pairing { in_gn: vec![None; cmake.units.len()], in_cmake: vec![None; gn.units.len()] };
        for (_, number, other) in candidates {
            if pairing.in_gn[number].is_none() && pairing.in_cmake[other].is_none() {
                (pairing.in_gn[number], pairing.in_cmake[other]) = (Some(other), Some(number));
            }
        }
        pairing
    }
}
