//! The placeholders of `NINJA_STATUS`.

use std::io::Write;
use std::time::Duration;

use anyhow::{Result, bail};
use kiln_os::progress::clock;

#[derive(Default)]
pub(super) struct Figures {
    pub started: usize,
    pub finished: usize,
    pub running: usize,
    pub total: usize,
    pub elapsed: Duration,
    pub left: Option<Duration>,
    pub recent_rate: Option<f64>,
}

pub(crate) fn check(template: &[u8]) -> Result<()> {
    format(template, &Figures::default()).map(drop)
}

pub(super) fn format(template: &[u8], figures: &Figures) -> Result<Vec<u8>> {
    let &Figures { started, finished, running, total, elapsed, left, recent_rate } = figures;
    let known = |figure: Option<String>| figure.unwrap_or_else(|| "?".into());
    let rate = |rate: Option<f64>| known(rate.filter(|rate| rate.is_finite()).map(|rate| format!("{rate:.1}")));
    let (mut line, mut bytes) = (Vec::new(), template.iter());
    while let Some(&byte) = bytes.next() {
        if byte != b'%' {
            line.push(byte);
            continue;
        }
        match bytes.next() {
            Some(b'%') => write!(line, "%"),
            Some(b's') => write!(line, "{started}"),
            Some(b'f') => write!(line, "{finished}"),
            Some(b't') => write!(line, "{total}"),
            Some(b'r') => write!(line, "{running}"),
            Some(b'u') => write!(line, "{}", total.saturating_sub(started)),
            Some(b'p') => write!(line, "{:3}%", (100 * finished).checked_div(total).unwrap_or(0)),
            Some(b'o') => write!(line, "{}", rate(Some(finished as f64 / elapsed.as_secs_f64()))),
            Some(b'c') => write!(line, "{}", rate(recent_rate)),
            Some(b'e') => write!(line, "{:.3}", elapsed.as_secs_f64()),
            Some(b'w') => write!(line, "{}", clock(elapsed)),
            Some(b'E') => write!(line, "{}", known(left.map(|left| format!("{:.3}", left.as_secs_f64())))),
            Some(b'W') => write!(line, "{}", known(left.map(clock))),
            Some(b'P') => {
                write!(line, "{:3}%", left.map_or(0.0, |left| 100.0 * elapsed.div_duration_f64(elapsed + left)) as u32)
            }
            other => bail!("unknown placeholder '%{}' in NINJA_STATUS", other.map_or(' ', |&letter| letter.into())),
        }?;
    }
    Ok(line)
}
