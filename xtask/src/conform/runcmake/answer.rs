//! What one side did with a case, and when two such answers agree.

use std::path::PathBuf;
use std::sync::LazyLock;

use anyhow::Result;
use regex::Regex;

use crate::world::World;

/// CMake says this of an option that the suite gives to every case.
const ABOUT_THE_HARNESS: &str = "The --no-warn-unused-cli option is deprecated.  Use -Wno-unused-cli instead.";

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
    let pattern = r"\([0-9.]+s\)|cmTC_\w+|TryCompile-\w+|[^\s'\x22=]*/(cmake|ctest|cpack|ninja)\b";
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
            stderr: stream("actual_stderr", "stderr")?.replace(ABOUT_THE_HARNESS, ""),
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
            if let Some(index) = (0..expected.len().max(found.len())).find(|&it| expected.get(it) != found.get(it)) {
                return show(format!("printed {:?}, not {:?}", found.get(index), expected.get(index)));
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

/// The project's own lines, and of each diagnostic its severity, file and line. The text of one counts only when it
/// is the project's, and then without its layout.
fn facts(output: &str) -> Vec<String> {
    let mut facts: Vec<String> = Vec::new();
    // Within a diagnostic, whether its text counts.
    let mut counts = None;
    for line in VOLATILE.replace_all(output, "…").lines() {
        if let Some(header) = HEADER.captures(line) {
            let part = |number| header.get(number).map_or("", |part| part.as_str());
            facts.push(format!("{} at {}:", part(1), part(2)));
            counts = Some(part(3) == "message");
        } else if counts.is_some() && AFTERWORD.is_match(line) {
            counts = Some(false);
        } else if let (Some(counts), Some(last)) =
            (counts.filter(|_| line.is_empty() || line.starts_with(' ')), facts.last_mut())
        {
            last.extend(line.split_whitespace().filter(|_| counts).flat_map(|word| [" ", word]));
        } else if !line.is_empty() {
            counts = None;
            facts.push(line.to_owned());
        }
    }
    facts
}
