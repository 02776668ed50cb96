//! Which targets must be built before which.

use kiln_base::{HashSet, Id, IdVec, IndexMap};
use kiln_cmake_base::Diagnostic;
use kiln_cmake_model::{TargetId, TargetKind};

use super::{Pass, Usage};
use crate::Generator;
use crate::components::{Components, post_order};
use crate::view::View;

/// The order among built targets, with no cycles left.
pub(crate) struct Dependencies {
    direct: IdVec<TargetId, Vec<TargetId>>,
    /// For each target, a bit for every target that it waits for, however indirectly.
    closures: IdVec<TargetId, Vec<u64>>,
}

/// Each dependency, and whether it is more than a library to link: only those that are not may form cycles.
type Edges = IndexMap<TargetId, bool>;

impl Dependencies {
    pub(crate) fn new(generator: &Generator) -> Dependencies {
        let ids: Vec<TargetId> = generator.model.targets.ids().collect();
        let mut edges = generator.map(&ids, |&id| generator.view(id).edges());
        if generator.any_target_has("OPTIMIZE_DEPENDENCIES") {
            edges = generator.map(&ids, |&id| generator.view(id).optimized(&edges));
        }
        let numbered: Vec<Vec<usize>> = edges.iter().map(|it| it.keys().map(|id| id.index()).collect()).collect();
        let components = Components::new(&numbered);
        let chains: Vec<Vec<usize>> =
            components.members.iter().map(|members| chain(generator, members, &edges)).collect();
        let mut direct = vec![Vec::new(); ids.len()];
        let mut closures = vec![Vec::new(); ids.len()];
        for (component, chain) in chains.iter().enumerate() {
            // A cycle is built one member after another; the first waits for what any of them needs.
            let outside = chain.iter().flat_map(|&member| &numbered[member]).map(|&next| components.of[next]);
            let mut waits: Vec<usize> =
                outside.filter(|&it| it != component).filter_map(|it| chains[it].last().copied()).collect();
            waits.sort_unstable();
            waits.dedup();
            for &member in chain {
                let ordered = edges[member]
                    .iter()
                    .filter(|(next, is_strong)| **is_strong && components.of[next.index()] == component);
                waits.extend(ordered.map(|(next, _)| next.index()));
                let mut closure =
                    vec![0; waits.iter().map(|&it| (it / 64 + 1).max(closures[it].len())).max().unwrap_or(0)];
                for &next in &waits {
                    closure[next / 64] |= 1 << (next % 64);
                    closure.iter_mut().zip(&closures[next]).for_each(|(word, more)| *word |= more);
                }
                closures[member] = closure;
                direct[member] = std::mem::replace(&mut waits, vec![member]).into_iter().map(TargetId::new).collect();
            }
        }
        Dependencies { direct: direct.into(), closures: closures.into() }
    }

    pub(crate) fn direct(&self, target: TargetId) -> &[TargetId] {
        &self.direct[target]
    }

    pub(crate) fn waits_for(&self, target: TargetId, other: TargetId) -> bool {
        self.closures[target].get(other.index() / 64).is_some_and(|word| word >> (other.index() % 64) & 1 == 1)
    }

    /// The targets that every one of `users` waits for.
    pub(crate) fn common_closure<'a>(&'a self, users: &'a [TargetId]) -> impl Iterator<Item = TargetId> + 'a {
        let length = users.iter().map(|&user| self.closures[user].len()).min().unwrap_or(0);
        (0..length).flat_map(move |index| {
            let word = users.iter().fold(u64::MAX, |word, &user| word & self.closures[user][index]);
            let remainders = std::iter::successors(Some(word), |word| Some(word & word.wrapping_sub(1)));
            remainders
                .take_while(|&word| word != 0)
                .map(move |word| TargetId::new(index * 64 + word.trailing_zeros() as usize))
        })
    }
}

/// The members of a component in the order in which they are built. Reports a cycle that cannot be broken.
fn chain(generator: &Generator, members: &[usize], edges: &[Edges]) -> Vec<usize> {
    if members.len() == 1 {
        return members.to_vec();
    }
    let inside = |member: usize, only_strong: bool| {
        let next = edges[member].iter().filter(move |(_, is_strong)| **is_strong || !only_strong);
        next.filter_map(|(next, _)| members.binary_search(&next.index()).ok())
    };
    let strong: Vec<Vec<usize>> = members.iter().map(|&member| inside(member, true).collect()).collect();
    let view = |member: usize| generator.view(TargetId::new(member));
    let are_archives = members.iter().all(|&member| view(member).kind == TargetKind::StaticLibrary);
    let is_allowed = are_archives && !generator.model.properties.is_on("GLOBAL_DEPENDS_NO_CYCLES");
    if !is_allowed || Components::new(&strong).members.len() < members.len() {
        let describe = |&member: &usize| {
            let next =
                kiln_base::join(inside(member, false).map(|place| view(members[place]).target.name.clone()), ", ");
            format!("\n  {} ({}) needs {next}", view(member).name, view(member).kind.name())
        };
        let error = Diagnostic::error(format!(
            "These targets depend on each other:{}",
            members.iter().map(describe).collect::<String>()
        ));
        generator.report(
            error.at(&view(members[0]).origin).hint("only static libraries may form a cycle, and only by linking"),
        );
    }
    let order = post_order(members.len(), (0..members.len()).rev(), |place| strong[place].iter().copied());
    order.into_iter().map(|place| members[place]).collect()
}

impl<'g> View<'g> {
    /// The targets that `add_dependencies` and precompiled headers make this one wait for.
    fn named_dependencies(self) -> impl Iterator<Item = TargetId> + 'g {
        let named = self.target.dependencies.iter().filter_map(move |(name, origin)| {
            let found = self.find(name);
            if found.is_none() {
                let error =
                    Diagnostic::error(format!("\"{}\" depends on \"{name}\", which is not a target.", self.name));
                self.generator.report(error.at(origin).suggest(name, self.generator.model.global_names.keys()));
            }
            found
        });
        named.chain(self.header_supplier()).map(|target| target.id)
    }

    fn edges(self) -> Edges {
        let mut edges = Edges::default();
        if !self.is_built() {
            return edges;
        }
        let linked = self.closure(Usage::Link, Pass::Final).iter().map(|&id| (id, false));
        let linked_objects =
            self.is_linked().then(|| &self.link_line().object_suppliers).into_iter().flatten().copied();
        let named = self.named_dependencies().chain(self.traced().needs.iter().copied()).chain(self.object_suppliers());
        let mut pending: Vec<(TargetId, bool)> =
            linked.chain(named.chain(linked_objects).map(|id| (id, true))).collect();
        let mut passed = HashSet::default();
        while let Some((id, is_strong)) = pending.pop() {
            let other = self.other(id);
            if other.is_built() {
                *edges.entry(id).or_default() |= is_strong;
            } else if passed.insert(id) {
                pending.extend(other.named_dependencies().map(|id| (id, true)));
            }
        }
        edges.swap_remove(&self.id);
        edges
    }

    /// An archive links nothing, so it need wait only for libraries that make something it might include.
    fn optimized(self, all: &[Edges]) -> Edges {
        let edges = &all[self.id.index()];
        if !(self.is_on("OPTIMIZE_DEPENDENCIES")
            && matches!(self.kind, TargetKind::StaticLibrary | TargetKind::ObjectLibrary))
        {
            return edges.clone();
        }
        let has_effects = |other: View| {
            let is_plain = |language: &&kiln_base::Str| {
                matches!(&***language, b"C" | b"CXX" | b"OBJC" | b"OBJCXX" | b"ASM" | b"CUDA" | b"HIP")
            };
            !other.events.is_empty()
                || other.traced().own.is_some()
                || !other.generated_files().public.is_empty()
                || other.languages().iter().filter(|it| !is_plain(it)).any(|it| self.languages().contains(it))
                || other.file_sets.values().any(|set| set.kind == "CXX_MODULES")
        };
        let weak = edges.iter().filter(|(_, is_strong)| !**is_strong).map(|(id, _)| id.index());
        let reached = post_order(all.len(), weak, |index| all[index].keys().map(|id| id.index()));
        let kept = reached.into_iter().map(TargetId::new).filter(|&id| id != self.id && has_effects(self.other(id)));
        kept.map(|id| (id, false))
            .chain(edges.iter().filter(|(_, is_strong)| **is_strong).map(|(&id, _)| (id, true)))
            .collect()
    }
}
