//! `CMakePresets.json` and `CMakeUserPresets.json`. A preset becomes flags and an environment, so the tools that take
//! presets need to know nothing more about them.
//!
//! Knows nothing of what the flags do.

mod expand;
mod files;
mod flags;

use std::io::Write;

use expand::Resolved;
use files::Library;
use kiln_base::{ByteSlice, Str, path};
use kiln_os::environment;

/// A whole sentence that names the file or preset at fault.
type Result<T> = std::result::Result<T, String>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Configure,
    Build,
    Test,
    Package,
    Workflow,
}

impl Kind {
    const ALL: [Kind; 5] = [Kind::Configure, Kind::Build, Kind::Test, Kind::Package, Kind::Workflow];

    pub fn name(self) -> &'static str {
        ["configure", "build", "test", "package", "workflow"][self as usize]
    }

    fn parse(name: &[u8]) -> Option<Kind> {
        Kind::ALL.into_iter().find(|kind| kind.name().as_bytes() == name)
    }
}

/// A command line, parted into what concerns presets and the rest.
#[derive(Default)]
struct Request {
    preset: Option<Str>,
    file: Option<Str>,
    listing: Option<Str>,
    source_dir: Option<Str>,
    rest: Vec<Str>,
}

impl Request {
    fn parse(kind: Kind, mut arguments: &[Str]) -> Result<Request> {
        let mut request = Request::default();
        while let Some(argument) = arguments.split_off_first() {
            let (flag, attached) =
                argument.split_once_str("=").map_or((&**argument, None), |(flag, it)| (flag, Some(it.into())));
            let mut value = || {
                attached
                    .clone()
                    .or_else(|| arguments.split_off_first().cloned())
                    .ok_or(format!("{argument} needs a value."))
            };
            match flag {
                b"--preset" => request.preset = Some(value()?),
                b"--presets-file" => request.file = Some(value()?),
                b"--list-presets" => request.listing = Some(attached.unwrap_or(kind.name().into())),
                b"--" => request.rest.extend([argument].into_iter().chain(std::mem::take(&mut arguments)).cloned()),
                _ => request.rest.push(argument.clone()),
            }
        }
        if kind == Kind::Configure {
            let after_flag = request.rest.windows(2).find(|pair| pair[0] == "-S").map(|pair| pair[1].clone());
            let attached = || request.rest.iter().find_map(|word| word.strip_prefix(b"-S").map(Str::from));
            let bare = || request.rest.iter().find(|word| word.as_path().join("CMakeLists.txt").is_file()).cloned();
            request.source_dir = after_flag.or_else(attached).or_else(bare);
        }
        Ok(request)
    }

    fn library(&self) -> Result<Library> {
        let here = environment::working_directory();
        let absolute = |path: &Str| path::absolute(&here, path);
        Library::load(self.source_dir.as_ref().map_or(here.clone(), absolute), self.file.as_ref().map(absolute))
    }
}

/// Replaces `--preset NAME` by the flags that it stands for, ahead of the user's own, and gives this process the
/// preset's environment. `None` means that `--list-presets` was answered and nothing is left to do.
pub fn apply(kind: Kind, arguments: Vec<Str>) -> Result<Option<Vec<Str>>> {
    if !arguments.iter().any(|word| word.starts_with(b"--preset") || word.starts_with(b"--list-presets")) {
        return Ok(Some(arguments));
    }
    let request = Request::parse(kind, &arguments)?;
    if let Some(which) = &request.listing {
        return list(&request.library()?, which).map(|()| None);
    }
    let Some(name) = &request.preset else { return Ok(Some(request.rest)) };
    let preset = Resolved::for_use(&request.library()?, kind, &name.to_string())?;
    let words = flags::command_line(&preset, request.rest)?;
    for (name, value) in preset.environment()? {
        environment::set(name.as_bytes(), value.as_ref().map(String::as_bytes)).map_err(|error| error.to_string())?;
    }
    if kind == Kind::Package {
        std::env::set_current_dir(preset.binary_dir()?.as_path()).map_err(|error| error.to_string())?;
    }
    Ok(Some(words))
}

/// For the arguments after `--workflow`: each step's kind and the arguments that run it. None after a listing.
pub fn workflow(arguments: &[Str]) -> Result<Vec<(Kind, Vec<Str>)>> {
    let mut request = Request::parse(Kind::Workflow, arguments)?;
    let library = request.library()?;
    if let Some(which) = &request.listing {
        return list(&library, which).map(|()| Vec::new());
    }
    let is_fresh = request.rest.extract_if(.., |word| *word == "--fresh").count() > 0;
    let name = match (&request.preset, &request.rest[..]) {
        (Some(name), []) | (None, [name]) => name.to_string(),
        _ => return Err("The form is --workflow --preset NAME [--fresh].".into()),
    };
    let preset = Resolved::for_use(&library, Kind::Workflow, &name)?;
    let step = |step: &serde_json::Value| {
        let (kind, name) = (Kind::parse(step["type"].as_str()?.as_bytes())?, step["name"].as_str()?);
        let file = request.file.iter().flat_map(|file| ["--presets-file".into(), file.clone()]);
        let fresh = (is_fresh && kind == Kind::Configure).then(|| "--fresh".into());
        Some((kind, ["--preset".into(), name.into()].into_iter().chain(file).chain(fresh).collect::<Vec<Str>>()))
    };
    let steps: Option<Vec<_>> = preset.fields["steps"].as_array().and_then(|steps| steps.iter().map(step).collect());
    let steps = steps.filter(|steps| matches!(&steps[..], [(Kind::Configure, _), ..]));
    let steps = steps
        .ok_or(format!("The steps of \"{name}\" must each have a type and a name, and the first must configure."))?;
    steps.iter().try_for_each(|(kind, words)| Resolved::for_use(&library, *kind, &words[1].to_string()).map(drop))?;
    Ok(steps)
}

fn list(library: &Library, which: &Str) -> Result<()> {
    let kinds = match Kind::parse(which) {
        Some(kind) => vec![kind],
        None if *which == "all" => Kind::ALL.to_vec(),
        None => {
            return Err(format!(
                "kiln lists configure, build, test, package, workflow or all presets, not \"{which}\"."
            ));
        }
    };
    let mut sections = Vec::new();
    for kind in kinds {
        let usable: Vec<_> =
            library.names(kind).filter_map(|name| Resolved::for_use(library, kind, name).ok()).collect();
        let width = usable.iter().map(|preset| preset.name.len() + 2).max().unwrap_or(0);
        let row = |preset: &Resolved| match (format!("\"{}\"", preset.name), preset.fields["displayName"].as_str()) {
            (name, Some(title)) => format!("  {name:width$} - {title}\n"),
            (name, None) => format!("  {name}\n"),
        };
        if !usable.is_empty() {
            sections.push(format!(
                "Available {} presets:\n\n{}",
                kind.name(),
                usable.iter().map(row).collect::<String>()
            ));
        }
    }
    std::io::stdout().write_all(sections.join("\n").as_bytes()).map_err(|error| error.to_string())
}
