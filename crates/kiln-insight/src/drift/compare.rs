//! Compares paired units. A difference is reported once, where mending it would end it, not at each dependent.

use std::collections::BTreeSet;

use kiln_base::{HashSet, Str, path};
use kiln_gn_model::Walker;
use kiln_gn_syntax::{Result, Span, bail};

use super::finding::{Finding, Kind, System};
use super::gn::Gn;
use super::pairing::Pairing;
use super::report::Report;
use super::side::{Side, Unit};

pub(super) fn compare(gn: &Gn, cmake: &Side) -> Result<Report> {
    if !cmake.units.iter().flat_map(|unit| &unit.sources).any(|source| gn.compiled.contains(source)) {
        bail!("The two builds compile no source in common. Both must be made from the same source tree.");
    }
    let pairing = Pairing::new(cmake, &gn.side);
    let mut comparison = Comparison { gn, cmake, pairing: &pairing, findings: Vec::new() };
    comparison.sources();
    comparison.generated_files();
    comparison.dependencies();
    comparison.unported();
    let mut findings = comparison.findings;
    findings.sort_by_key(|finding| {
        (finding.unit.is_none(), finding.unit, finding.kind, finding.only_in, finding.item.clone())
    });
    let only_in_gn = (0..gn.details.len()).filter(|&unit| pairing.in_cmake[unit].is_none());
    Ok(Report {
        findings,
        fixed: Vec::new(),
        compared: pairing.in_gn.iter().flatten().count(),
        only_in_gn: only_in_gn.map(|unit| gn.build.name(gn.details[unit].id)).collect(),
    })
}

struct Comparison<'a> {
    gn: &'a Gn,
    cmake: &'a Side,
    pairing: &'a Pairing,
    findings: Vec<Finding>,
}

/// Whether a unit gets a source from a library. One build may split off as a library what the other compiles in place.
/// That does not hold when the library's counterpart lacks the source, which has then moved.
fn links_source(side: &Side, counterparts: &[Option<usize>], other: &Side, unit: &Unit, source: &Str) -> bool {
    let mut holders = unit.libraries.iter().filter(|&&library| side.units[library].sources.contains(source));
    holders.any(|&library| {
        counterparts[library].is_none_or(|counterpart| other.units[counterpart].sources.contains(source))
    })
}

/// For each unit of `side`, the libraries that its counterpart lacks, less those that follow from another such lack.
fn lacking(side: &Side, counterparts: &[Option<usize>], other: &Side) -> Vec<(usize, usize)> {
    let lacks = |unit: usize, library: usize| match (counterparts[unit], counterparts[library]) {
        (Some(unit), Some(counterpart)) => {
            let (unit, sources) = (&other.units[unit], &side.units[library].sources);
            let is_compiled_in = !sources.is_empty() && sources.is_subset(&unit.sources);
            !is_compiled_in && !unit.libraries.contains(&counterpart)
        }
        _ => true,
    };
    let mut found = Vec::new();
    for (number, unit) in side.units.iter().enumerate().filter(|&(number, _)| counterparts[number].is_some()) {
        let all: BTreeSet<usize> = unit.libraries.iter().copied().filter(|&library| lacks(number, library)).collect();
        let passes_on = |through: usize, library: usize| side.units[through].libraries.contains(&library);
        // A library that comes through another is that one's affair. In a cycle of libraries, none is to blame.
        let is_indirect =
            |library| unit.libraries.iter().any(|&through| passes_on(through, library) && !passes_on(library, through));
        found.extend(
            all.into_iter()
                .filter(|&library| counterparts[library].is_some() && !is_indirect(library))
                .map(|library| (number, library)),
        );
    }
    found
}

impl Comparison<'_> {
    fn add(&mut self, kind: Kind, only_in: System, unit: usize, item: Str, place: Span) {
        let target = self.gn.build.name(self.gn.details[unit].id);
        self.findings.push(Finding { kind, only_in, target, item, place: Some(place), unit: Some(unit) });
    }

    fn sources(&mut self) {
        let (gn, cmake, pairing) = (self.gn, self.cmake, self.pairing);

        let compiled_by_cmake: HashSet<&Str> = cmake.units.iter().flat_map(|unit| &unit.sources).collect();
        for (theirs, unit) in
            cmake.units.iter().zip(&pairing.in_gn).filter_map(|(theirs, unit)| Some((theirs, (*unit)?)))
        {
            let (ours, details) = (&gn.side.units[unit], &gn.details[unit]);
            let is_linked = |source: &Str| links_source(&gn.side, &pairing.in_cmake, cmake, ours, source);
            for source in theirs.sources.difference(&ours.sources).filter(|source| !is_linked(source)) {
                let place = details.target.sources_origin.unwrap_or(details.target.invocation);
                self.add(Kind::Source, System::Cmake, unit, path::relative(&details.directory, source), place);
            }
            for source in ours.sources.difference(&theirs.sources) {
                let (file, lister) = details.listed[source];
                let is_elsewhere = if lister == details.id {
                    links_source(cmake, &pairing.in_gn, &gn.side, theirs, source)
                } else {
                    compiled_by_cmake.contains(source)
                };
                if !is_elsewhere {
                    self.add(Kind::Source, System::Gn, unit, path::relative(&details.directory, source), file.origin);
                }
            }
        }
    }

    /// The builds put generated files in different directories, so these go by name.
    fn generated_files(&mut self) {
        let (gn, cmake) = (self.gn, self.cmake);
        for generator in
            cmake.generators.iter().filter(|generator| !generator.names.iter().any(|name| gn.side.generates(name)))
        {
            if let Some(unit) = self.pairing.in_gn[generator.owner] {
                self.add(
                    Kind::Generated,
                    System::Cmake,
                    unit,
                    generator.names[0].clone(),
                    gn.details[unit].target.invocation,
                );
            }
        }
        for (generator, &action) in gn.side.generators.iter().zip(&gn.actions) {
            if self.pairing.in_cmake[generator.owner].is_some()
                && !generator.names.iter().any(|name| cmake.generates(name))
            {
                self.add(
                    Kind::Generated,
                    System::Gn,
                    generator.owner,
                    generator.names[0].clone(),
                    gn.build.targets[action].invocation,
                );
            }
        }
    }

    fn dependencies(&mut self) {
        let (gn, pairing) = (self.gn, self.pairing);
        for (unit, library) in lacking(self.cmake, &pairing.in_gn, &gn.side) {
            let (Some(unit), Some(library)) = (pairing.in_gn[unit], pairing.in_gn[library]) else { continue };
            let target = gn.details[unit].target;
            let is_in_its_file = |place: &Span| std::ptr::eq(place.source, target.invocation.source);
            let place = target.linked_deps().iter().map(|dependency| dependency.origin).find(is_in_its_file);
            self.add(
                Kind::Dependency,
                System::Cmake,
                unit,
                gn.build.name(gn.details[library].id),
                place.unwrap_or(target.invocation),
            );
        }
        let mut walker = Walker::new(gn.build);
        for (unit, library) in lacking(&gn.side, &pairing.in_cmake, self.cmake) {
            let (target, library) = (gn.details[unit].target, gn.details[library].id);
            let is_in_its_file = |place: &Span| std::ptr::eq(place.source, target.invocation.source);
            let direct = target.linked_deps().iter().find(|dependency| dependency.target == library);
            let leading = direct.or_else(|| {
                let mut leads_there =
                    |id| gn.build.inherited_libraries(&gn.build.targets[id], &mut walker).contains(&library);
                target.linked_deps().iter().find(|dependency| leads_there(dependency.target))
            });
            self.add(
                Kind::Dependency,
                System::Gn,
                unit,
                gn.build.name(library),
                leading.map(|dependency| dependency.origin).filter(is_in_its_file).unwrap_or(target.invocation),
            );
        }
    }

    /// A unit without a counterpart is ported all the same when GN compiles its sources as part of something else.
    fn unported(&mut self) {
        for (unit, counterpart) in self.cmake.units.iter().zip(&self.pairing.in_gn) {
            let is_ported = !unit.is_program
                && !unit.sources.is_empty()
                && unit.sources.iter().all(|source| self.gn.compiled.contains(source));
            if counterpart.is_none() && !is_ported {
                let item = unit.output.clone();
                self.findings.push(Finding {
                    kind: Kind::Target,
                    only_in: System::Cmake,
                    target: Str::EMPTY,
                    item,
                    place: None,
                    unit: None,
                });
            }
        }
    }
}
