//! ShTest: a test is the `RUN:` lines of a file.

use kiln_base::HashSet;

use super::{Case, python, with_failure_expected};
use crate::condition;
use crate::config::{Environment, ShellFormat};
use crate::outcome::{Code, Outcome};
use crate::python::Worker;
use crate::script::{self, Expander, Fault, Line, Paths, Script, Step};
use crate::shell::{self, Conclusion, Job};

pub(super) fn run(case: &Case, format: &ShellFormat, worker: &mut Option<Worker>) -> Outcome {
    if case.settings.is_unsupported {
        return Outcome::new(Code::UNSUPPORTED, "Its config marks this directory as unsupported");
    }
    let paths = Paths::new(case.test, case.runner.python.package.version[0]);
    run_script(case, format, &paths, worker).unwrap_or_else(|fault| {
        let line = if fault.number == 0 { String::new() } else { format!(":{}", fault.number) };
        Outcome::new(Code::UNRESOLVED, format!("{}{line}: error: {}", paths.source.display(), fault.content))
    })
}

fn of_whole_test(problem: impl ToString) -> Fault {
    Line { number: 0, content: problem.to_string() }
}

fn run_script(case: &Case, format: &ShellFormat, paths: &Paths, worker: &mut Option<Worker>) -> Result<Outcome, Fault> {
    let (options, settings) = (case.runner.options, case.settings);
    let mut script = script::parse(&fs_err::read(&paths.source).map_err(of_whole_test)?)?;
    script
        .steps
        .splice(..0, format.preamble.iter().map(|command| Line { number: 0, content: Step::Run(command.clone()) }));
    if !script.steps.iter().any(|step| matches!(step.content, Step::Run(_))) {
        return Err(of_whole_test("this test has no RUN: line"));
    }
    if let Some(outcome) = unsupported(case, &script)? {
        return Ok(outcome);
    }
    let is_marked = script.xfail.iter().any(|line| line.content == "*");
    let expects_failure =
        case.expects_failure(is_marked || !having(true, &script.xfail, &settings.features)?.is_empty());
    if expects_failure && options.exclude_xfail {
        return Ok(Outcome::new(Code::EXCLUDED, "This test is expected to fail"));
    }
    let mut outcome = Outcome::new(Code::PASS, "");
    if !options.no_execute {
        let mut commands = Expander::new(format, settings, paths).commands(&script.steps)?;
        if case.runner.globals.per_test_coverage {
            give_each_a_profile(&mut commands, paths);
        }
        fs_err::create_dir_all(&paths.output).map_err(of_whole_test)?;
        let attempt = Attempt { case, format, paths, commands, environment: case.environment() };
        let retries = script.retries.or(settings.retries).or(options.retries).unwrap_or(0);
        outcome = attempt.until_settled(retries.saturating_add(1), expects_failure, worker)?;
    }
    if expects_failure {
        outcome.code = with_failure_expected(outcome.code);
    }
    Ok(outcome)
}

/// The conditions that have this value.
fn having(value: bool, conditions: &[Line<String>], features: &HashSet<String>) -> Result<Vec<String>, Fault> {
    let mut found = Vec::new();
    for line in conditions {
        if condition::evaluate(&line.content, features).map_err(|problem| line.with(problem))? == value {
            found.push(line.content.clone());
        }
    }
    Ok(found)
}

fn unsupported(case: &Case, script: &Script) -> Result<Option<Outcome>, Fault> {
    let (features, limit) = (&case.settings.features, &case.settings.limit_to_features);
    let because =
        |reason: &str, list: &[String]| Outcome::new(Code::UNSUPPORTED, format!("{reason}: {}", list.join(", ")));
    let missing = having(false, &script.requires, features)?;
    if !missing.is_empty() {
        return Ok(Some(Outcome { missing_features: missing.clone(), ..because("Unmet REQUIRES", &missing) }));
    }
    let present = having(true, &script.unsupported, features)?;
    if !present.is_empty() && !case.test.is_in(&case.runner.options.unsupported_not) {
        return Ok(Some(because("Marked UNSUPPORTED for", &present)));
    }
    let others = || features.iter().filter(|feature| !limit.contains(feature)).cloned().collect();
    let is_outside = !limit.is_empty() && having(false, &script.requires, &others())?.is_empty();
    Ok(is_outside.then(|| because("The suite is limited to tests that require one of", limit)))
}

fn give_each_a_profile(commands: &mut [Line<String>], paths: &Paths) {
    let stem = paths.source.file_stem().unwrap_or_default().display();
    for (index, command) in commands.iter_mut().enumerate().filter(|(_, command)| !command.content.is_empty()) {
        let profile = shell::command_line(&[format!("{stem}{index}.profraw")]);
        command.content = format!("export LLVM_PROFILE_FILE={profile}; {}", command.content);
    }
}

struct Attempt<'a> {
    case: &'a Case<'a>,
    format: &'a ShellFormat,
    paths: &'a Paths,
    commands: Vec<Line<String>>,
    environment: Environment,
}

struct Attempted {
    outcome: Outcome,
    conclusion: Conclusion,
    /// Whether a fork server could be to blame for its failure.
    is_suspect: bool,
}

impl Attempt<'_> {
    fn until_settled(
        &self,
        allowed: usize,
        expects_failure: bool,
        worker: &mut Option<Worker>,
    ) -> Result<Outcome, Fault> {
        // A failure must be confirmed without forks, so where one is likely they would save nothing.
        let mut last = self.make(allowed == 1 && !expects_failure && !self.format.is_external)?;
        if last.is_suspect {
            last = self.make(false)?;
            if last.outcome.code == Code::PASS {
                let why = "it is flaky, depends on an earlier run, or needs --no-fork-server";
                self.case
                    .runner
                    .options
                    .warn(format_args!("{} passed only when run again: {why}", self.case.test.name));
            }
        }
        let mut made = 1;
        while last.outcome.code == Code::FAIL && made < allowed {
            (last, made) = (self.make(false)?, made + 1);
        }
        let Attempted { mut outcome, conclusion, .. } = last;
        if outcome.code == Code::PASS && made > 1 {
            outcome.code = Code::FLAKYPASS;
        }
        if let Some(failure) = conclusion.failure.filter(|_| self.case.runner.options.update_tests)
            && outcome.code == Code::FAIL
            && !expects_failure
        {
            let said = python::update(self.case, worker, &failure, &self.commands).map_err(of_whole_test)?;
            outcome.output.extend(said.iter().flat_map(|said| said.lines()).flat_map(|line| ["# ", line, "\n"]));
        }
        Ok(Outcome { attempts: (made, allowed), ..outcome })
    }

    fn make(&self, may_fork: bool) -> Result<Attempted, Fault> {
        let Attempt { case, paths, commands, environment, .. } = self;
        let job = Job {
            commands,
            source: &paths.source,
            directory: &paths.directory,
            environment,
            pipefail: case.settings.pipefail,
            builtin_tools: case.runner.options.builtin_tools,
        };
        let launcher = case.launcher(may_fork);
        let conclusion = match self.format.is_external {
            true => shell::external::run(&job, &paths.temporary("script"), &case.runner.globals.valgrind, &launcher)
                .map_err(of_whole_test),
            false => shell::run(&job, &launcher),
        };
        // A fork that failed to write a file can leave a later command with nothing to read.
        let conclusion = match conclusion {
            Err(_) if launcher.has_forked() => return self.make(false),
            conclusion => conclusion?,
        };
        let output = format!("Exit Code: {}\n\n{}", conclusion.code, conclusion.transcript);
        let outcome = match launcher.watch.ending() {
            Some(ending) => case.cut_short(ending, &output),
            None => Outcome::new(if conclusion.code == 0 { Code::PASS } else { Code::FAIL }, output),
        };
        let is_suspect = outcome.code.is_failure && launcher.has_forked() && !conclusion.lacks_program;
        Ok(Attempted { outcome, conclusion, is_suspect })
    }
}
