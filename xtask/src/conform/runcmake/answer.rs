//! What one side did with a case, and when two such answers agree.

use std::path::PathBuf;
use std::sync::LazyLock;

use anyhow::Result;
use regex::Regex;

use crate::world::World;

/// Lines of CMake's own that belong to no diagnostic: advice, and remarks on the suite's options.
static ASIDE: LazyLock<Regex> = LazyLock::new(|| {
    let pattern =
        r"^(CMake Error: Run 'cmake --help'|The --no-warn-unused-cli option|RegularExpression::|Error in compile)";
    Regex::new(pattern).expect("the pattern is valid")
});
/// How a diagnostic at a `message` command starts when it is CMake's complaint, not the project's text.
const COMPLAINTS: [&str; 5] =
    [" Syntax error", " message called", " Ignored CHECK_", " Policy CMP", " Maximum recursion"];

static HEADER: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"^CMake (?:Deprecation |Internal )?(Error|Warning|Debug Log)(?: \([-\w]+\))?(?: (?:at|in) (.+?)(?: \((\w+)\))?:$|:)";
    Regex::new(pattern).expect("the pattern is valid")
});
/// Where kiln's explanation of a diagnostic starts, or CMake's advice about it.
static AFTERWORD: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"^(\s+\d* ?\|( |$)|  hint: |Call Stack|This (warning|error) is for project dev|it\.$|-W|to suppress|suppress it)";
    Regex::new(pattern).expect("the pattern is valid")
});
static VOLATILE: LazyLock<Regex> = LazyLock::new(|| {
    let pattern =
        r"\([0-9.]+s\)|\(seconds\): [0-9.]+|cmTC_\w+|TryCompile-\w+|[^\s'\x22=]*/bin/(cmake|ctest|cpack|ninja)\b";
    Regex::new(pattern).expect("the pattern is valid")
});

pub(super) struct Answer {
    pub name: String,
    /// Whether it ended as the suite expects. For the reference, this says that the case makes sense on this machine.
    pub applies: bool,
    command: String,
    status: String,
    stdout: String,
    stderr: String,
    /// The complaint of the case's own check.
    complaint: String,
    build: PathBuf,
}

impl Answer {
    pub(super) fn read(directory: PathBuf) -> Result<Answer> {
        let field = |name: &str| fs_err::read(directory.join(name)).map(|it| String::from_utf8_lossy(&it).into_owned());
        // The suite marks each line of a case that it finds fault with.
        let stream = |name, mark: &str| field(name).map(|text| text.replace(&format!(" actual-{mark}> "), ""));
        Ok(Answer {
            name: field("name")?,
            applies: field("applies")? == "1",
            command: field("command")?,
            status: field("actual_result")?,
            stdout: stream("actual_stdout", "stdout")?,
            stderr: stream("actual_stderr", "stderr")?,
            complaint: field("RunCMake_TEST_FAILED")?,
            build: directory.join("build"),
        })
    }

    /// How `found` differs from this, the reference's answer.
    pub(super) fn difference(&self, found: &Answer, world: &World) -> Option<String> {
        let show = |what: String| {
            let start =
                |text: &str| text.lines().filter(|it| !it.is_empty()).take(8).collect::<Vec<_>>().join("\n    ");
            Some(format!("{what}\n  cmake:\n    {}\n  kiln:\n    {}", start(&self.stderr), start(&found.stderr)))
        };
        if self.status != found.status {
            return show(format!("exit status {}, not {}", found.status, self.status));
        }
        // What a tool or a build says is in its own words.
        let has_messages = !["-E", "--build"].iter().any(|word| self.command.split(';').nth(1) == Some(word));
        let mut streams = vec![(&self.stdout, &found.stdout), (&self.stderr, &found.stderr)];
        streams.truncate(if has_messages { 2 } else { usize::from(self.command.contains(";-E;")) });
        for (expected, found) in streams.into_iter().map(|(expected, found)| (facts(expected), facts(found))) {
            let agrees = |index: &usize| {
                expected.get(*index).zip(found.get(*index)).is_some_and(|(it, found)| it.is_met_by(found))
            };
            if let Some(index) = (0..expected.len().max(found.len())).find(|index| !agrees(index)) {
                let [expected, found] = [expected.get(index), found.get(index)].map(Fact::describe);
                return show(format!("printed {found}, not {expected}"));
            }
        }
        if self.build.exists() {
            let difference = world.same_build(&self.build, &found.build).err()?.to_string();
            return Some(format!("another build\n{}", difference.split_once('\n').map_or("", |(_, rest)| rest)));
        }
        (self.complaint.is_empty() && !found.complaint.is_empty())
            .then(|| format!("its check fails: {}", found.complaint))
    }
}

/// One of the project's own lines, or a diagnostic's severity, file and line.
#[derive(Debug)]
struct Fact {
    head: String,
    /// A diagnostic's text, without its layout.
    text: String,
    is_message: bool,
}

impl Fact {
    fn is_met_by(&self, found: &Fact) -> bool {
        let is_the_projects = self.is_message && !COMPLAINTS.iter().any(|start| self.text.starts_with(start));
        self.head == found.head && (!is_the_projects || self.text == found.text)
    }

    fn describe(fact: Option<&Fact>) -> String {
        fact.map_or("nothing".into(), |it| format!("\"{}{}\"", it.head, if it.is_message { &it.text } else { "" }))
    }
}

fn facts(output: &str) -> Vec<Fact> {
    let (mut facts, mut in_diagnostic, mut in_text) = (Vec::<Fact>::new(), false, false);
    for line in VOLATILE.replace_all(output, "…").lines().filter(|line| !line.is_empty() && !ASIDE.is_match(line)) {
        if let Some(header) = HEADER.captures(line) {
            let part = |number| header.get(number).map_or("", |part| part.as_str());
            let head = format!("{} at {}:", part(1), part(2));
            facts.push(Fact { head, text: String::new(), is_message: part(3) == "message" });
            (in_diagnostic, in_text) = (true, true);
        } else if in_diagnostic && AFTERWORD.is_match(line) {
            in_text = false;
        } else if let Some(last) = facts.last_mut().filter(|_| in_diagnostic && line.starts_with(' ')) {
            last.text.extend(line.split_whitespace().filter(|_| in_text).flat_map(|word| [" ", word]));
        } else {
            in_diagnostic = false;
            facts.push(Fact { head: line.to_owned(), text: String::new(), is_message: false });
        }
    }
    facts
}
