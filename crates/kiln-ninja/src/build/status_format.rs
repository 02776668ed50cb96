//! The placeholders of `NINJA_STATUS`.

use anyhow::{Result, bail};
use kiln_os::progress::clock;

use super::Plan;
use super::pace::Pace;

pub(crate) fn check(template: &[u8]) -> Result<()> {
    let mut bytes = template.iter();
    while bytes.any(|&byte| byte == b'%') {
        match bytes.next() {
            Some(letter) if b"%sftrupocewEWP".contains(letter) => {}
            other => bail!("unknown placeholder '%{}' in NINJA_STATUS", other.map_or(' ', |&letter| letter.into())),
        }
    }
    Ok(())
}

pub(super) fn format(template: &[u8], plan: &Plan, pace: &Pace) -> Vec<u8> {
    let (mut line, mut bytes) = (Vec::new(), template.iter());
    while let Some(&byte) = bytes.next() {
        match byte {
            b'%' => {
                line.extend(bytes.next().and_then(|&letter| figure(letter, plan, pace)).unwrap_or("?".into()).bytes())
            }
            _ => line.push(byte),
        }
    }
    line
}

/// `None` while the figure is not known.
fn figure(letter: u8, plan: &Plan, pace: &Pace) -> Option<String> {
    let elapsed = pace.began.elapsed();
    let rate = |rate: f64| rate.is_finite().then(|| format!("{rate:.1}"));
    Some(match letter {
        b's' => pace.started.to_string(),
        b'f' => pace.finished.to_string(),
        b't' => plan.total.to_string(),
        b'r' => pace.running.len().to_string(),
        b'u' => plan.total.saturating_sub(pace.started).to_string(),
        b'p' => format!("{:3}%", (100 * pace.finished).checked_div(plan.total).unwrap_or(0)),
        b'o' => rate(pace.finished as f64 / elapsed.as_secs_f64())?,
        b'c' => rate(pace.recent_rate()?)?,
        b'e' => format!("{:.3}", elapsed.as_secs_f64()),
        b'w' => clock(elapsed),
        b'E' => format!("{:.3}", pace.time_left(plan)?.as_secs_f64()),
        b'W' => clock(pace.time_left(plan)?),
        b'P' => {
            let share = pace.time_left(plan).map_or(0.0, |left| elapsed.div_duration_f64(elapsed + left));
            format!("{:3}%", (100.0 * share) as u32)
        }
        _ => "%".into(),
    })
}
