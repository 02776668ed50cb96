//! `cmake -E capabilities`, which editors and build front ends read.

use kiln_cmake_base::{CMAKE_VERSION, version};
use serde_json::json;

const GENERATORS: &[&str] = &["Ninja", "Unix Makefiles"];
/// Each kind of object that the file API gives, with its major and minor version.
const FILE_API: &[(&str, u32, u32)] = &[];

pub(crate) fn json() -> String {
    let generator =
        |name| json!({"extraGenerators": [], "name": name, "platformSupport": false, "toolsetSupport": false});
    let request =
        |(kind, major, minor): &(_, _, _)| json!({"kind": kind, "version": [{"major": major, "minor": minor}]});
    let numbers = version::components(CMAKE_VERSION.as_bytes());
    let capabilities = json!({
        "debugger": false,
        "fileApi": {"requests": FILE_API.iter().map(request).collect::<Vec<_>>()},
        "generators": GENERATORS.iter().map(generator).collect::<Vec<_>>(),
        "serverMode": false,
        "tls": true,
        "version": {
            "isDirty": false,
            "major": numbers[0],
            "minor": numbers[1],
            "patch": numbers[2],
            "string": CMAKE_VERSION,
            "suffix": "",
        },
    });
    capabilities.to_string()
}
