//! The several forms of `try_compile` and `try_run`, read into one.

use kiln_base::{Str, path};
use kiln_cmake_lang::{Interpreter, Keywords, Parsed, Result, bail, usage};

macro_rules! keywords {
    ($single:literal, $multi:literal) => {
        Keywords {
            flags: "NO_CACHE NO_LOG __CMAKE_INTERNAL",
            single: concat!(
                "COPY_FILE COPY_FILE_ERROR LINKER_LANGUAGE LOG_DESCRIPTION OUTPUT_VARIABLE SOURCES_TYPE
                 C_STANDARD C_STANDARD_REQUIRED C_EXTENSIONS CXX_STANDARD CXX_STANDARD_REQUIRED CXX_EXTENSIONS
                 CUDA_STANDARD CUDA_STANDARD_REQUIRED CUDA_EXTENSIONS HIP_STANDARD HIP_STANDARD_REQUIRED HIP_EXTENSIONS
                 OBJC_STANDARD OBJC_STANDARD_REQUIRED OBJC_EXTENSIONS OBJCXX_STANDARD OBJCXX_STANDARD_REQUIRED
                 OBJCXX_EXTENSIONS ",
                $single
            ),
            multi: concat!(
                "CMAKE_FLAGS COMPILE_DEFINITIONS LINK_LIBRARIES LINK_OPTIONS SOURCES SOURCE_FROM_CONTENT
                 SOURCE_FROM_FILE SOURCE_FROM_VAR ",
                $multi
            ),
        }
    };
}

const COMPILE_KEYWORDS: Keywords = keywords!("PROJECT SOURCE_DIR BINARY_DIR TARGET", "");
const RUN_KEYWORDS: Keywords = keywords!(
    "COMPILE_OUTPUT_VARIABLE RUN_OUTPUT_VARIABLE RUN_OUTPUT_STDOUT_VARIABLE RUN_OUTPUT_STDERR_VARIABLE WORKING_DIRECTORY",
    "ARGS"
);

pub(super) struct Request<'a> {
    /// Receives whether it built.
    pub variable: &'a Str,
    /// Chosen by the caller; otherwise the check gets a scratch directory.
    pub binary_dir: Option<&'a Str>,
    pub subject: Subject<'a>,
    pub options: Parsed<'a>,
    /// Whether what is built will be run or copied.
    pub needs_artifact: bool,
}

pub(super) enum Subject<'a> {
    Sources(Vec<Source>),
    Project { source_dir: &'a Str, target: Option<&'a Str> },
}

pub(super) enum Source {
    Existing(Str),
    /// A name and content, to write into the check's directory.
    Written(Str, Str),
}

impl<'a> Request<'a> {
    pub(super) fn parse(interp: &Interpreter, arguments: &'a [Str], is_run: bool) -> Result<Request<'a>> {
        let form = || usage("try_compile(<result> SOURCES <file>... | PROJECT <name> SOURCE_DIR <dir> ...)");
        let [variable, rest @ ..] = arguments else { return Err(form()) };
        let options = if is_run { RUN_KEYWORDS } else { COMPILE_KEYWORDS }.parse(rest);
        options.require_values()?;
        let mut sources = sources(interp, &options)?;
        let (binary_dir, subject) = match options.leading {
            [] if !is_run && options.has("PROJECT") => (
                options.one("BINARY_DIR"),
                Subject::Project { source_dir: options.required("SOURCE_DIR")?, target: options.one("TARGET") },
            ),
            [] | [_] if !sources.is_empty() => (options.leading.first(), Subject::Sources(sources)),
            [binary_dir, source_dir, _project, target @ ..] if !is_run && sources.is_empty() => {
                (Some(binary_dir), Subject::Project { source_dir, target: target.first().filter(|it| !it.is_empty()) })
            }
            [binary_dir, source, ..] => {
                sources.push(Source::Existing(interp.source_path(source)));
                (Some(binary_dir), Subject::Sources(sources))
            }
            _ => return Err(form()),
        };
        if let Some(directory) = binary_dir.filter(|directory| !path::is_absolute(directory)) {
            bail!("The binary directory must be an absolute path, which \"{directory}\" is not.");
        }
        if options.has("COPY_FILE_ERROR") && !options.has("COPY_FILE") {
            bail!("COPY_FILE_ERROR needs COPY_FILE.");
        }
        if options.one("SOURCES_TYPE").is_some_and(|kind| *kind != "NORMAL") {
            bail!("kiln supports only SOURCES_TYPE NORMAL.");
        }
        Ok(Request { variable, binary_dir, subject, needs_artifact: is_run || options.has("COPY_FILE"), options })
    }
}

fn sources(interp: &Interpreter, options: &Parsed) -> Result<Vec<Source>> {
    let mut sources = Vec::new();
    for &(keyword, values) in options.in_order().iter().filter(|(keyword, _)| keyword.starts_with(b"SOURCE")) {
        if *keyword == "SOURCES" {
            sources.extend(values.iter().map(|file| Source::Existing(interp.source_path(file))));
        } else if keyword.starts_with(b"SOURCE_FROM_") {
            let (pairs @ [_, ..], []) = values.as_chunks() else {
                bail!("{keyword} takes a file name and one more argument.")
            };
            for [name, argument] in pairs {
                if name.contains(&b'/') {
                    bail!("{keyword} takes a file name without a directory, not \"{name}\".");
                }
                let content = match &**keyword {
                    b"SOURCE_FROM_VAR" => interp.value(argument),
                    b"SOURCE_FROM_FILE" => fs_err::read(argument.as_path())?.into(),
                    _ => argument.clone(),
                };
                sources.push(Source::Written(name.clone(), content));
            }
        }
    }
    Ok(sources)
}
