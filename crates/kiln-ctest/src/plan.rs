//! Which tests run, and which must come before which.

use std::collections::BTreeSet;
use std::rc::Rc;

use kiln_base::{ByteSlice, HashMap, HashSet, Str, path};
use kiln_cmake_base::regex::Regex;
use kiln_cmake_lang::Result;

use crate::history;
use crate::load::Project;
use crate::options::Options;
use crate::test::Test;

pub(crate) struct Step<'a> {
    pub test: &'a Test,
    /// Steps that must finish first.
    pub after: Vec<usize>,
    /// Those of them that must also pass: the setup of its fixtures.
    pub needs: Vec<usize>,
}

/// The steps are in the order of the tests' numbers.
pub(crate) fn plan<'a>(project: &'a Project, options: &Options) -> Result<Vec<Step<'a>>> {
    let mut chosen = choose(project, options)?;
    add_fixtures(&mut chosen, &project.tests, options)?;
    let tests: Vec<&Test> = chosen.into_iter().map(|index| &project.tests[index]).collect();
    let by = |property| index_by(tests.iter().copied(), property);
    let (setups, users) = (by("FIXTURES_SETUP"), by("FIXTURES_REQUIRED"));
    let named: HashMap<&Str, usize> = tests.iter().enumerate().map(|(step, test)| (&test.name, step)).collect();
    let step = |(this, &test): (usize, &&'a Test)| {
        let related = |property, steps: &Index| {
            let steps = test.list(property).into_iter().filter_map(|fixture| steps.get(&fixture)).flatten();
            steps.copied().filter(|&other| other != this).collect::<Vec<_>>()
        };
        let needs = related("FIXTURES_REQUIRED", &setups);
        let mut after: Vec<usize> = test.list("DEPENDS").iter().filter_map(|name| named.get(name).copied()).collect();
        after.extend(
            [needs.clone(), related("FIXTURES_CLEANUP", &users), related("FIXTURES_CLEANUP", &setups)].concat(),
        );
        Step { test, after, needs }
    };
    Ok(tests.iter().enumerate().map(step).collect())
}

/// For each item of a list property, the positions of the tests that have it.
type Index = HashMap<Str, Vec<usize>>;

fn index_by<'a>(tests: impl IntoIterator<Item = &'a Test>, property: &str) -> Index {
    let mut index = Index::default();
    for (position, test) in tests.into_iter().enumerate() {
        test.list(property).into_iter().for_each(|item| index.entry(item).or_default().push(position));
    }
    index
}

fn compile<'a>(patterns: impl IntoIterator<Item = &'a Str>) -> Result<Vec<Rc<Regex>>, String> {
    patterns.into_iter().map(|pattern| Regex::new(pattern)).collect()
}

fn choose(project: &Project, options: &Options) -> Result<BTreeSet<usize>> {
    let all = || project.tests.iter().enumerate();
    if let Some(failed) = options.reruns_failed.then(|| history::last_failed(&project.top)).flatten() {
        return Ok(all().filter(|(_, test)| failed.contains(&test.name)).map(|(index, _)| index).collect());
    }
    let (names, excluded_names) = (compile(&options.names)?, compile(&options.excluded_names)?);
    let (labels, excluded_labels) = (compile(&options.labels)?, compile(&options.excluded_labels)?);
    let read = |file: &Str| fs_err::read(path::absolute(&project.top, file).as_path());
    let names_in = |file: &Option<Str>| {
        let lines = |text: Vec<u8>| kiln_base::strip_bom(&text).lines().map(Str::from).collect::<HashSet<_>>();
        file.as_ref().map(|file| read(file).map(lines)).transpose()
    };
    let (listed, unlisted) = (names_in(&options.names_file)?, names_in(&options.excluded_names_file)?);
    let matches = |test: &Test| {
        let has_label = |pattern: &Rc<Regex>| test.list("LABELS").iter().any(|label| pattern.is_match(label));
        names.iter().all(|pattern| pattern.is_match(&test.name))
            && !excluded_names.iter().any(|pattern| pattern.is_match(&test.name))
            && labels.iter().all(has_label)
            && (excluded_labels.is_empty() || !excluded_labels.iter().all(has_label))
    };
    let numbers =
        options.numbers.as_ref().map(|text| Numbers::parse(&read(text).unwrap_or(text.to_vec()))).transpose()?;
    let mut chosen: BTreeSet<usize> = match numbers {
        Some(numbers) if options.is_union => {
            all().filter(|(_, test)| matches(test) || numbers.contains(test.number)).map(|(index, _)| index).collect()
        }
        // Numbers count among the tests that match.
        _ => (all().filter(|(_, test)| matches(test)).zip(1..))
            .filter(|(_, number)| numbers.as_ref().is_none_or(|numbers| numbers.contains(*number)))
            .map(|((index, _), _)| index)
            .collect(),
    };
    chosen.retain(|&index| {
        let has_it = |names: &HashSet<Str>| names.contains(&project.tests[index].name);
        listed.as_ref().is_none_or(has_it) && !unlisted.as_ref().is_some_and(has_it)
    });
    Ok(chosen)
}

/// `-I`: a start, an end and a stride, any of which may be left out, and then single numbers.
struct Numbers(Vec<Option<usize>>);

impl Numbers {
    fn parse(text: &[u8]) -> Result<Numbers, String> {
        let number = |field: &[u8]| match field.trim_ascii() {
            b"" => Ok(None),
            field => Str::from(field).parse().map(Some).ok_or(format!("-I: '{}' is not a number.", field.as_bstr())),
        };
        text.split_str(",").map(number).collect::<Result<_, _>>().map(Numbers)
    }

    fn contains(&self, number: usize) -> bool {
        let field = |index: usize| self.0.get(index).copied().flatten();
        let (start, end, stride) = (field(0).unwrap_or(1), field(1).unwrap_or(usize::MAX), field(2).unwrap_or(1));
        (start..=end).contains(&number) && (number - start).is_multiple_of(stride.max(1))
            || self.0.iter().skip(3).any(|single| *single == Some(number))
    }
}

fn add_fixtures(chosen: &mut BTreeSet<usize>, tests: &[Test], options: &Options) -> Result {
    let sides = [
        (index_by(tests, "FIXTURES_SETUP"), compile(&options.without_setup)?),
        (index_by(tests, "FIXTURES_CLEANUP"), compile(&options.without_cleanup)?),
    ];
    let (mut pending, mut seen) = (Vec::from_iter(chosen.iter().copied()), HashSet::default());
    while let Some(index) = pending.pop() {
        let fixtures = tests[index].list("FIXTURES_REQUIRED").into_iter().filter(|_| !tests[index].is_on("DISABLED"));
        for fixture in fixtures.filter(|fixture| seen.insert(fixture.clone())) {
            let wanted =
                sides.iter().filter(|(_, excluded)| !excluded.iter().any(|pattern| pattern.is_match(&fixture)));
            let added = wanted.filter_map(|(tests, _)| tests.get(&fixture)).flatten().copied();
            pending.extend(added.filter(|&index| chosen.insert(index)));
        }
    }
    Ok(())
}
