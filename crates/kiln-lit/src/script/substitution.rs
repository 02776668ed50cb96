//! Turning a script's steps into commands.

use std::borrow::Cow;
use std::sync::Arc;

use kiln_base::HashSet;
use serde::Deserialize;

use super::{Fault, Line, Paths, Step, conditional};
use crate::config::{Settings, ShellFormat};
use crate::pattern::Pattern;

/// Stands for `%%` until the end. It is in Unicode's private range, and no part of a word.
const PERCENT: &str = "\u{f8ff}";

/// Substitutions that refer to each other can double a command at every step.
const LONGEST_COMMAND: usize = 16 << 20;

#[derive(Clone, Deserialize)]
#[serde(from = "(String, String, bool)")]
pub(crate) struct Substitution {
    pub pattern: Arc<Pattern>,
    pub value: String,
    has_groups: bool,
}

impl From<(String, String, bool)> for Substitution {
    fn from((pattern, value, has_groups): (String, String, bool)) -> Substitution {
        Substitution { pattern: Pattern::shared(&pattern), value, has_groups }
    }
}

pub(crate) struct Expander<'a> {
    /// Applied in order, and before the standard ones.
    substitutions: Vec<Cow<'a, Substitution>>,
    paths: &'a Paths,
    features: &'a HashSet<String>,
    most_passes: Option<usize>,
}

impl<'a> Expander<'a> {
    pub(crate) fn new(format: &'a ShellFormat, settings: &'a Settings, paths: &'a Paths) -> Expander<'a> {
        let substitutions = format.substitutions.iter().chain(&settings.substitutions).map(Cow::Borrowed).collect();
        Expander { substitutions, paths, features: &settings.features, most_passes: settings.expansion_limit }
    }

    pub(crate) fn commands(mut self, steps: &[Line<Step>]) -> Result<Vec<Line<String>>, Fault> {
        let mut commands = Vec::new();
        for step in steps {
            let done = match &step.content {
                Step::Run(text) => self.expand(text).map(|command| commands.push(step.with(command))),
                Step::Define { name, value, is_new } => self.define(name, value, *is_new),
            };
            done.map_err(|problem| step.with(problem))?;
        }
        Ok(commands)
    }

    fn define(&mut self, name: &str, value: &str, is_new: bool) -> Result<(), String> {
        let patterns = self.substitutions.iter().map(|substitution| substitution.pattern.source()).enumerate();
        let holders: Vec<(usize, &str)> = patterns.filter(|(_, pattern)| pattern.contains(name)).collect();
        let is_standard = self.paths.substitute(&name[1..]).is_some();
        let new = Cow::Owned((name.to_owned(), value.to_owned(), false).into());
        match (is_new, &holders[..], is_standard) {
            (true, [], false) => self.substitutions.insert(0, new),
            (true, [(_, pattern), ..], _) if *pattern != name => return Err(format!("{name} is part of '{pattern}'")),
            (true, ..) => return Err(format!("{name} is already defined; use REDEFINE: to change it")),
            (false, [], true) => self.substitutions.push(new),
            (false, [], false) => return Err(format!("{name} is not defined yet; use DEFINE: first")),
            (false, &[(index, pattern)], _) if pattern == name => self.substitutions[index] = new,
            (false, ..) => {
                let patterns = Vec::from_iter(holders.iter().map(|holder| holder.1)).join("', '");
                return Err(format!("{name} cannot be redefined, because it is defined as or in '{patterns}'"));
            }
        }
        Ok(())
    }

    fn expand(&self, text: &str) -> Result<String, String> {
        let mut command = self.pass(text)?;
        if let Some(most) = self.most_passes {
            let (mut before, mut passes) = (text.to_owned(), 0);
            while command != before {
                if passes == most {
                    return Err(format!("substitutions go on past the recursiveExpansionLimit of {most}"));
                }
                (command, before, passes) = (self.pass(&command)?, command, passes + 1);
            }
        }
        Ok(command.replace(PERCENT, "%"))
    }

    fn pass(&self, text: &str) -> Result<String, String> {
        let mut text = conditional::expand(&text.replace("%%", PERCENT), self.features)?;
        for substitution in &self.substitutions {
            let Substitution { pattern, value, has_groups } = &**substitution;
            if let Cow::Owned(changed) = pattern.replace(&text, value, *has_groups)? {
                if changed.len() > LONGEST_COMMAND {
                    return Err(format!("this command grows past {} MiB", LONGEST_COMMAND >> 20));
                }
                text = changed.replace("%%", PERCENT);
            }
        }
        let mut pieces = text.split('%');
        let mut result = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            match self.paths.substitute(piece) {
                Some((value, length)) => result.extend([&value, &piece[length..]]),
                None if piece.starts_with('T') => return Err("lit has dropped %T; make a directory named %t".into()),
                None => result.extend(["%", piece]),
            }
        }
        Ok(result.trim().to_owned())
    }
}
