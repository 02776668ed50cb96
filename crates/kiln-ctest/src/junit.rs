//! The report in JUnit's XML.

use std::time::{Duration, SystemTime};

use kiln_base::ByteSlice;
use kiln_testing::xml::escape;

use crate::load::Project;
use crate::options::{Cut, Options};
use crate::verdict::{Finished, Verdict};

fn status(verdict: &Verdict) -> &'static str {
    match verdict {
        Verdict::Passed => "run",
        Verdict::Disabled => "disabled",
        Verdict::NotRun(_) | Verdict::Skipped(_) => "notrun",
        Verdict::Failed(_) | Verdict::TimedOut | Verdict::Crashed(_) => "fail",
    }
}

pub(crate) fn report(
    results: &[Finished],
    started: SystemTime,
    elapsed: Duration,
    project: &Project,
    options: &Options,
) -> String {
    let count = |wanted| results.iter().filter(|result| status(&result.verdict) == wanted).count();
    let counts = [
        ("tests", results.len()),
        ("failures", count("fail")),
        ("disabled", count("disabled")),
        ("skipped", count("notrun")),
    ];
    let counts: String = counts.iter().map(|(name, count)| format!(" {name}=\"{count}\"")).collect();
    let timestamp = kiln_cmake_base::volatile::timestamp(started, b"%Y-%m-%dT%H:%M:%S", true);
    let mut xml = String::from("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
    xml += &format!("<testsuite name=\"(empty)\"{counts} time=\"{}\" timestamp=\"{timestamp}\">\n", elapsed.as_secs());
    for Finished { test, verdict, elapsed, output } in results {
        let (name, seconds, status) = (escape(&test.name.to_string()), elapsed.as_secs_f64(), status(verdict));
        xml +=
            &format!("\t<testcase name=\"{name}\" classname=\"{name}\" time=\"{seconds:.6}\" status=\"{status}\">\n");
        match verdict {
            Verdict::Passed | Verdict::Disabled => {}
            Verdict::NotRun(why) | Verdict::Skipped(why) => {
                xml += &format!("\t\t<skipped message=\"{}\"/>\n", escape(why))
            }
            _ => xml += &format!("\t\t<failure message=\"{}\"/>\n", verdict.word()),
        }
        if !test.labels().is_empty() {
            let labels = escape(&kiln_base::join(test.labels(), ";").to_string());
            xml += &format!("\t\t<properties><property name=\"cmake_labels\" value=\"{labels}\"/></properties>\n");
        }
        let most = match verdict.has_passed() {
            true => options.passed_output_size.unwrap_or(project.passed_output_size),
            false => options.failed_output_size.unwrap_or(project.failed_output_size),
        };
        xml +=
            &format!("\t\t<system-out>{}</system-out>\n\t</testcase>\n", escape(&shorten(output, most, options.cut)));
    }
    xml + "</testsuite>\n"
}

/// A limit of 0 is none, and a test can ask to be kept whole.
fn shorten(output: &[u8], most: usize, cut: Cut) -> String {
    if most == 0 || output.len() <= most || output.contains_str("CTEST_FULL_OUTPUT") {
        return output.to_str_lossy().into_owned();
    }
    let head = match cut {
        Cut::Tail => most,
        Cut::Middle => most / 2,
        Cut::Head => 0,
    };
    let (start, end) = (&output[..head], &output[output.len() - (most - head)..]);
    format!("{}\n[{} bytes left out]\n{}", start.as_bstr(), output.len() - most, end.as_bstr())
}
