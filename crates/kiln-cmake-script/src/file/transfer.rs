//! `file(DOWNLOAD)` and `file(UPLOAD)`.

use std::io::{self, Write};
use std::path::Path;
use std::time::Duration;

use kiln_base::{ByteSlice, Str, cat};
use kiln_cmake_base::hash::Hasher;
use kiln_cmake_base::truth;
use kiln_cmake_lang::{Interpreter, Keywords, Parsed, Result, bail};
use kiln_os::environment;
use kiln_transfer::{Event, Failure, Request, netrc};

const KEYWORDS: Keywords = Keywords {
    flags: "SHOW_PROGRESS",
    single: "TIMEOUT INACTIVITY_TIMEOUT LOG STATUS USERPWD HTTPHEADER NETRC NETRC_FILE TLS_VERIFY TLS_VERSION \
             TLS_CAINFO EXPECTED_HASH EXPECTED_MD5 RANGE_START RANGE_END",
    multi: "",
};

pub(super) fn download(interp: &mut Interpreter, url: &Str, arguments: &[Str]) -> Result {
    let parsed = KEYWORDS.parse(arguments);
    parsed.require_values()?;
    parsed.unparsed().skip(1).for_each(|word| interp.warn(format!("The argument \"{word}\" is ignored.")));
    let request = request(interp, url, &parsed)?;
    let Some(file) = parsed.unparsed().next().filter(|file| !file.is_empty()).map(|file| file.as_path()) else {
        if expected_hash(&parsed)?.is_some() {
            bail!("A hash can be checked only when the download goes to a file.");
        }
        transfer(interp, &request, &parsed, None, &mut io::sink());
        return Ok(());
    };
    let mut expected = expected_hash(&parsed)?;
    let mut mismatch = |file: &Path| -> io::Result<_> {
        let Some((hasher, wanted)) = &mut expected else { return Ok(None) };
        let found = hasher.of_reader(fs_err::File::open(file)?)?;
        Ok((found != *wanted).then(|| format!("expected: {wanted} actual: {found}")))
    };
    if (parsed.has("EXPECTED_HASH") || parsed.has("EXPECTED_MD5")) && matches!(mismatch(file), Ok(None)) {
        set_status(interp, &parsed, 0, "skipping download as file already exists with expected hash");
        return Ok(());
    }
    let mut is_complete = false;
    kiln_os::atomic::write_with(file, 0o666, |output| {
        is_complete = transfer(interp, &request, &parsed, None, output);
        Ok(())
    })?;
    match (is_complete, mismatch(file)?) {
        (true, Some(hashes)) => {
            set_status(interp, &parsed, 1, &format!("HASH mismatch: {hashes}"));
            bail!("The download {} has the wrong hash; {hashes}", file.display())
        }
        (false, Some(_)) => bail!("The download of {} failed, so its hash cannot be right.", file.display()),
        _ => Ok(()),
    }
}

pub(super) fn upload(interp: &mut Interpreter, file: &Str, url: &Str, arguments: &[Str]) -> Result {
    let parsed = KEYWORDS.parse(arguments);
    parsed.require_values()?;
    parsed.unparsed().for_each(|word| interp.warn(format!("The argument \"{word}\" is ignored.")));
    let request = request(interp, url, &parsed)?;
    fs_err::File::open(file.as_path())?;
    transfer(interp, &request, &parsed, Some(file.as_path()), &mut io::sink());
    Ok(())
}

/// Sets the `STATUS` and `LOG` variables, and says whether it went well.
fn transfer(
    interp: &mut Interpreter,
    request: &Request,
    parsed: &Parsed,
    upload: Option<&Path>,
    output: &mut dyn Write,
) -> bool {
    let (mut log, mut length, mut received, mut shown) = (String::new(), 0, 0, None);
    let result = request.run(upload, &mut |event| {
        match event {
            Event::Note(note) => log += &note,
            Event::Length(total) => length = total,
            Event::Data(data) => received += output.write_all(&data).map(|()| data.len() as u64)?,
        }
        let percent = (100 * received).checked_div(length).filter(|_| parsed.has("SHOW_PROGRESS"));
        if let Some(percent) = percent.filter(|percent| shown.replace(*percent) != Some(*percent)) {
            interp.status(format!("[download {percent}% complete]"));
        }
        Ok(())
    });
    let Failure { code, summary, cause } =
        result.err().unwrap_or(Failure { code: 0, summary: "No error", cause: String::new() });
    set_status(interp, parsed, code, summary);
    parsed.one("LOG").inspect(|variable| interp.set(*variable, log + &cause));
    code == 0
}

fn set_status(interp: &mut Interpreter, parsed: &Parsed, code: u8, summary: &str) {
    parsed.one("STATUS").inspect(|variable| interp.set(*variable, format!("{code};\"{summary}\"")));
}

fn expected_hash(parsed: &Parsed) -> Result<Option<(Hasher, Str)>> {
    let Some(given) = parsed.one("EXPECTED_HASH").cloned().or(parsed.one("EXPECTED_MD5").map(|it| cat!("MD5=", it)))
    else {
        return Ok(None);
    };
    match given.split_once_str("=").and_then(|(name, value)| Some((Hasher::named(name)?, Str::from(value).to_lower())))
    {
        None => bail!("EXPECTED_HASH takes an algorithm and a value, as in SHA256=…, not \"{given}\"."),
        expected => Ok(expected),
    }
}

fn request(interp: &Interpreter, url: &Str, parsed: &Parsed) -> Result<Request> {
    let setting = |keyword: &str| parsed.one(keyword).or_else(|| interp.get(cat!("CMAKE_", keyword))).cloned();
    let or_environment = |keyword: &str| setting(keyword).or_else(|| environment::get(cat!("CMAKE_", keyword)));
    let seconds = |keyword| parsed.one(keyword)?.parse().filter(|seconds| *seconds > 0).map(Duration::from_secs);
    let offset = |keyword| match parsed.one(keyword).map(|word| (word, word.parse())) {
        Some((word, None)) => bail!("{keyword} must be a number of bytes, not \"{word}\"."),
        given => Result::<_>::Ok(given.and_then(|(_, offset)| offset)),
    };
    let (first, last) = (offset("RANGE_START")?, offset("RANGE_END")?);
    let mut request = Request {
        url: url.to_string(),
        headers: parsed.many("HTTPHEADER").iter().map(Str::to_string).collect(),
        login: parsed.one("USERPWD").filter(|login| !login.is_empty()).map(Str::to_string),
        range: first.or(last).map(|_| (first.unwrap_or(0), last)),
        timeout: seconds("TIMEOUT"),
        inactivity_timeout: seconds("INACTIVITY_TIMEOUT"),
        skips_verification: or_environment("TLS_VERIFY")
            .is_some_and(|value| !value.is_empty() && truth::is_off(&value)),
        needs_tls_1_3: match or_environment("TLS_VERSION").unwrap_or_default().as_bytes() {
            b"" | b"1.0" | b"1.1" | b"1.2" => false,
            b"1.3" => true,
            other => bail!("\"{}\" is not a version of TLS.", other.as_bstr()),
        },
        authorities: setting("TLS_CAINFO").filter(|file| !file.is_empty()).map(|file| file.as_path().to_owned()),
    };
    match setting("NETRC").unwrap_or_default().as_bytes() {
        b"" | b"IGNORED" => {}
        level @ (b"OPTIONAL" | b"REQUIRED") => {
            let in_home = || Some(cat!(environment::get("HOME")?, "/.netrc"));
            let file = setting("NETRC_FILE").filter(|file| !file.is_empty()).or_else(in_home);
            let stored = || netrc::login(&std::fs::read_to_string(file?.as_path()).ok()?, &request.host()?);
            let has_own = url.split_str("/").nth(2).is_some_and(|authority| authority.contains(&b'@'));
            if request.login.is_none() && (level == b"REQUIRED" || !has_own) {
                request.login = stored();
            }
        }
        other => bail!("NETRC is IGNORED, OPTIONAL or REQUIRED, not \"{}\".", other.as_bstr()),
    }
    Ok(request)
}
