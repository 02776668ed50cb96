//! The cycles of a graph.

/// The strongly connected components of a graph whose nodes are numbered from zero.
pub(crate) struct Components {
    /// Each component's nodes, ascending. A component comes after every other one that it reaches.
    pub members: Vec<Vec<usize>>,
    /// Each node's component.
    pub of: Vec<usize>,
}

impl Components {
    /// Tarjan's algorithm, with its own stack because a chain of libraries can be any length.
    pub(crate) fn new(edges: &[Vec<usize>]) -> Components {
        const NONE: usize = usize::MAX;
        let (mut members, mut of) = (Vec::new(), vec![NONE; edges.len()]);
        // A node's place in `open`, and the lowest place that it reaches.
        let (mut place, mut lowest) = (vec![NONE; edges.len()], vec![0; edges.len()]);
        let (mut open, mut path) = (Vec::new(), Vec::new());
        for root in 0..edges.len() {
            if place[root] == NONE {
                path.push((root, edges[root].iter()));
            }
            while let Some((node, rest)) = path.last_mut() {
                let node = *node;
                if place[node] == NONE {
                    (place[node], lowest[node]) = (open.len(), open.len());
                    open.push(node);
                }
                match rest.next() {
                    Some(&next) if place[next] == NONE => path.push((next, edges[next].iter())),
                    Some(&next) if of[next] == NONE => lowest[node] = lowest[node].min(place[next]),
                    Some(_) => {}
                    None => {
                        path.pop();
                        if lowest[node] == place[node] {
                            let mut component = open.split_off(place[node]);
                            component.sort_unstable();
                            component.iter().for_each(|&member| of[member] = members.len());
                            members.push(component);
                        } else if let Some(&(parent, _)) = path.last() {
                            lowest[parent] = lowest[parent].min(lowest[node]);
                        }
                    }
                }
            }
        }
        Components { members, of }
    }
}

/// The nodes reached from `roots`, each after all that it reaches outside its own cycle.
pub(crate) fn post_order<I: Iterator<Item = usize>>(
    count: usize,
    roots: impl Iterator<Item = usize>,
    edges: impl Fn(usize) -> I,
) -> Vec<usize> {
    let (mut is_seen, mut order, mut path) = (vec![false; count], Vec::with_capacity(count), Vec::new());
    for root in roots {
        if !std::mem::replace(&mut is_seen[root], true) {
            path.push((root, edges(root)));
        }
        while let Some((node, rest)) = path.last_mut() {
            match rest.find(|&next| !std::mem::replace(&mut is_seen[next], true)) {
                Some(next) => path.push((next, edges(next))),
                None => {
                    order.push(*node);
                    path.pop();
                }
            }
        }
    }
    order
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn components_are_the_nodes_that_reach_each_other(
            edges in prop::collection::vec(prop::collection::vec(0..8_usize, 0..3), 8),
        ) {
            let reaches = |from, to| post_order(8, [from].into_iter(), |node| edges[node].iter().copied()).contains(&to);
            let components = Components::new(&edges);
            for (from, to) in (0..64).map(|pair| (pair / 8, pair % 8)) {
                prop_assert_eq!(components.of[from] == components.of[to], reaches(from, to) && reaches(to, from));
                prop_assert!(!reaches(from, to) || components.of[to] <= components.of[from]);
            }
        }
    }
}
