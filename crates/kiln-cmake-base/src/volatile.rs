//! Text that differs from run to run: the time and random strings.

use std::time::{Duration, SystemTime};

use kiln_base::Str;
use kiln_os::{clock, environment};

/// The present, or `SOURCE_DATE_EPOCH` when that is set.
pub fn now() -> Result<SystemTime, String> {
    let Some(epoch) = environment::get("SOURCE_DATE_EPOCH").filter(|epoch| !epoch.is_empty()) else {
        return Ok(SystemTime::now());
    };
    let time = epoch.parse().and_then(|seconds| SystemTime::UNIX_EPOCH.checked_add(Duration::from_secs(seconds)));
    time.ok_or_else(|| format!("SOURCE_DATE_EPOCH is \"{epoch}\", which is not a number of seconds."))
}

/// `time` as `string(TIMESTAMP)` writes it. An empty format means ISO 8601.
pub fn timestamp(time: SystemTime, format: &[u8], is_utc: bool) -> Str {
    let format: &[u8] = match format {
        [] if is_utc => b"%Y-%m-%dT%H:%M:%SZ",
        [] => b"%Y-%m-%dT%H:%M:%S",
        given => given,
    };
    let since_epoch = time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
    let (mut text, mut bytes) = (Str::EMPTY, format.iter().copied());
    while let Some(byte) = bytes.next() {
        match (byte == b'%').then(|| bytes.next()).flatten() {
            None => text.push([byte]),
            Some(b's') => text.push(since_epoch.as_secs().to_string()),
            Some(b'f') => text.push(format!("{:06}", since_epoch.subsec_micros())),
            Some(field) if b"%aAbBdHIjmMSUVwyYzZ".contains(&field) => {
                text.push(clock::field(since_epoch.as_secs(), field, is_utc));
            }
            Some(unknown) => text.push([byte, unknown]),
        }
    }
    text
}

/// A random string. A seed also decides the strings that this thread makes afterwards.
pub fn random(length: usize, alphabet: Option<&[u8]>, seed: Option<u64>) -> Str {
    if let Some(seed) = seed {
        fastrand::seed(seed);
    }
    let pick = |_| alphabet.and_then(fastrand::choice).copied().unwrap_or_else(|| fastrand::alphanumeric() as u8);
    (0..length).map(pick).collect::<Vec<u8>>().into()
}
