//! `cmake_host_system_information` and `site_name`.

use std::collections::BTreeMap;

use kiln_base::{ByteSlice, HashSet, Str, cat, path};
use kiln_cmake_base::text::{self, leading_number};
use kiln_cmake_base::{list, truth, words};
use kiln_cmake_lang::{CacheKind, FileScope, Interpreter, Keywords, Result, bail, usage};
use kiln_os::host::{self, Table};

use crate::glob::{self, Glob};
use crate::number;

pub(crate) fn site_name(interp: &mut Interpreter, arguments: &[Str]) -> Result {
    let [variable] = arguments else { return Err(usage("site_name(<variable>)")) };
    if interp.get(variable).is_none() {
        let run =
            |program: &Str| std::process::Command::new(program.as_path()).output().ok().map(|it| it.stdout.into());
        let name = interp.get("HOSTNAME").map_or(Some(host::names().host), run).map(|name| text::strip(&name));
        let help = "Name of the computer/site where compile is being run";
        interp.declare_cache(variable, name.unwrap_or_else(|| "unknown".into()), CacheKind::String, help, false);
    }
    Ok(())
}

pub(crate) fn cmake_host_system_information(interp: &mut Interpreter, arguments: &[Str]) -> Result {
    let (output, keys) = match arguments {
        [result, output, query, keys @ ..] if *result == "RESULT" && *query == "QUERY" && !keys.is_empty() => {
            (output, keys)
        }
        _ => return Err(usage("cmake_host_system_information(RESULT <variable> QUERY <key>...)")),
    };
    if keys[0] == "WINDOWS_REGISTRY" {
        return registry(interp, output, &keys[1..]);
    }
    let (in_sysroot, keys) = match keys {
        [keyword, value, keys @ ..]
            if *keyword == "FROM_SYSROOT" && !keys.is_empty() && (truth::is_on(value) || truth::is_off(value)) =>
        {
            (Some(truth::is_on(value)), keys)
        }
        _ => (None, keys),
    };
    let (mut values, mut release) = (Vec::new(), None);
    for key in keys {
        let Some(name) = key.strip_prefix(b"DISTRIB_") else {
            values.push(fact(key).ok_or_else(|| format!("\"{key}\" is not a key that can be queried here."))?);
            continue;
        };
        let release = match &release {
            Some(release) => release,
            None => release.insert(os_release(interp, in_sysroot)?),
        };
        values.push(match name {
            b"INFO" => {
                release.iter().for_each(|(name, value)| interp.set(cat!(output, "_", name), value));
                list::join(release.keys().map(|name| cat!(output, "_", name)))
            }
            _ => release.get(name).cloned().unwrap_or_default(),
        });
    }
    interp.set(output, list::join_slice(&values));
    Ok(())
}

fn registry(interp: &mut Interpreter, output: &Str, arguments: &[Str]) -> Result {
    let [_key, options @ ..] = arguments else { bail!("WINDOWS_REGISTRY must be followed by a key.") };
    let keywords = Keywords { flags: "VALUE_NAMES SUBKEYS", single: "VALUE VIEW SEPARATOR ERROR_VARIABLE", multi: "" };
    let parsed = keywords.parse_strictly(options)?;
    if ["VALUE", "VALUE_NAMES", "SUBKEYS"].into_iter().filter(|keyword| parsed.has(keyword)).count() > 1 {
        bail!("Only one of VALUE, VALUE_NAMES and SUBKEYS may be given.");
    }
    let views = ["64", "32", "64_32", "32_64", "HOST", "TARGET", "BOTH"];
    if let Some(view) = parsed.one("VIEW").filter(|view| !views.iter().any(|known| *view == known)) {
        bail!("\"{view}\" is not a view of the registry.");
    }
    interp.set(output, "");
    parsed.one("ERROR_VARIABLE").inspect(|variable| interp.set(*variable, "This system has no Windows registry."));
    Ok(())
}

fn fact(key: &[u8]) -> Option<Str> {
    let mebibytes = |name| number(leading_number(&Table::memory().first(name)) / 1024);
    let processor = |name| Table::processors().first(name);
    let has = |flag: &str| truth::digit(processor("flags").split_str(" ").any(|word| word == flag.as_bytes()));
    Some(match key {
        b"NUMBER_OF_LOGICAL_CORES" => number(Table::processors().all("processor").count().max(1)),
        b"NUMBER_OF_PHYSICAL_CORES" => number(physical_cores()),
        b"HOSTNAME" => host::names().host,
        b"FQDN" => host::qualified_name(),
        b"OS_NAME" => host::names().system,
        b"OS_RELEASE" => host::names().release,
        b"OS_VERSION" => host::names().version,
        b"OS_PLATFORM" => host::names().machine,
        b"TOTAL_VIRTUAL_MEMORY" => mebibytes("SwapTotal"),
        b"AVAILABLE_VIRTUAL_MEMORY" => mebibytes("SwapFree"),
        b"TOTAL_PHYSICAL_MEMORY" => mebibytes("MemTotal"),
        b"AVAILABLE_PHYSICAL_MEMORY" => mebibytes("MemAvailable"),
        b"IS_64BIT" => truth::digit(usize::BITS == 64),
        b"HAS_FPU" => has("fpu"),
        b"HAS_MMX" => has("mmx"),
        b"HAS_SSE" => has("sse"),
        b"HAS_SSE2" => has("sse2"),
        b"HAS_AMD_3DNOW" => has("3dnow"),
        // CMake detects none of these on Linux, and projects choose their flags by its answers.
        b"HAS_MMX_PLUS" | b"HAS_SSE_FP" | b"HAS_SSE_MMX" | b"HAS_AMD_3DNOW_PLUS" | b"HAS_IA64" => truth::digit(false),
        b"HAS_SERIAL_NUMBER" | b"HAS_APIC" | b"HAS_L1_CACHE" => truth::digit(false),
        b"PROCESSOR_SERIAL_NUMBER" => Str::EMPTY,
        b"PROCESSOR_NAME" | b"MODEL_NAME" => processor("model name"),
        b"PROCESSOR_DESCRIPTION" => format!("{} core {}", physical_cores(), processor("model name")).into(),
        b"FAMILY_ID" => processor("cpu family"),
        b"MODEL_ID" => processor("model"),
        b"PROCESSOR_APIC_ID" => processor("apicid"),
        b"PROCESSOR_CACHE_SIZE" => number(leading_number(&processor("cache size"))),
        b"PROCESSOR_CLOCK_FREQUENCY" => number(leading_number(&processor("cpu MHz"))),
        b"VENDOR_STRING" => processor("vendor_id"),
        b"VENDOR_ID" => match &processor("vendor_id")[..] {
            b"GenuineIntel" => "Intel Corporation".into(),
            b"AuthenticAMD" => "Advanced Micro Devices".into(),
            _ => "Unknown Manufacturer".into(),
        },
        b"LOCALE_CHARSET" => {
            let locale = ["LC_ALL", "LC_CTYPE", "LANG"]
                .into_iter()
                .filter_map(kiln_os::environment::get)
                .find(|it| !it.is_empty());
            let charset = locale.and_then(|locale| Some(Str::from(locale.split_once_str(".")?.1).to_upper()));
            charset.map_or("ANSI_X3.4-1968".into(), |charset| text::replace(&charset, b"UTF8", b"UTF-8"))
        }
        _ => return None,
    })
}

fn physical_cores() -> usize {
    let table = Table::processors();
    match table.all("physical id").zip(table.all("core id")).collect::<HashSet<_>>().len() {
        0 => table.all("processor").count().max(1),
        cores => cores,
    }
}

fn os_release(interp: &mut Interpreter, in_sysroot: Option<bool>) -> Result<BTreeMap<Str, Str>> {
    let sysroot = interp.value("CMAKE_SYSROOT");
    let consequence = "DISTRIB_ keys describe CMAKE_SYSROOT, not the host.";
    let is_used = !sysroot.is_empty() && in_sysroot.unwrap_or_else(|| !interp.policy_or_warn(221, consequence));
    let root = if is_used { sysroot } else { Str::EMPTY };
    let read = |file: &str| std::fs::read(cat!(root, file).as_path()).ok();
    let content = read("/etc/os-release").or_else(|| read("/usr/lib/os-release")).unwrap_or_default();
    let entry = |line: &[u8]| {
        let (name, value) = line.trim_ascii().split_once_str("=").filter(|(name, _)| !name.starts_with(b"#"))?;
        Some((name.into(), words::split_unix(value).into_iter().next()?))
    };
    let mut release: BTreeMap<Str, Str> = content.lines().filter_map(entry).collect();
    if release.is_empty() {
        let outer = interp.get("CMAKE_SYSROOT").cloned();
        interp.set("CMAKE_SYSROOT", root);
        let result = run_fallback_scripts(interp, &mut release);
        interp.assign("CMAKE_SYSROOT", outer);
        result?;
    }
    Ok(release)
}

fn run_fallback_scripts(interp: &mut Interpreter, release: &mut BTreeMap<Str, Str>) -> Result {
    const RESULT: &str = "CMAKE_GET_OS_RELEASE_FALLBACK_RESULT";
    let mut scripts = Glob::default();
    scripts.search(&cat!(interp.module_root()?, "/Modules/Internal/OSRelease/*.cmake"));
    let mut scripts = [scripts.found, interp.list("CMAKE_GET_OS_RELEASE_FALLBACK_SCRIPTS")].concat();
    scripts.retain(|script| glob::matches(b"[0-9][0-9][0-9]-*.cmake", path::file_name(script)));
    scripts.sort_by(|left, right| path::file_name(left).cmp(path::file_name(right)));
    for script in scripts {
        interp.unset(RESULT);
        interp.run_file(&interp.source_path(&script), FileScope::OWN)?;
        for variable in interp.list(RESULT) {
            let name = variable.strip_prefix(&cat!(RESULT, "_")[..]).map(Str::from);
            release.extend(name.zip(interp.get(&variable).cloned()));
            interp.unset(variable);
        }
        if !release.is_empty() {
            break;
        }
    }
    interp.unset(RESULT);
    Ok(())
}
